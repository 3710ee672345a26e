// One plugin's floating-point mode is its own.
#include "support/story.h"

#include <fenv.h>
#include <float.h>

TestSuite(floats, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

#define SHARED                                                     \
    "#include <fenv.h>\n#include <float.h>\n"                      \
    "int feenableexcept(int), fegetexcept(void);\n"                \
    "RH_EVENT(Ping, \"odd:ping\", (int, n));\n"                    \
    "static void tell(rh_world *w, const char *who) {"             \
    "volatile float least = FLT_MIN, one = 1, tiny = 1e-10f;"      \
    "SAY(w, \"%s%s%s%s\", who, fegetexcept() ? \" traps\" : \"\"," \
    "one + tiny > one ? \" up\" : \"\", least / 4 == 0 ? \" flushes\" : \"\"); }\n"

// clang-format off
static const char odd[] = SHARED SOURCE(
    RH_PLUGIN("odd", "1.0.0");
    RH_COMPONENT(Real, "odd:real", (float, x));
    RH_TAG(Row, "odd:row");
    static int rounding;
    static void share(rh_batch *b) { usleep(1000); CHECK(b->world, fegetround() == rounding); }
    RH_SYSTEM(share, RH_PHASE_TICK, RH_READ(Row), RH_PARALLEL);
    static bool start(rh_world *w, rh_load_reason reason)
    {
        CHANGE;
        rounding = fegetround();
        rh_spawn_many(w, 4000, NULL, (Row));
        rh_merge_json(w, rh_named(w, "merged"), "{\"odd:real\": {\"x\": 0.7}}");
        CHECK(w, rh_get(w, rh_find(w, "merged"), Real)->x == 0.7f);
        return true;
    }
    RH_ON_LOAD(start);
    static void step(rh_batch *b) { rh_emit(b->world, 0, Ping, &(Ping){0}); tell(b->world, "odd"); }
    RH_SYSTEM(step, RH_PHASE_TICK);
    static bool divide(rh_world *w) { volatile float zero = 0; return 1 / zero > 0; }
    RH_COMMAND(divide, "divide", "");
);
static const char plain[] = SHARED SOURCE(
    RH_PLUGIN("plain", "1.0.0");
    static bool hear(rh_world *w, rh_entity e, Ping *ping) { tell(w, "handler"); return true; }
    RH_ON_EVENT(hear, Ping);
    static void step(rh_batch *b) { tell(b->world, "plain"); }
    RH_SYSTEM(step, RH_PHASE_POST_TICK);
);
// clang-format on

static void assert_host_is_unchanged(void)
{
    volatile float least = FLT_MIN;
    cr_assert(fegetexcept() == 0 && fegetround() == FE_TONEAREST && least / 4 > 0);
}

Test(floats, traps_rounding_and_flushing_stay_with_the_plugin_that_set_them)
{
    static const char *const changes[][2] = {
        {"fesetround(FE_UPWARD)", "odd up"},
#if defined(__x86_64__)
        {"__builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040)", "odd flushes"},
        {"feenableexcept(FE_DIVBYZERO | FE_OVERFLOW | FE_INVALID)", "odd traps"},
#endif
    };
    const char *other = story_plugin("plain", plain);
    for (size_t i = 0; i < LENGTH(changes); i++) {
        TestHost *host =
            test_host((rh_host_options){.threads = 3, .probation_ticks = RH_HOST_NONE});
        test_load(host, story_plugin("odd", odd, formatted("-DCHANGE=%s", changes[i][0])), other);
        assert_host_is_unchanged();
        test_take_log(host);
        for (int tick = 0; tick < 2; tick++) {
            test_run(host, "tick");
            assert_heard(host, formatted("handler; %s; plain", changes[i][1]));
            assert_host_is_unchanged();
        }
        rh_host_command(host->host, "spawn {\"odd:real\": {\"x\": 1e300}}");
        if (strstr(changes[i][1], "traps")) {
            test_fail(host, "fault", "odd:divide");
            assert_contains(test_take_log(host), "arithmetic error");
            assert_host_is_unchanged();
        }
        test_host_destroy(host);
    }
}
