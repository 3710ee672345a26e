#include "os/signals.h"

#include "base/array.h"
#include "os/files.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    ALTERNATE_STACK = 256 * 1024,
    SMALLEST_ALTERNATE_STACK = 32 * 1024,
};

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};

// A process has one handler for each signal, so these cannot belong to a host.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned catchers;
static struct sigaction before[NSIG];
static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static pthread_key_t stack_key;

static int caught_signal(size_t index)
{
    return index < LENGTH(faults) ? faults[index] : SIGNAL_BUDGET;
}

void signals_catch(SignalHandler *handler)
{
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    action.sa_sigaction = handler;
    // On a busy machine these could otherwise pile up until the alternate stack overflows.
    sigaddset(&action.sa_mask, SIGNAL_BUDGET);
    pthread_mutex_lock(&lock);
    for (size_t i = 0; !catchers && i <= LENGTH(faults); i++)
        sigaction(caught_signal(i), &action, &before[caught_signal(i)]);
    catchers++;
    pthread_mutex_unlock(&lock);
}

void signals_release(void)
{
    pthread_mutex_lock(&lock);
    catchers--;
    for (size_t i = 0; !catchers && i <= LENGTH(faults); i++)
        sigaction(caught_signal(i), &before[caught_signal(i)], NULL);
    pthread_mutex_unlock(&lock);
}

bool signals_pass_on(int signal, siginfo_t *info, void *context)
{
    const struct sigaction *action = &before[signal];
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN)
        return false;
    // Such a handler raises the signal again, or returns to the fault, to end the process.
    if (action->sa_flags & SA_RESETHAND)
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(signal, info, context);
    else
        action->sa_handler(signal);
    return true;
}

void signals_say_last(const char *const *parts)
{
    static const char start[] = "rehull: fatal: ";
    file_write_all(STDERR_FILENO, start, sizeof start - 1);
    for (; *parts; parts++)
        file_write_all(STDERR_FILENO, *parts, strlen(*parts));
    file_write_all(STDERR_FILENO, "\n", 1);
}

void signals_die(int signal)
{
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    // A handler that passed it on to ours, such as a sanitizer's, may have it blocked.
    sigset_t just_this;
    sigemptyset(&just_this);
    sigaddset(&just_this, signal);
    pthread_sigmask(SIG_UNBLOCK, &just_this, NULL);
    (void)raise(signal);
    _exit(128 + signal);
}

Registers signal_registers(const void *context, bool with_return_address)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    Registers registers = {(uintptr_t)machine->gregs[REG_RIP],
                           (uintptr_t)machine->gregs[REG_RSP],
                           0};
    if (with_return_address)
        registers.return_address = *(const uintptr_t *)registers.stack;
    return registers;
#elif defined(__aarch64__)
    return (Registers){machine->pc, machine->sp, with_return_address ? machine->regs[30] : 0};
#else
#error "rehull runs on x86-64 and AArch64"
#endif
}

static void free_alternate_stack(void *memory)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    munmap(memory, ALTERNATE_STACK);
}

static void make_stack_key(void)
{
    pthread_key_create(&stack_key, free_alternate_stack);
}

bool signals_prepare_thread(void)
{
    sigset_t ours;
    sigemptyset(&ours);
    for (size_t i = 0; i <= LENGTH(faults); i++)
        sigaddset(&ours, caught_signal(i));
    pthread_sigmask(SIG_UNBLOCK, &ours, NULL);

    // A stack with SS_AUTODISARM is of no use either: a jump out of a handler leaves it off.
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && !(stack.ss_flags & ~SS_ONSTACK) &&
        stack.ss_size >= SMALLEST_ALTERNATE_STACK)
        return true;
    void *memory = mmap(NULL,
                        ALTERNATE_STACK,
                        PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK,
                        -1,
                        0);
    if (memory == MAP_FAILED)
        return false;
    pthread_once(&key_once, make_stack_key);
    pthread_setspecific(stack_key, memory);
    return sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = ALTERNATE_STACK}, NULL) == 0;
}
