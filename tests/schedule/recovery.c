// What a fault costs, and what becomes of the plugin.
#include "support/story.h"

TestSuite(recovery, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
// It crashes in the tick CRASH_AT, having written in every way that there is.
static const char walker[] = SOURCE(
    RH_PLUGIN("walker", "1.0.0");
    RH_COMPONENT(Walk, "walker:walk", (int, column), (int, pointer), (int, handled));
    RH_EVENT(Step, "walker:step", (int, n));
    static void ring(rh_world *w, rh_entity e) { SAY(w, "rang"); }
    RH_TIMER(ring);
    static bool handle(rh_world *w, rh_entity e, Step *s) { return rh_get_mut(w, e, Walk)->handled += STRIDE; }
    RH_ON_EVENT(handle, Step);
    static void walk(rh_batch *b) {
        rh_write(b, Walk)[0].column += STRIDE;
        rh_get_mut(b->world, b->entities[0], Walk)->pointer += STRIDE;
        rh_emit(b->world, b->entities[0], Step, &(Step){0});
        if (rh_tick(b->world) != CRASH_AT)
            return;
        rh_named(b->world, "litter");
        rh_world_named(b->world, "nether");
        rh_start_timer(b->world, ring, 0, 1, 0);
        rh_destroy(b->world, b->entities[0]);
        abort();
    }
    RH_SYSTEM(walk, RH_PHASE_TICK, RH_WRITE(Walk));
    static bool start(rh_world *w, rh_load_reason reason) { return rh_add(w, rh_named(w, "w"), Walk); }
    RH_ON_LOAD(start);
);
// clang-format on

static const char *build_walker(int stride, int crash_at)
{
    return story_plugin(formatted("walker%d_%d", stride, crash_at),
                        walker,
                        formatted("-DSTRIDE=%d", stride),
                        formatted("-DCRASH_AT=%d", crash_at));
}

static void assert_walked(TestHost *host, int distance, const char *state)
{
    assert_result(
        host,
        "get w walker:walk",
        formatted("{'column': %d, 'pointer': %d, 'handled': %d}", distance, distance, distance));
    assert_result(host, "plugins", formatted("[{'state': '%s'}]", state));
    test_fail(host, "no_entity", "get litter");
    cr_assert_eq(json_array_size(test_run(host, "worlds")), 2);
}

Test(recovery, good_then_crashing_then_good)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, build_walker(1, 0));
    test_run(host, "tick 100");
    test_load(host, build_walker(10, 160));
    test_run(host, "tick 59");
    const char *before = test_hash(host);
    test_run(host, "tick");
    cr_assert_str_eq(test_hash(host), before, "the last tick of probation is undone whole");
    test_run(host, "tick 2");
    assert_walked(host, 100 + 590 + 2, "running");
    const char *log = test_take_log(host);
    assert_contains(log, "all that it changed was undone");
    assert_contains(log, "walker: rolled back to build");
    cr_assert_str_eq(said_in(log), "");

    test_load(host, build_walker(1000, 0));
    test_run(host, "tick");
    assert_walked(host, 1692, "running");
    test_host_destroy(host);
}

Test(recovery, after_probation_a_fault_suspends_and_discards_only_the_queue)
{
    TestHost *host = test_host((rh_host_options){.probation_ticks = 5});
    test_load(host, build_walker(1, 0));
    test_load(host, build_walker(10, 6));
    test_run(host, "tick 9");
    assert_walked(host, 60, "suspended");
    assert_contains(test_take_log(host), "suspended until its next build");
    test_run(host, "rollback walker");
    test_run(host, "tick");
    assert_walked(host, 61, "running");
    test_host_destroy(host);
}

Test(recovery, a_first_build_that_crashes_is_suspended_until_the_next)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, build_walker(1, 3));
    test_run(host, "tick 5");
    assert_walked(host, 2, "suspended");
    test_load(host, build_walker(10, 0));
    test_run(host, "tick");
    assert_walked(host, 12, "running");
    test_host_destroy(host);
}

// clang-format off
static const char provider[] = SOURCE(
    RH_PLUGIN("provider", "1.0.0");
    RH_SERVICE(Work, "provider:work", (int, hang), (int, answer));
    static bool work(rh_world *w, Work *job) {
        rh_named(w, "inner");
        job->answer = 5;
        while (*(volatile int *)&job->hang) {}
        return *(volatile int *)8;
    }
    RH_PROVIDE(work, Work);
);

static const char caller[] = SOURCE(
    RH_PLUGIN("caller", "1.0.0");
    RH_SERVICE(Work, "provider:work", (int, hang), (int, answer));
    static bool go(rh_world *w) {
        Work job = {HANG, 1};
        rh_named(w, "before");
        CHECK(w, !rh_call(w, Work, &job) && rh_last_error(w) == RH_ERROR_FAULT && job.answer == 1);
        CHECK(w, !rh_call(w, Work, &job) && rh_last_error(w) == RH_ERROR_NO_OWNER);
        CHECK(w, !rh_find(w, "inner"));
        return rh_named(w, "after");
    }
    RH_COMMAND(go, "go", "");
);
// clang-format on

