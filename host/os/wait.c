#include "os/wait.h"

#include <sys/eventfd.h>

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
