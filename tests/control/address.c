// Where a host listens, and how `ctl` finds it.
#include "support/live.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *sockets;

static void enter(void)
{
    scratch_enter();
    sockets = formatted("%s/sockets", getcwd((char[PATH_MAX]){0}, PATH_MAX));
    const char *deep = formatted("%0200d", 0);
    cr_assert(setenv("REHULL_SOCKET_DIR", sockets, 1) == 0 && mkdir(deep, 0777) == 0);
    cr_assert(symlink(deep, "link") == 0 && chdir(deep) == 0);
}

TestSuite(address, .init = enter, .fini = scratch_leave);

static Live *start_here(void)
{
    Live *host = live_spawn(REHULL_PROGRAM, "run", "--paused", ".");
    await_condition(run_rehull("ctl", "count").status == 0);
    return host;
}

Test(address, ctl_finds_the_host_of_its_folder_and_no_other)
{
    Live *host = start_here();
    cr_assert_str_empty(run_program("ls", "-A").out);
    struct stat status;
    cr_assert(stat(sockets, &status) == 0 && (status.st_mode & 0777) == 0700);

    cr_assert(chdir("..") == 0);
    Outcome elsewhere = run_rehull("ctl", "count");
    cr_assert_eq(elsewhere.status, 2);
    assert_contains(elsewhere.err, "no host is running in this folder");

    cr_assert(chdir("link") == 0);
    cr_assert_eq(run_rehull("ctl", "quit").status, 0);
    cr_assert_eq(live_wait(host), 0);
    cr_assert_str_empty(run_program("ls", "-A", sockets).out);
}

Test(address, a_killed_hosts_socket_is_taken_over)
{
    Live *killed = start_here();
    live_signal(killed, SIGKILL);
    live_wait(killed);
    cr_assert_eq(run_rehull("ctl", "count").status, 2);
    Live *host = start_here();
    cr_assert_eq(run_rehull("ctl", "quit").status, 0);
    cr_assert_eq(live_wait(host), 0);
}

Test(address, a_second_host_runs_beside_the_first)
{
    Live *first = start_here();
    Live *second = live_spawn(REHULL_PROGRAM, "run", ".");
    live_await_log(second, "warning: another host is running in this folder");
    const char *path = live_await_log(second, "--socket ") + strlen("--socket ");
    live_connect(second, formatted("%.*s", (int)strcspn(path, "\n"), path));
    live_do(second, "spawn");
    cr_assert_str_eq(run_rehull("ctl", "count").out, "0\n");
    live_quit(second);
    cr_assert_eq(run_rehull("ctl", "quit").status, 0);
    cr_assert_eq(live_wait(first), 0);
}

Test(address, a_folder_that_others_can_write_to_is_not_used)
{
    cr_assert(mkdir(sockets, 0700) == 0 && chmod(sockets, 0777) == 0);
    Outcome outcome = run_rehull("run", "--ticks", "1", ".");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    assert_contains(outcome.err, "without a control socket");
    assert_contains(outcome.err, "only you can write to");
}

Test(address, a_named_socket_never_displaces_a_host_or_a_file)
{
    Live *host = live_start("--paused", ".");
    Outcome taken = run_rehull("run", "--socket", live_socket(host), "--ticks", "1", ".");
    cr_assert_eq(taken.status, 2);
    assert_contains(taken.err, "another host is listening");
    cr_assert_eq(run_rehull("ctl", "--socket", live_socket(host), "count").status, 0);
    live_quit(host);

    write_file("notes", "mine");
    cr_assert_eq(run_rehull("run", "--socket", "notes", "--ticks", "1", ".").status, 2);
    assert_contains(run_rehull("ctl", "--socket", "notes", "count").err, "notes: not a socket");
    cr_assert_str_eq(read_file("notes", NULL), "mine");
}
