#include "os/wait.h"

#include <sys/eventfd.h>
#include <unistd.h>

int wait_until(int64_t deadline, struct pollfd *sources, size_t count)
{
    int64_t now = clock_now();
    struct timespec timeout = clock_timespec(deadline > now ? deadline - now : 0);
    return ppoll(sources, count, deadline == NEVER ? NULL : &timeout, NULL);
}

int bell_open(Diag *diag)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0)
        diag_set_errno(diag, "cannot make an event descriptor");
    return bell;
}

void bell_ring(int bell)
{
    eventfd_write(bell, 1);
}

void bell_silence(int bell)
{
    eventfd_t rings;
    eventfd_read(bell, &rings);
}

bool doorbell_open(Doorbell *doorbell, Diag *diag)
{
    *doorbell = (Doorbell){.descriptor = bell_open(diag), .lock = PTHREAD_MUTEX_INITIALIZER};
    return doorbell->descriptor >= 0;
}

void doorbell_close(Doorbell *doorbell)
{
    if (doorbell->descriptor >= 0)
        close(doorbell->descriptor);
    pthread_mutex_destroy(&doorbell->lock);
}

void doorbell_ring(Doorbell *doorbell)
{
    pthread_mutex_lock(&doorbell->lock);
    doorbell->is_ringing = true;
    bell_ring(doorbell->descriptor);
    pthread_mutex_unlock(&doorbell->lock);
}

bool doorbell_answer(Doorbell *doorbell)
{
    if (!doorbell->is_ringing)
        return false;
    pthread_mutex_lock(&doorbell->lock);
    doorbell->is_ringing = false;
    bell_silence(doorbell->descriptor);
    pthread_mutex_unlock(&doorbell->lock);
    return true;
}
