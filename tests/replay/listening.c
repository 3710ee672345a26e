// A server's load hook opens its port, which no replay of it can do.
#include "support/live.h"
#include "support/search.h"

#include <rehull/plugin.h>
#include <unistd.h>

TestSuite(listening, .init = scratch_enter, .fini = scratch_leave);

// clang-format off
static const char server_source[] = SOURCE(
    RH_PLUGIN("server", "1.0.0");
    RH_COMPONENT(Count, "server:count", (int, ticks));
    static void count(rh_batch *batch)
    {
        rh_write(batch, Count)->ticks += STEP;
    }
    RH_SYSTEM(count, RH_PHASE_TICK, RH_WRITE(Count));
    static void serve(rh_world *world, const rh_ready *ready)
    {
        (void)world, (void)ready;
    }
    RH_ON_READY(serve);
    static bool open_port(rh_world *world)
    {
        int fd = socket(AF_UNIX, SOCK_STREAM, 0);
        struct sockaddr address = {AF_UNIX, {0}};
        snprintf(address.sa_data + 1, sizeof address.sa_data - 1, "rh%d", PORT);
        return rh_keep_fd(world, "listener", fd) && bind(fd, &address, sizeof address) == 0;
    }
    RH_EVENT(Ping, "server:ping", (int, unused));
    static bool answer(rh_world *world, rh_entity target, Ping *ping)
    {
        (void)target, (void)ping;
        rh_log(world, RH_LOG_INFO, "answered: %d", rh_kept_fd(world, "listener") >= 0);
        return true;
    }
    RH_ON_EVENT(answer, Ping);
    static bool ping(rh_world *world)
    {
        return rh_enqueue(world, 0, Ping, &(Ping){0});
    }
    RH_COMMAND(ping, "ping", "");
    static bool start(rh_world *world, rh_load_reason reason)
    {
        (void)reason;
        rh_add(world, rh_named(world, "clock"), Count);
        return STEP > 0 && (rh_kept_fd(world, "listener") >= 0 || open_port(world));
    }
    RH_ON_LOAD(start);
);
// clang-format on

static const char *server(const char *name, const char *step)
{
    const char *port = formatted("-DPORT=%d", (int)getpid());
    return compile_plugin(name, server_source, "-includesys/socket.h", port, step);
}

Test(listening, a_hook_that_needs_its_socket_stops_no_replay_and_a_refused_load_stays_refused)
{
    Live *host = live_start("--paused", server("one", "-DSTEP=1"));
    live_do(host, "tick 2");
    live_do(host, "load %s", server("two", "-DSTEP=2"));
    assert_contains(live_error(host, "load %s", server("refuses", "-DSTEP=-5")), "returned false");
    live_do(host, "tick 3");
    assert_contains(live_do(host, "blame clock"), "\"after\":{\"ticks\":8}");
    live_do(host, "record r");
    live_do(host, "rewind tick 4");
    live_do(host, "expect clock server:count {\"ticks\": 6}");
    live_quit(host);

    Outcome replay = run_rehull("replay", "r");
    cr_assert_eq(replay.status, 0, "%s%s", replay.out, replay.err);
    assert_contains(replay.err, "the replay goes on");
    assert_contains(run_rehull("replay", "r", "one.so").out, "is 3, where it should be 4");
    assert_contains(run_rehull("inspect", "r").out, "3 loads");

    write_file("a.rh", "load one.so\ntick 2\nexpect error load_failed load refuses.so\ntick 2\n");
    Outcome test = run_rehull("test", "--determinism", "a.rh");
    cr_assert_eq(test.status, 0, "%s%s", test.out, test.err);
}

Test(listening, a_loop_answers_nobody_again)
{
    Live *host = live_start("--paused", server("one", "-DSTEP=1"));
    live_do(host, "tick 2");
    live_do(host, "server:ping");
    live_do(host, "tick 2");
    live_await_log(host, "answered: 1");
    live_do(host, "loop 1 4");
    live_do(host, "tick 6");
    live_do(host, "loop off");
    live_do(host, "server:ping");
    live_do(host, "tick");
    live_quit(host);
    const char *const *answers = search_all(live_log(host), "answered: (.)");
    cr_assert_eq(search_count(answers), 4);
    cr_assert_str_eq(formatted("%s%s%s", answers[1], answers[2], answers[3]), "001");
}
