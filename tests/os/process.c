#include "os/process.h"

#include "os/clock.h"
#include "support/inject.h"
#include "support/live.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(process, .init = scratch_enter, .fini = scratch_leave);

#define FOREVER (600 * SECOND)

typedef struct Ran {
    ProcessEnd end;
    int status;
    const char *output;
} Ran;

static Ran run(const char *const *arguments, int64_t timeout, int cancel)
{
    ProcessResult result;
    Diag diag;
    cr_assert(process_run(arguments, timeout, cancel, &result, &diag), "%s", diag.message);
    Ran ran = {result.end, result.status, formatted("%s", text_string(&result.output))};
    text_free(&result.output);
    return ran;
}

static Ran run_script(const char *script)
{
    return run(WORDS("sh", "-c", script), FOREVER, NO_CANCEL);
}

static void assert_no_children(void)
{
    cr_assert(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
}

static void assert_endings(void)
{
    Ran ran = run_script("echo out; echo err >&2; exit 3");
    cr_assert(ran.end == PROCESS_EXITED && ran.status == 3);
    cr_assert_str_eq(ran.output, "out\nerr\n");
    ran = run_script("kill -KILL $$");
    cr_assert(ran.end == PROCESS_SIGNALLED && ran.status == SIGKILL);
    cr_assert(run(WORDS("sleep", "600"), 20 * MILLISECOND, NO_CANCEL).end == PROCESS_TIMED_OUT);
    cr_assert(run(WORDS("yes"), 20 * MILLISECOND, NO_CANCEL).end == PROCESS_TIMED_OUT);
    assert_no_children();
}

Test(process, tells_how_it_ended)
{
    assert_endings();
}

Test(process, works_on_a_kernel_without_pidfd)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pidfd_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        cr_skip_test("no seccomp");
    cr_assert(syscall(SYS_pidfd_open, getpid(), 0) == -1);
    assert_endings();
}

Test(process, arguments_meet_no_shell)
{
    Ran ran = run(WORDS("printf", "[%s]", "a b", "$HOME;*", ""), FOREVER, NO_CANCEL);
    cr_assert_str_eq(ran.output, "[a b][$HOME;*][]");
}

Test(process, a_missing_program_is_named)
{
    ProcessResult result;
    Diag diag;
    cr_assert_not(process_run(WORDS("./no such"), FOREVER, NO_CANCEL, &result, &diag));
    assert_contains(diag.message, "./no such: No such file");
    assert_no_children();
}

Test(process, starts_clean)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGUSR1, SIG_IGN);
    cr_assert(run_script("kill -TERM $$").status == SIGTERM);
    cr_assert(run_script("kill -USR1 $$").status == SIGUSR1);
    cr_assert_str_eq(run_script("readlink /proc/$$/fd/0").output, "/dev/null\n");
    cr_assert(run_script("read -r _ _ _ _ group _ < /proc/$$/stat; test $group = $$").status == 0);
#if __GLIBC_PREREQ(2, 34)
    int careless = fcntl(STDERR_FILENO, F_DUPFD, 50);
    cr_assert(run_script(formatted("test -e /proc/$$/fd/%d", careless)).status == 1);
#endif
}

Test(process, output_is_bounded)
{
    ProcessResult result;
    Diag diag;
    cr_assert(process_run(WORDS("head", "-c", "3000000", "/dev/zero"),
                          FOREVER,
                          NO_CANCEL,
                          &result,
                          &diag));
    cr_assert(result.end == PROCESS_EXITED && result.status == 0);
    cr_assert(result.output_cut && result.output.length == PROCESS_OUTPUT_LIMIT);
    text_free(&result.output);
}

static bool is_gone(const char *pid)
{
    return !strchr("RSD",
                   run_program("cut", "-d ", "-f3", formatted("/proc/%s/stat", pid)).out[0] ?: 'X');
}

static void *cancel_once_started(void *cancel)
{
    while (access("started", F_OK) != 0)
        usleep(1000);
    eventfd_write(*(int *)cancel, 1);
    return NULL;
}

Test(process, cancelling_kills_the_whole_group)
{
    int cancel = eventfd(0, EFD_CLOEXEC);
    pthread_t thread;
    cr_assert(pthread_create(&thread, NULL, cancel_once_started, &cancel) == 0);
    const char *script = "trap '' TERM; sleep 600 & printf $! > pid; : > started; wait";
    cr_assert(run(WORDS("sh", "-c", script), FOREVER, cancel).end == PROCESS_CANCELLED);
    pthread_join(thread, NULL);
    await_condition(is_gone(read_file("pid", NULL)));
}

Test(process, does_not_wait_for_a_daemon_that_keeps_the_pipe)
{
    Ran ran = run_script("sleep 600 & printf $!");
    cr_assert(ran.end == PROCESS_EXITED && ran.status == 0);
    cr_assert(kill((pid_t)strtol(ran.output, NULL, 10), SIGKILL) == 0);
}

Test(process, works_when_sigchld_is_ignored)
{
    signal(SIGCHLD, SIG_IGN);
    Ran ran = run_script("echo said; exit 3");
    cr_assert(ran.end == PROCESS_STATUS_LOST);
    cr_assert_str_eq(ran.output, "said\n");
    cr_assert(run(WORDS("sleep", "600"), 20 * MILLISECOND, NO_CANCEL).end == PROCESS_TIMED_OUT);
}

Test(process, no_failure_leaves_a_child)
{
    for (uint64_t n = 1;; n++) {
        ProcessResult result;
        Diag diag;
        inject_failure(INJECT_ALL, n);
        bool done = process_run(WORDS("echo", "said"), FOREVER, NO_CANCEL, &result, &diag);
        bool injected = inject_stop();
        cr_assert(done != injected);
        cr_assert(!done || strcmp(text_string(&result.output), "said\n") == 0);
        text_free(&result.output);
        assert_no_children();
        if (!injected)
            break;
    }
}
