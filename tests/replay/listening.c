// A server's load hook opens its port, which no replay of it can do.
#include "support/live.h"

#include <rehull/plugin.h>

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
    static bool start(rh_world *world, rh_load_reason reason)
    {
        (void)reason;
        rh_add(world, rh_named(world, "clock"), Count);
        return STEP > 0 && (rh_kept_fd(world, "listener") >= 0 ||
                            rh_keep_fd(world, "listener", socket(AF_UNIX, SOCK_STREAM, 0)));
    }
    RH_ON_LOAD(start);
);
// clang-format on

static const char *server(const char *name, const char *step)
{
    return compile_plugin(name, server_source, "-includesys/socket.h", step);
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
}
