#include "os/shared_memory.h"

#include "os/huge_pages.h"

#include <linux/mman.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <unistd.h>

// Leaves it writable. It goes where a huge page can start, so that such pages are mapped whole.
static bool attach(SharedMemory *memory, int id, Diag *diag)
{
    struct shmid_ds status = {0};
    bool exists = shmctl(id, IPC_STAT, &status) == 0;
    size_t extent = roundup(status.shm_segsz, (size_t)getpagesize());
    void *place = exists ? huge_pages_map(extent) : MAP_FAILED;
    if (place == MAP_FAILED || shmat(id, place, SHM_REMAP) == MAP_FAILED) {
        diag_set_errno(diag, "cannot attach shared memory");
        if (place != MAP_FAILED)
            munmap(place, extent);
        return false;
    }
    *memory = (SharedMemory){place, status.shm_segsz, id};
    // A child of a plugin has no use for it, and would keep it alive.
    madvise(place, memory->size, MADV_DONTFORK);
    return true;
}

static bool protect_or_detach(SharedMemory *memory, Diag *diag)
{
    if (shared_memory_allow_writes(memory, memory->size, false, diag))
        return true;
    shared_memory_detach(memory);
    return false;
}

// Most systems give shared memory no huge pages by themselves, but will collapse small ones into
// them. Each must have one small page to start from. The advice may be refused.
static void ask_for_huge_pages(const SharedMemory *memory)
{
    size_t whole = memory->size - memory->size % HUGE_PAGE_BYTES;
    for (size_t at = 0; at < whole; at += HUGE_PAGE_BYTES)
        memory->data[at] = 0;
    madvise(memory->data, whole, MADV_COLLAPSE);
}

bool shared_memory_create(SharedMemory *memory, size_t size, Diag *diag)
{
    size = size > HUGE_PAGE_BYTES ? roundup(size, HUGE_PAGE_BYTES) : size;
    int id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (id < 0)
        return diag_errno(diag, "cannot make %zu bytes of shared memory", size);
    bool attached = attach(memory, id, diag);
    // Linux lets others attach a segment that is marked for removal.
    shmctl(id, IPC_RMID, NULL);
    if (attached)
        ask_for_huge_pages(memory);
    return attached && protect_or_detach(memory, diag);
}

bool shared_memory_attach(SharedMemory *memory, int id, Diag *diag)
{
    return attach(memory, id, diag) && protect_or_detach(memory, diag);
}

void shared_memory_detach(SharedMemory *memory)
{
    if (memory->data)
        shmdt(memory->data);
    *memory = (SharedMemory){0};
}

// To protect a part of a huge page would split it.
bool shared_memory_allow_writes(const SharedMemory *memory, size_t size, bool allow, Diag *diag)
{
    size =
        memory->size > HUGE_PAGE_BYTES ? MIN(roundup(size, HUGE_PAGE_BYTES), memory->size) : size;
    return mprotect(memory->data, size, PROT_READ | (allow ? PROT_WRITE : 0)) == 0 ||
           diag_errno(diag, "cannot protect shared memory");
}
