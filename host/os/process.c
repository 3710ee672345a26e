#include "os/process.h"

#include "base/array.h"
#include "os/clock.h"
#include "os/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// How long a program has after SIGTERM, in which a compiler removes its temporary files.
#define GRACE (100 * MILLISECOND)
// How often to ask whether it has ended, where there is no pidfd.
#define ASKING_INTERVAL (2 * MILLISECOND)

typedef struct Child {
    pid_t pid;
    int pidfd;  // Negative before Linux 5.3, and in some containers.
    int output; // Negative after its end.
} Child;

static int describe_streams(posix_spawn_file_actions_t *actions, int output)
{
    int error = posix_spawn_file_actions_adddup2(actions, output, STDOUT_FILENO);
    if (!error)
        error = posix_spawn_file_actions_adddup2(actions, output, STDERR_FILENO);
    if (!error)
        error = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
#if __GLIBC_PREREQ(2, 34)
    // An embedder's or a plugin's descriptors may lack CLOEXEC.
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
#endif
    return error;
}

// Gives an errno value.
static int spawn(const char *const *arguments, int output, pid_t *pid)
{
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                 POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = describe_streams(&actions, output);
    char *const *words = (char *const *)arguments;
    if (!error)
        error = posix_spawnp(pid, words[0], &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static bool start(const char *const *arguments, Child *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    int error = spawn(arguments, ends[1], &child->pid);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        errno = error;
        return false;
    }
    child->output = ends[0];
    fcntl(child->output, F_SETFL, O_NONBLOCK);
    child->pidfd = (int)syscall(SYS_pidfd_open, child->pid, 0);
    return true;
}

// Reads at most what a pipe holds, so that an endless writer cannot keep us from the deadline.
static bool read_output(Child *child, ProcessResult *result)
{
    char bytes[64 << 10];
    ssize_t got = child->output < 0 ? 0 : read(child->output, bytes, sizeof bytes);
    if (got < 0)
        return errno == EAGAIN || errno == EINTR;
    if (got == 0 && child->output >= 0) {
        close(child->output);
        child->output = -1;
    }
    size_t room = PROCESS_OUTPUT_LIMIT - result->output.length;
    result->output_cut |= (size_t)got > room;
    text_add_bytes(&result->output, bytes, (size_t)got > room ? room : (size_t)got);
    errno = ENOMEM;
    return !result->output.failed;
}

// With WNOWAIT the child stays a zombie, so its id cannot yet go to another process.
static bool has_ended(const Child *child, int options, ProcessResult *result)
{
    siginfo_t info = {0};
    while (waitid(P_PID, (id_t)child->pid, &info, WEXITED | options) != 0) {
        if (errno != EINTR) {
            result->end = PROCESS_STATUS_LOST;
            return true;
        }
    }
    if (!info.si_pid)
        return false;
    result->end = info.si_code == CLD_EXITED ? PROCESS_EXITED : PROCESS_SIGNALLED;
    result->status = info.si_status;
    return true;
}

// Waits for output, the child's end, the deadline or `cancel`, and tells whether it was the last.
static bool wait_for_news(const Child *child, int output, int cancel, int64_t deadline)
{
    if (child->pidfd < 0 && deadline - clock_now() > ASKING_INTERVAL)
        deadline = clock_now() + ASKING_INTERVAL;
    struct pollfd sources[] = {{cancel, POLLIN, 0}, {output, POLLIN, 0}, {child->pidfd, POLLIN, 0}};
    return wait_until(deadline, sources, LENGTH(sources)) > 0 && sources[0].revents;
}

static void stop(const Child *child)
{
    ProcessResult ignored;
    kill(-child->pid, SIGTERM);
    int64_t deadline = clock_now() + GRACE;
    while (!has_ended(child, WNOHANG | WNOWAIT, &ignored) && clock_now() < deadline)
        wait_for_news(child, -1, NO_CANCEL, deadline);
    kill(-child->pid, SIGKILL);
    // It may have left its group.
    if (!has_ended(child, WNOHANG, &ignored)) {
        kill(child->pid, SIGKILL);
        has_ended(child, 0, &ignored);
    }
}

// The end of the output is no sign of anything: a compiler cache's daemon keeps the pipe open.
static bool follow(Child *child, int64_t deadline, int cancel, ProcessResult *result)
{
    for (;;) {
        bool cancelled = wait_for_news(child, child->output, cancel, deadline);
        if (has_ended(child, WNOHANG, result))
            return read_output(child, result);
        bool was_read = read_output(child, result);
        if (was_read && !cancelled && clock_now() < deadline)
            continue;
        int cause = errno;
        stop(child);
        errno = cause;
        result->end = cancelled ? PROCESS_CANCELLED : PROCESS_TIMED_OUT;
        return was_read;
    }
}

bool process_run(const char *const *arguments,
                 int64_t timeout,
                 int cancel,
                 ProcessResult *result,
                 Diag *diag)
{
    *result = (ProcessResult){0};
    Child child;
    if (!start(arguments, &child))
        return diag_errno(diag, "cannot run %s", arguments[0]);
    int64_t now = clock_now();
    bool done =
        follow(&child, timeout < INT64_MAX - now ? now + timeout : INT64_MAX, cancel, result);
    if (!done)
        diag_set_errno(diag, "cannot read the output of %s", arguments[0]);
    if (child.output >= 0)
        close(child.output);
    if (child.pidfd >= 0)
        close(child.pidfd);
    return done;
}

uint32_t process_core_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (uint32_t)CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (uint32_t)online : 1;
}
