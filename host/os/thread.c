#include "os/thread.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

// The usual single page would let a function with a large frame step over it, into whatever lies
// below. This takes only addresses, and no memory.
#define STACK_GUARD ((size_t)8 << 20)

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
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setguardsize(&attributes, STACK_GUARD);
    int error = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        errno = error;
        return diag_errno(diag, "cannot start the thread '%s'", name);
    }
    pthread_setname_np(*thread, name);
    return true;
}

void thread_stack(uintptr_t *low, size_t *size)
{
    pthread_attr_t attributes;
    void *start = NULL;
    *size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &start, size);
        pthread_attr_destroy(&attributes);
    }
    *low = (uintptr_t)start;
}

// This allocates nothing: the thread that is being asked about may hold the heap's lock.
bool debugger_is_attached(void)
{
    static const char label[] = "TracerPid:\t";
    char status[2048];
    int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, status, sizeof status - 1);
    close(file);
    status[length > 0 ? length : 0] = '\0';
    const char *line = strstr(status, label);
    return line && line[sizeof label - 1] != '0';
}
