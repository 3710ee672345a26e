// From outside, a supervisor and its host behave as one process.
#include "supervisor/killer.h"
#include "support/search.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

TestSuite(one_process, .init = scratch_enter, .fini = scratch_leave);

static bool is_gone(pid_t pid)
{
    char letter = process_letter(pid);
    return !letter || letter == 'Z';
}

Test(one_process, a_signal_that_would_end_one_process_ends_both)
{
    const int signals[] = {SIGKILL, SIGUSR1, SIGALRM};
    for (int i = 0; i < 3; i++) {
        Live *host = live_start(".");
        pid_t pid = live_host_pid(host);
        live_signal(host, signals[i]);
        cr_assert_eq(live_wait(host), 128 + signals[i], "%s", live_log(host));
        await_condition(is_gone(pid));
    }
}

Test(one_process, a_plugin_gets_the_signals_that_it_handles)
{
    Live *host = live_start(compile_killer("counter", NULL));
    live_do(host, "counter:now %d", DEED_CATCH_SIGUSR1);
    live_signal(host, SIGUSR1);
    live_await(host, "counter:caught");
    live_quit(host);
}

Test(one_process, an_alarm_that_was_set_before_the_program_started_ends_both)
{
    Live *host =
        live_spawn("perl", "-e", "alarm 1; exec @ARGV", REHULL_PROGRAM, "run", "--socket=s", ".");
    cr_assert_eq(live_wait(host), 128 + SIGALRM, "%s", live_log(host));
}

Test(one_process, a_plugin_gets_a_queued_value_and_what_systemd_meant_for_the_service)
{
    // clang-format off
    static const char source[] = "#include <signal.h>\n#include <stdlib.h>\n#include <unistd.h>\n" SOURCE(
        RH_PLUGIN("heir", "1.0.0");
        static volatile sig_atomic_t value;
        static void on_signal(int number, siginfo_t *info, void *context) { value = info->si_value.sival_int; }
        static bool listens(rh_world *w)
        {
            sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
            return atoi(getenv("LISTEN_PID")) == getpid() && atoi(getenv("WATCHDOG_PID")) == getpid();
        }
        RH_COMMAND(listens, "listens", "");
        static bool heard(rh_world *w) { return value == 42; }
        RH_COMMAND(heard, "heard", ""););
    // clang-format on
    Live *host = live_spawn("sh",
                            "-c",
                            "LISTEN_PID=$$ WATCHDOG_PID=$$ exec \"$0\" run --socket=s \"$1\"",
                            REHULL_PROGRAM,
                            compile_plugin("heir", source, "-w"));
    live_connect(host, "s");
    live_do(host, "restart");
    live_do(host, "heir:listens");
    cr_assert(sigqueue(live_pid(host), SIGUSR2, (union sigval){.sival_int = 42}) == 0);
    live_await(host, "heir:heard");
    live_quit(host);
}

Test(one_process, sigterm_to_the_host_itself_is_a_clean_stop)
{
    Live *host = live_start("--save", "world", compile_killer("counter", NULL));
    cr_assert(kill(live_host_pid(host), SIGTERM) == 0);
    cr_assert(live_wait(host) == 0 && access("world", F_OK) == 0, "%s", live_log(host));
}

Test(one_process, sigterm_saves_the_last_checkpoint_of_a_host_that_hangs)
{
    Live *host = live_start("--paused", "--budget", "0", "--save", "w", compile_killer("c", NULL));
    live_do(host, "tick 12");
    live_do(host, "checkpoint");
    live_do(host, "counter:soon %d", DEED_SPIN_DEAF);
    live_do(host, "resume");
    live_await_log(host, "spinning");
    live_signal(host, SIGTERM);
    cr_assert_eq(live_wait(host), 0, "%s", live_log(host));
    assert_contains(live_log(host), "saving its last checkpoint");
    host = live_start("--paused", "--save", "w", "c.so");
    live_do(host, "expect one counter:count {\"value\": 12}");
    live_quit(host);
}

Test(one_process, a_final_save_that_fails_goes_elsewhere)
{
    cr_assert(mkdir("saves", 0777) == 0);
    Live *host = live_start("--save", "saves/world", ".");
    live_do(host, "spawn wizard");
    cr_assert_eq(run_program("rm", "-r", "saves").status, 0);
    live_signal(host, SIGTERM);
    cr_assert_eq(live_wait(host), 1);
    const char *rescued = *search_all(live_log(host), "saved to (.*) instead");
    host = live_start("--save", rescued, ".");
    live_do(host, "get wizard");
    live_quit(host);
}

Test(one_process, a_death_fails_a_batch_and_a_script)
{
    compile_killer("counter", NULL);
    const Deed deeds[] = {DEED_ABORT, DEED_EXIT};
    const int statuses[] = {128 + SIGABRT, 1};
    for (int i = 0; i < 2; i++) {
        write_file("scene.json", formatted("[{\"counter:doom\": {\"deed\": %d}}]", deeds[i]));
        for (int alone = 0; alone < 2; alone++) {
            Outcome outcome = run_rehull("run",
                                         "--socket=s",
                                         "--ticks=3",
                                         "--save=world",
                                         "--scene=scene.json",
                                         alone ? "--no-supervisor" : "--no-watch",
                                         "counter.so");
            cr_assert_eq(outcome.status, statuses[i], "%d: %s", outcome.status, outcome.err);
            cr_assert(access("world", F_OK) != 0);
        }
        write_file("t.rh", formatted("load counter.so\ncounter:now %d\n", deeds[i]));
        cr_assert_eq(run_rehull("test", "t.rh").status, 1);
    }
}

