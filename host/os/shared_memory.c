#include "os/shared_memory.h"

#include <sys/mman.h>
#include <sys/shm.h>

bool shared_memory_create(SharedMemory *memory, size_t size, Diag *diag)
{
    int id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (id < 0)
        return diag_errno(diag, "cannot make %zu bytes of shared memory", size);
    bool attached = shared_memory_attach(memory, id, diag);
    // Linux lets others attach a segment that is marked for removal.
    shmctl(id, IPC_RMID, NULL);
    return attached;
}

bool shared_memory_attach(SharedMemory *memory, int id, Diag *diag)
{
    struct shmid_ds status;
    void *data = shmctl(id, IPC_STAT, &status) == 0 ? shmat(id, NULL, 0) : MAP_FAILED;
    if (data == MAP_FAILED)
        return diag_errno(diag, "cannot attach shared memory");
    *memory = (SharedMemory){data, status.shm_segsz, id};
    // A child of a plugin has no use for it, and would keep it alive.
    madvise(data, memory->size, MADV_DONTFORK);
    if (shared_memory_allow_writes(memory, memory->size, false, diag))
        return true;
    shared_memory_detach(memory);
    return false;
}

void shared_memory_detach(SharedMemory *memory)
{
    if (memory->data)
        shmdt(memory->data);
    *memory = (SharedMemory){0};
}

bool shared_memory_allow_writes(const SharedMemory *memory, size_t size, bool allow, Diag *diag)
{
    return mprotect(memory->data, size, PROT_READ | (allow ? PROT_WRITE : 0)) == 0 ||
           diag_errno(diag, "cannot protect shared memory");
}
