// The control socket as a script sees it, and clients that misbehave.
#include "os/socket.h"
#include "console/console.h"
#include "control/socket_server.h"
#include "support/live.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define NULL_ANSWER "{\"ok\": true, \"result\": null}"

static void enter(void)
{
    scratch_enter();
    cr_assert(mkdir("none", 0777) == 0);
}

TestSuite(control, .init = enter, .fini = scratch_leave);

static void send_text(int client, const char *text)
{
    cr_assert(socket_send_all(client, text, strlen(text)));
}

static int connect_and_send(const Live *host, const char *text)
{
    Diag diag;
    int client = socket_connect(live_socket(host), &diag);
    cr_assert(client >= 0, "%s", diag.message);
    send_text(client, text);
    return client;
}

static const char *next_answer(int client)
{
    const char *answer = live_receive(client);
    cr_assert(answer, "the host hung up");
    return answer;
}

static json_int_t tick_of(Live *host)
{
    return json_integer_value(json_object_get(live_json(host, "status"), "tick"));
}

static void await_ticks(Live *host, json_int_t count)
{
    json_int_t goal = tick_of(host) + count;
    await_condition(tick_of(host) >= goal);
}

static size_t descriptor_count(const Live *host)
{
    size_t count = 0;
    for (const char *at = run_program("ls", formatted("/proc/%d/fd", live_pid(host))).out; *at;
         at++)
        count += *at == '\n';
    return count;
}

Test(control, each_line_gets_one_answer_in_order)
{
    Live *host = live_start("--paused", "none");
    int client = connect_and_send(host, "tick 3\r\n\n# note\nnonsense\nsp");
    assert_contains(next_answer(client), "\"tick\": 3");
    cr_assert_str_eq(next_answer(client), NULL_ANSWER);
    cr_assert_str_eq(next_answer(client), NULL_ANSWER);
    assert_contains(next_answer(client), "\"code\": \"usage\"");
    send_text(client, "awn a\n");
    assert_contains(next_answer(client), "\"result\": \"@");

    cr_assert(socket_send_all(client, "\xff\0\x1b\ncount", 9) && shutdown(client, SHUT_WR) == 0);
    assert_contains(next_answer(client), "\"ok\": false");
    cr_assert_str_eq(next_answer(client), "{\"ok\": true, \"result\": 1}");
    cr_assert_null(live_receive(client));
    live_quit(host);
}

Test(control, an_object_names_the_folder)
{
    Live *host = live_start("--paused", "none");
    live_do(host,
            "{\"folder\": \"%s/none\"}",
            formatted("%s", getcwd((char[PATH_MAX]){0}, PATH_MAX)));
    live_do(host, "save there");
    cr_assert(access("none/there", F_OK) == 0);
    assert_contains(live_error(host, "{\"folder\": \"none\"}"), "absolute");
    assert_contains(live_error(host, "{\"folder\": \"/\", \"command\": \"quit\"}"), "usage");
    assert_contains(live_error(host, "{\"folder\": 1}"), "usage");
    assert_contains(live_error(host, "{broken"), "column");
    live_quit(host);
}

Test(control, a_line_that_is_too_long_costs_only_itself)
{
    Live *host = live_start("--paused", "none");
    int client = connect_and_send(host, formatted("count%*s\n", MAX_CONSOLE_LINE - 5, ""));
    assert_contains(next_answer(client), "\"result\": 0");
    send_text(client, formatted("%*s\ncount\n", MAX_CONSOLE_LINE + 200000, "spawn"));
    assert_contains(next_answer(client), "\"code\": \"limit\"");
    assert_contains(next_answer(client), "\"result\": 0");
    live_quit(host);
}

Test(control, a_client_that_floods_and_never_reads_stalls_only_itself)
{
    Live *host = live_start("--rate", "500", "none");
    int client = connect_and_send(host, "");
    const char *line = formatted("help%4000s\n", "");
    size_t sent = 0;
    // Until its bytes stay unread across several ticks.
    for (size_t before = 1; before != sent; await_ticks(host, 5)) {
        before = sent;
        while (send(client, line, strlen(line), MSG_DONTWAIT) == (ssize_t)strlen(line))
            sent++;
        cr_assert(errno == EAGAIN && sent < 10000, "the host buffers without limit");
    }
    for (size_t i = 0; i < sent; i++)
        assert_contains(next_answer(client), "\"ok\": true");
    live_quit(host);
}

