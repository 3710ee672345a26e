// No public function lists the streams or tells who has locked one. These are glibc's own means,
// which are part of its binary interface.
#include "os/streams.h"

#include <pthread.h>
#include <stdio.h>

// NOLINTBEGIN(readability-identifier-naming)
void _IO_list_lock(void);
void _IO_list_unlock(void);
FILE *_IO_iter_begin(void);
// NOLINTEND(readability-identifier-naming)

typedef struct StreamLock {
    int word;
    int count;
    pthread_t owner;
} StreamLock;

static void unlock_if_own(FILE *stream)
{
    const StreamLock *lock = stream->_lock;
    while (lock && pthread_equal(__atomic_load_n(&lock->owner, __ATOMIC_RELAXED), pthread_self()))
        funlockfile(stream);
}

void streams_unlock_own(void)
{
    // These go first, since a thread that waits for one in fflush(NULL) holds the list's lock.
    unlock_if_own(stdout);
    unlock_if_own(stderr);
    _IO_list_lock();
    for (FILE *stream = _IO_iter_begin(); stream; stream = stream->_chain)
        unlock_if_own(stream);
    _IO_list_unlock();
}
