// Our handler among those of an embedding program, and its stack.
#include "os/signals.h"

#include "support/search.h"

#include <setjmp.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define AUTODISARM ((int)(1u << 31)) // SS_AUTODISARM, which glibc does not define.

// Gives the status from waitpid.
static int run_in_child(void (*run)(void))
{
    pid_t child = fork();
    cr_assert_geq(child, 0);
    if (!child) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        run();
        _exit(0);
    }
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    return status;
}

static void pass_on(int signal, siginfo_t *info, void *context)
{
    signals_pass_on(signal, info, context);
}

static void report_crash(int signal)
{
    static volatile sig_atomic_t calls;
    if (calls++)
        _exit(1);
    (void)raise(signal);
}

static void crash_under_a_reporter(void)
{
    struct sigaction once = {.sa_handler = report_crash, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGILL, &once, NULL);
    signals_catch(pass_on);
    (void)raise(SIGILL);
}

Test(signals, a_one_shot_handler_from_before_runs_once_and_ends_the_process)
{
    int status = run_in_child(crash_under_a_reporter);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGILL, "status %#x", status);
}

static sigjmp_buf landing;

static void jump_out(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)info, (void)context;
    siglongjmp(landing, 1);
}

static void jump_from_a_stack_that_disarms(void)
{
    static char memory[256 * 1024];
    stack_t stack = {.ss_sp = memory, .ss_flags = AUTODISARM, .ss_size = sizeof memory};
    if (sigaltstack(&stack, NULL) != 0 || !signals_prepare_thread())
        _exit(2);
    signals_catch(jump_out);
    if (!sigsetjmp(landing, 0))
        (void)raise(SIGILL);
    _exit(sigaltstack(NULL, &stack) != 0 || stack.ss_flags & SS_DISABLE);
}

Test(signals, a_thread_still_has_an_alternate_stack_after_a_jump_out_of_the_handler)
{
    skip_under_emulation("qemu has no SS_AUTODISARM");
    cr_assert_eq(run_in_child(jump_from_a_stack_that_disarms), 0);
}