Test(control, clients_that_vanish_leave_nothing_behind)
{
    Live *host = live_start("--paused", "none");
    live_do(host, "spawn wiz");
    size_t descriptors = descriptor_count(host);

    // Stopped, so that each has gone by the time that the host looks.
    live_signal(host, SIGSTOP);
    close(connect_and_send(host, ""));
    close(connect_and_send(host, "help\nhelp\nspawn whole\ndestroy wiz"));
    live_signal(host, SIGCONT);
    live_await(host, "get whole");

    int ticking = connect_and_send(host, "tick 1000000000000\ndestroy wiz\n");
    await_ticks(host, 10);
    close(ticking);
    await_condition(descriptor_count(host) == descriptors);
    json_int_t tick = tick_of(host);
    live_do(host, "get wiz");
    cr_assert_eq(tick_of(host), tick);
    live_quit(host);
}

Test(control, one_client_too_many_is_told_so)
{
    Live *host = live_start("--paused", "none");
    int last = -1;
    for (int i = 1; i < MAX_CLIENTS; i++)
        last = connect_and_send(host, "");
    Outcome refused = run_rehull("ctl", "--socket", live_socket(host), "count");
    cr_assert_eq(refused.status, 2);
    assert_contains(refused.err, "limit of 256 clients");
    cr_assert(shutdown(last, SHUT_WR) == 0 && !live_receive(last));
    cr_assert_eq(run_rehull("ctl", "--socket", live_socket(host), "count").status, 0);
    live_quit(host);
}

Test(control, a_client_waits_while_the_host_has_no_descriptor_for_it)
{
    Live *host = live_start("--rate", "500", "none");
    struct rlimit usual;
    live_do(host, "count");
    cr_assert(prlimit(live_pid(host), RLIMIT_NOFILE, NULL, &usual) == 0);
    cr_assert(prlimit(live_pid(host), RLIMIT_NOFILE, &(struct rlimit){4, usual.rlim_max}, NULL) ==
              0);
    int client = connect_and_send(host, "count\n");
    await_ticks(host, 10);
    int waiting;
    cr_assert(ioctl(client, FIONREAD, &waiting) == 0 && waiting == 0);
    cr_assert(prlimit(live_pid(host), RLIMIT_NOFILE, &usual, NULL) == 0);
    assert_contains(next_answer(client), "\"result\": 0");
    live_quit(host);
}

Test(control, quit_is_answered_once_the_save_is_there_and_cancels_the_rest)
{
    Live *host = live_start("--paused", "--save", "world", "none");
    int ticking = connect_and_send(host, "tick 1000000000000\n");
    await_ticks(host, 10);
    live_do(host, "quit");
    cr_assert(access("world", F_OK) == 0 && access(live_socket(host), F_OK) != 0);
    assert_contains(next_answer(ticking), "\"code\": \"cancelled\"");
    cr_assert_eq(live_wait(host), 0);
}

Test(control, quit_fails_and_the_host_ends_with_a_rescue_if_the_final_save_fails)
{
    for (int alone = 0; alone < 2; alone++) {
        cr_assert(mkdir("saves", 0777) == 0);
        Live *host =
            live_start(alone ? "--no-supervisor" : "--paused", "--save", "saves/w", "none");
        live_do(host, "spawn wiz");
        const char *rescued = formatted("rescued-%d.save", live_host_pid(host));
        cr_assert_eq(run_program("rm", "-r", "saves").status, 0);
        Outcome quit = run_rehull("ctl", "--socket", live_socket(host), "quit");
        cr_assert_eq(quit.status, 1);
        assert_contains(quit.err, "the final save failed");
        assert_contains(quit.err, rescued);
        cr_assert_eq(live_wait(host), 1);
        host = live_start("--save", rescued, "none");
        live_do(host, "get wiz");
        live_quit(host);
    }
}

Test(control, quit_is_refused_if_the_world_can_be_written_nowhere)
{
    char here[PATH_MAX];
    cr_assert(getcwd(here, sizeof here) && setenv("TMPDIR", here, true) == 0);
    cr_assert(mkdir("saves", 0777) == 0);
    Live *host = live_start("--paused", "--save", "saves/world", "none");
    live_do(host, "spawn wiz");
    const char *rescued = formatted("rescued-%d.save", live_host_pid(host));
    write_file(rescued, "in the way");
    cr_assert_eq(run_program("rm", "-r", "saves").status, 0);
    assert_contains(live_error(host, "quit"), "the host runs on");
    live_do(host, "get wiz");
    cr_assert(mkdir("saves", 0777) == 0);
    live_quit(host);
    cr_assert(access("saves/world", F_OK) == 0);
}
