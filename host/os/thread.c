#include "os/thread.h"

#include "base/array.h"

#include <errno.h>
#include <signal.h>

bool thread_start(pthread_t *thread,
                  const char *name,
                  void *(*run)(void *),
                  void *argument,
                  Diag *diag)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    for (size_t i = 0; i < LENGTH(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        errno = error;
        return diag_errno(diag, "cannot start the thread '%s'", name);
    }
    pthread_setname_np(*thread, name);
    return true;
}