Test(one_process, the_kernel_would_pick_the_host)
{
    Live *host = live_start(".");
    const char *own = read_file("/proc/self/oom_score_adj", NULL);
    cr_assert_str_eq(read_file(formatted("/proc/%d/oom_score_adj", live_pid(host)), NULL), own);
    cr_assert_str_eq(read_file(formatted("/proc/%d/oom_score_adj", live_host_pid(host)), NULL),
                     "1000\n");
    live_quit(host);
}

Test(one_process, systemd_is_told_once_the_socket_is_there)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *name = formatted("@rehull-test-%d", (int)getpid());
    memcpy(address.sun_path + 1, name + 1, strlen(name) - 1);
    int manager = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(name));
    cr_assert(bind(manager, (struct sockaddr *)&address, size) == 0);
    cr_assert(setsockopt(manager, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0);
    setenv("NOTIFY_SOCKET", name, 1);
    Live *host = live_spawn(REHULL_PROGRAM, "run", "--socket", "s", ".");

    char text[64] = "";
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(struct ucred))];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){text, sizeof text - 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    await_condition(recvmsg(manager, &message, MSG_DONTWAIT) > 0);
    cr_assert(strcmp(text, "READY=1") == 0 && access("s", F_OK) == 0);
    // By default systemd hears only the process that it started.
    struct ucred sender;
    memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
    cr_assert_eq(sender.pid, live_pid(host));
    live_connect(host, "s");
    live_quit(host);
}

static const char *children_of(pid_t pid)
{
    return read_file(formatted("/proc/%d/task/%d/children", pid, pid), NULL);
}

Test(one_process, as_process_1_it_reaps_orphans)
{
    if (run_program("unshare", "--pid", "--fork", "--mount-proc", "true").status)
        cr_skip_test("a namespace of processes needs privileges");
    Live *host = live_spawn("unshare",
                            "--pid",
                            "--kill-child",
                            "--mount-proc",
                            REHULL_PROGRAM,
                            "run",
                            "--socket",
                            "s",
                            compile_killer("counter", NULL));
    live_connect(host, "s");
    pid_t supervisor = (pid_t)strtol(children_of(live_pid(host)), NULL, 10);
    const char *only_the_host = children_of(supervisor);
    live_do(host, "counter:now %d", DEED_ORPHAN);
    await_condition(strcmp(children_of(supervisor), only_the_host) == 0);
    cr_assert(kill(supervisor, SIGTERM) == 0);
    cr_assert_eq(live_wait(host), 0, "%s", live_log(host));
}

Test(one_process, there_is_no_supervisor_under_valgrind)
{
    skip_under_emulation("valgrind is for this machine's programs");
    if (*SANITIZERS || run_program("sh", "-c", "command -v valgrind").status)
        cr_skip_test("valgrind is not installed, or cannot run this build");
    Live *host = live_spawn("valgrind", "--tool=none", REHULL_PROGRAM, "run", "--socket", "s", ".");
    live_connect(host, "s");
    cr_assert_eq(live_host_pid(host), live_pid(host));
    live_quit(host);
}

Test(one_process, sigstop_stops_the_world)
{
    Live *host = live_start("--rate", "0", ".");
    pid_t pid = live_host_pid(host);
    live_signal(host, SIGSTOP);
    // Flat out, it would never sleep.
    await_condition(process_letter(pid) == 'S');
    live_signal(host, SIGCONT);
    json_int_t tick = status_number(host, "tick");
    await_condition(status_number(host, "tick") > tick);
    cr_assert_eq(live_host_pid(host), pid);
    live_quit(host);
}

// ---- On a terminal ----

static int keyboard;

static void type(const char *keys)
{
    cr_assert(write(keyboard, keys, strlen(keys)) == (ssize_t)strlen(keys));
}

// Under a shell with job control, which continues it when it has stopped and a line is typed.
static Live *start_on_terminal(int *device)
{
    keyboard = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    cr_assert(keyboard >= 0 && unlockpt(keyboard) == 0);
    *device = open(ptsname(keyboard), O_RDWR | O_NOCTTY | O_CLOEXEC);
    const char *script =
        "\"$0\" run --socket s --save world \"$1\"; status=$?; "
        "if [ $status = 148 ]; then touch stopped; read line; fg; else exit $status; fi";
    Live *shell =
        live_spawn_on((int[]){*device, *device, *device},
                      WORDS("bash", "-mc", script, REHULL_PROGRAM, compile_killer("c", NULL)));
    live_connect(shell, "s");
    return shell;
}

Test(one_process, ctrl_z_stops_both_and_ctrl_c_saves)
{
    int device;
    Live *shell = start_on_terminal(&device);
    pid_t pid = live_host_pid(shell);
    type("\x1a");
    await_condition(access("stopped", F_OK) == 0 && process_letter(pid) == 'T');
    type("\n");
    cr_assert_eq(live_host_pid(shell), pid);
    type("\x03");
    cr_assert(live_wait(shell) == 0 && access("world", F_OK) == 0);
}

Test(one_process, a_death_gives_the_terminal_its_modes_back_and_ctrl_s_stalls_nothing)
{
    int device;
    Live *shell = start_on_terminal(&device);
    live_do(shell, "counter:now %d", DEED_RAW_TERMINAL);
    kill_host(shell);
    await_restarts(shell, 1);
    struct termios modes;
    cr_assert(tcgetattr(device, &modes) == 0 && (modes.c_lflag & ICANON));

    cr_assert(tcflow(device, TCOOFF) == 0);
    live_do(shell, "load c.so");
    live_do(shell, "restart");
    cr_assert(tcflow(device, TCOON) == 0);
    live_quit(shell);
}