Test(recovery, the_innermost_callback_is_blamed_and_its_caller_goes_on)
{
    for (int hang = 0; hang < 2; hang++) {
        TestHost *host = test_host((rh_host_options){.budget_ms = 400});
        test_load(host,
                  story_plugin("provider", provider),
                  story_plugin("caller", caller, formatted("-DHANG=%d", hang)));
        test_run(host, "caller:go");
        const char *log = test_take_log(host);
        assert_contains(log, "provider: fault in service 'work'");
        cr_assert_str_eq(said_in(log), "");
        test_run(host, "get before");
        test_run(host, "get after");
        assert_json(json_find(test_run(host, "plugins"), "name", "caller"), "{'state': 'running'}");
        assert_json(json_find(test_run(host, "plugins"), "name", "provider"),
                    "{'state': 'suspended'}");
        test_host_destroy(host);
    }
}

// clang-format off
static const char hostile[] = SOURCE(
    RH_PLUGIN("hostile", "1.0.0");
    RH_COMPONENT(Big, "hostile:big", (char, bytes[10000]));
    RH_TAG(Small, "hostile:small");
    RH_EVENT(Ping, "hostile:ping", (int, n));
    RH_STRUCT(Choice, (int, n));
    static bool nothing(rh_world *w, rh_entity e, Ping *p) { return true; }
    RH_ON_EVENT(nothing, Ping);
    static int dig(rh_world *w, int depth) { rh_spawn_with(w, (Small)); return dig(w, depth + 1) + 1; }
    static bool try(rh_world *w, const Choice *choice) {
        rh_entity e = rh_spawn(w);
        void *wild = (void *)16;
        switch (choice->n) {
        case 0: return w->api->set(w, e, rh_id_of_Big, wild);
        case 1: return rh_spawn_many(w, 2, NULL, (Big, (Big *)wild));
        case 2: return rh_spawn_many(w, 2, wild, (Small));
        case 3: return rh_named(w, wild);
        case 4: return rh_merge_json(w, e, wild);
        case 5: return rh_get_json(w, e, wild, 64);
        case 6: return rh_emit(w, 0, Ping, (Ping *)wild);
        case 7: return rh_destroy_many(w, wild, 2);
        case 8: return dig(w, 0);
        case 9: for (;;) rh_destroy(w, rh_spawn_with(w, (Small)));
        case 10: for (;;) rh_emit(w, 0, Ping, &(Ping){0});
        case 11: for (;;) sleep(100);
        default: for (;;) free(*(void *volatile[]){malloc(5000)});
        }
    }
    RH_COMMAND(try, "try", "", Choice);
);
// clang-format on

static void try_hostile(int first, int last, uint32_t budget_ms)
{
    TestHost *host =
        test_host((rh_host_options){.budget_ms = budget_ms, .probation_ticks = RH_HOST_NONE});
    const char *plugin = story_plugin("hostile", hostile);
    const char *empty = test_hash(host);
    for (int choice = first; choice <= last; choice++) {
        test_load(host, plugin);
        test_fail(host, "fault", "hostile:try %d", choice);
        const char *log = test_take_log(host);
        assert_contains(log, "fault in command 'try'");
        assert_contains(log,
                        choice < 8    ? "bad pointer"
                        : choice == 8 ? "stack overflow"
                                      : "budget");
        cr_assert_str_eq(test_hash(host), empty);
    }
    test_host_destroy(host);
}

Test(recovery, a_fault_at_the_edge_of_a_host_call_leaves_the_world_whole)
{
    try_hostile(0, 8, RH_HOST_NONE);
}

Test(recovery, a_hang_at_the_edge_of_a_host_call_leaves_the_world_whole)
{
    // The last may be ended between its malloc and its free, which a sanitizer calls a leak.
    try_hostile(9, *SANITIZERS ? 11 : 12, 300);
}

// clang-format off
static const char careless[] =
    "RH_PLUGIN(\"careless\", \"1.0.0\"); RH_COMPONENT(A, \"careless:a\", (int, n)); RH_TAG(B, \"careless:b\");\n"
    "static A *kept; RH_STRUCT(Choice, (int, n));\n"
    "static bool use(rh_world *w) { return ++kept->n; } RH_COMMAND(use, \"use\", \"\");\n"
    SOURCE(
        static bool keep(rh_world *w, const Choice *choice) {
            rh_entity mine = rh_find(w, "mine");
            kept = rh_ensure(w, choice->n ? rh_spawn(w) : mine, A);
            return true;
        }
        RH_COMMAND(keep, "keep", "", Choice);
        static bool mark(rh_world *w) { return rh_add(w, rh_find(w, "other"), B); }
        RH_COMMAND(mark, "mark", "");
    );
// clang-format on

Test(recovery, checked_mode_names_the_line_the_component_and_the_change)
{
    static const char *const cases[][3] = {
        {"0", "careless:mark", "adding careless:b (entity @1.1) in careless:mark"},
        {"0", "destroy other", "destroying @1.1"},
        {"0", "remove other careless:a", "removing careless:a (entity @1.1)"},
        {"0", "spawn third {\"careless:a\": {}}", "spawning an entity"},
        {"1", "tick", "applying the queued add that it came from in careless:keep"},
    };
    const char *plugin = story_plugin("careless", careless);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        TestHost *host = test_host((rh_host_options){.checked = true});
        test_load(host, plugin);
        test_run(host, "spawn mine {\"careless:a\": {}}");
        test_run(host, "spawn other {\"careless:a\": {}}");
        test_run(host, "careless:keep %s", cases[i][0]);
        test_run(host, "%s", cases[i][1]);
        test_fail(host, "fault", "careless:use");
        const char *expected = "careless.c:3: stale pointer to careless:a: it was ended by ";
        assert_contains(test_take_log(host), formatted("%s%s", expected, cases[i][2]));
        assert_result(host, "get mine careless:a", "{'n': 0}");
        test_host_destroy(host);
    }
}
