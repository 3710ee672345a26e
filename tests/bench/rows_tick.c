// The rows about the tick itself: threads, and what a steady one asks of the system.
#include "contest.h"
#include "hosts.h"
#include "measure.h"
#include "steady.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_UNTRACEABLE = 77,
    AT_SYSTEM_CALL = SIGTRAP | 0x80,
};

// Between the two marks.
typedef struct Counts {
    uint32_t marks;
    uint64_t allocations;
    uint64_t system_calls;
} Counts;

// LD_PRELOAD cannot hold a path with a space, so the library is named from the working folder.
static _Noreturn void become_host(bool traced)
{
    if (traced && ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        _exit(EXIT_UNTRACEABLE);
    char ticks[16];
    snprintf(ticks, sizeof ticks, "%d", WARM_TICKS + STEADY_TICKS);
    int log = open("log", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    setenv("LD_PRELOAD", "../allocations.so", true);
    // clang-format off
    execl(REHULL_PROGRAM, "rehull", "run", PLUGIN("steady"), "--rate", "500", "--ticks", ticks,
          "--socket", "control", NULL);
    // clang-format on
    _exit(EXIT_FAILURE);
}

static void count_call(pid_t host, Counts *counts)
{
    struct __ptrace_syscall_info call;
    require(ptrace(PTRACE_GET_SYSCALL_INFO, host, sizeof call, &call) > 0, "ptrace");
    if (call.op != PTRACE_SYSCALL_INFO_ENTRY)
        return;
    if (call.entry.nr == MARK_CALL) {
        counts->marks++;
        counts->allocations = call.entry.args[0] - counts->allocations;
    } else if (counts->marks == 1) {
        counts->system_calls++;
    }
}

// Traces the thread that ticks. False if this system forbids tracing.
static bool trace_host(Counts *counts)
{
    pid_t host = fork();
    require(host >= 0, "fork");
    if (!host)
        become_host(true);
    int status;
    require(waitpid(host, &status, 0) == host, "waitpid");
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_UNTRACEABLE)
        return false;
    ptrace(PTRACE_SETOPTIONS, host, NULL, (long)(PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL));
    for (long passed_on = 0; WIFSTOPPED(status);) {
        ptrace(PTRACE_SYSCALL, host, NULL, passed_on);
        require(waitpid(host, &status, 0) == host, "waitpid");
        bool at_call = WIFSTOPPED(status) && WSTOPSIG(status) == AT_SYSTEM_CALL;
        passed_on = at_call ? 0 : WSTOPSIG(status);
        if (at_call)
            count_call(host, counts);
    }
    if (status != 0 || counts->marks != 2) {
        Text log = read_whole("log");
        fail("the steady world did not do its work:\n%s", text_string(&log));
    }
    return true;
}

static void measure_steady(Run *run, bool of_allocations)
{
    while (next_round(run)) {
        Counts counts = {0};
        if (!trace_host(&counts)) {
            add_note(run, "not measured: ptrace is forbidden here");
            continue;
        }
        uint64_t count = of_allocations ? counts.allocations : counts.system_calls;
        keep_least(&run->figures.ours, (double)count / STEADY_TICKS);
        add_note(run, "%.0f in %d ticks", run->figures.ours * STEADY_TICKS, STEADY_TICKS);
    }
}

static void measure_allocations(Run *run)
{
    measure_steady(run, true);
}

// A host that is traced has no supervisor, and so has the store's threads. This one is not traced.
static void measure_supervised_allocations(Run *run)
{
    while (next_round(run)) {
        pid_t supervisor = fork();
        require(supervisor >= 0, "fork");
        if (!supervisor)
            become_host(false);
        int status;
        require(waitpid(supervisor, &status, 0) == supervisor, "waitpid");
        Text log = read_whole("log");
        const char *label = strstr(text_string(&log), ALLOCATIONS_LABEL);
        if (status != 0 || !label)
            fail("the steady world did not do its work:\n%s", text_string(&log));
        keep_least(&run->figures.ours,
                   strtod(label + strlen(ALLOCATIONS_LABEL), NULL) / STEADY_TICKS);
        add_note(run, "%.0f in %d ticks", run->figures.ours * STEADY_TICKS, STEADY_TICKS);
        text_free(&log);
        unlink("log");
    }
}

static void measure_system_calls(Run *run)
{
    measure_steady(run, false);
}

// clang-format off
const Row tick_rows[] = {
    {"parallel-heavy", "a heavy parallel system, 2 threads", "ns", "1 thread", 1 / 1.8, 100000, 15,
     measure_contest, CONTEST(pass_iterate, .rival = RIVAL_ONE_THREAD, .systems = PLUGIN("heavy"))},
    {"parallel-light", "a light parallel system, 2 threads", "ns", "1 thread", 1.1, 100000, 200,
     measure_contest, CONTEST(pass_iterate, .rival = RIVAL_ONE_THREAD, .systems = PLUGIN("light"))},
    {"steady-allocations", "allocations in a steady tick", "", NULL, 0, 0, 1, measure_allocations,
     NULL},
    {"steady-supervised", "the same in a host whose store is in the supervisor", "", NULL, 0, 0, 1,
     measure_supervised_allocations, NULL},
    {"steady-calls", "system calls in a steady tick", "", NULL, 2, 0, 1, measure_system_calls, NULL},
    {0},
};
// clang-format on
