// Plugins that are unusual, or go wrong at an awkward moment.
#include "support/host.h"
#include "support/story.h"

TestSuite(mishaps, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char late_hang[] = SOURCE(
    RH_PLUGIN("late", "1.0.0");
    RH_EVENT(Ping, "late:ping", (int, n));
    static bool hang(rh_world *w, rh_entity e, Ping *p) { for (;;) {} }
    RH_ON_EVENT(hang, Ping);
    static bool go(rh_world *w) { usleep(350000); return rh_emit(w, 0, Ping, &(Ping){0}); }
    RH_COMMAND(go, "go", "");
);
// clang-format on

Test(mishaps, a_hang_that_begins_late_in_its_callers_budget_is_ended)
{
    TestHost *host = test_host((rh_host_options){.budget_ms = 500});
    test_load(host, story_plugin("late", late_hang));
    rh_host_command(host->host, "late:go");
    assert_contains(test_take_log(host), "ran past its budget");
    test_host_destroy(host);
}

// clang-format off
static const char mapper[] = SOURCE(
    RH_PLUGIN("mapper", "1.0.0");
    RH_COMPONENT(Grid, "mapper:grid", (int, visits), (char, cells[100000]));
    RH_COMPONENT(Dot, "mapper:dot", (int, n));
    RH_QUERY(dots, RH_WRITE(Dot));
    static bool bump(rh_batch *b, void *user) { return ++rh_write(b, Dot)[0].n; }
    static void visit(rh_world *w)
    {
        for (int i = 0; i < 500; i++) {
            rh_get_mut(w, rh_find(w, "map"), Grid)->visits++;
            rh_each(w, dots, bump, NULL);
        }
    }
    static bool go(rh_world *w) { visit(w); return true; }
    RH_COMMAND(go, "go", "");
    static bool crash(rh_world *w) { visit(w); abort(); }
    RH_COMMAND(crash, "crash", "");
    static bool start(rh_world *w, rh_load_reason reason)
    {
        if (reason == RH_LOAD_FIRST)
            return rh_add(w, rh_named(w, "map"), Grid) && rh_add(w, rh_named(w, "spare"), Grid) &&
                   rh_spawn_many(w, 20000, NULL, (Dot));
        // The spare takes the map's row, and is no less to be restored for that.
        visit(w);
        rh_destroy(w, rh_find(w, "map"));
        rh_get_mut(w, rh_find(w, "spare"), Grid)->visits++;
        return false;
    }
    RH_ON_LOAD(start);
);
// clang-format on

Test(mishaps, a_large_value_is_journalled_once_however_often_a_callback_asks_for_it)
{
    TestHost *host = test_host((rh_host_options){.budget_ms = RH_HOST_NONE});
    const char *plugin = story_plugin("mapper", mapper);
    test_load(host, plugin);
    test_run(host, "mapper:go");
    cr_assert_lt(host->console->ecs->journal.arena.held, 4 << 20);
    const char *hash = test_hash(host);
    test_fail(host, "load_failed", "load %s", plugin);
    cr_assert_str_eq(test_hash(host), hash);
    test_fail(host, "fault", "mapper:crash");
    cr_assert_str_eq(test_hash(host), hash);
    test_host_destroy(host);
}

// clang-format off
static const char bank[] = SOURCE(
    RH_PLUGIN("bank", "1.0.0");
    RH_COMPONENT(Gold, "bank:gold", (int, n));
    RH_OWNER_WRITES(Gold);
    static bool start(rh_world *w, rh_load_reason r) { return rh_spawn_many(w, 4000, NULL, (Gold)); }
    RH_ON_LOAD(start);
);
static const char thief[] = SOURCE(
    RH_PLUGIN("thief", "1.0.0");
    RH_COMPONENT(Gold, "bank:gold", (int, n));
    static void steal(rh_batch *b)
    {
        for (uint32_t i = 0; i < b->count; i++)
            rh_write(b, Gold)[i].n++;
    }
    RH_SYSTEM(steal, RH_PHASE_TICK, RH_WRITE(Gold));
);
// clang-format on

Test(mishaps, a_forbidden_column_is_copied_once_however_often_it_is_asked_for)
{
    TestHost *host = test_host((rh_host_options){.budget_ms = RH_HOST_NONE});
    test_load(host, story_plugin("bank", bank), story_plugin("thief", thief));
    const char *hash = test_hash(host);
    test_run(host, "tick");
    cr_assert_str_eq(test_hash(host), hash);
    cr_assert_lt(host->console->schedule->scratch.held, 1 << 20);
    test_host_destroy(host);
}

// clang-format off
static const char constant[] = SOURCE(
    RH_PLUGIN("constant", "1.0.0");
    RH_EVENT(Ping, "constant:ping", (int, n));
    static bool change(rh_world *w, rh_entity e, Ping *p) { return ++p->n; }
    RH_ON_EVENT(change, Ping);
    static const Ping ping = {1};
    static bool go(rh_world *w) { return rh_emit(w, 0, Ping, (Ping *)&ping); }
    RH_COMMAND(go, "go", "");
);
// clang-format on

Test(mishaps, a_payload_in_read_only_memory_costs_only_the_handler_that_writes_it)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("constant", constant));
    test_run(host, "constant:go");
    assert_contains(test_take_log(host), "bad pointer");
    test_host_destroy(host);
}

// clang-format off
static const char jumper[] = "#include <setjmp.h>\n" SOURCE(
    RH_PLUGIN("jumper", "1.0.0");
    RH_COMPONENT(A, "jumper:a", (int, n));
    RH_TAG(Seen, "jumper:seen");
    RH_QUERY(all, RH_READ(A));
    static jmp_buf out;
    static bool mark(rh_batch *b, void *user)
    {
        rh_add(b->world, b->entities[1], Seen);
        longjmp(out, 1);
    }
    static bool start(rh_world *w, rh_load_reason reason)
    {
        rh_set(w, rh_named(w, "first"), A, {1});
        rh_set(w, rh_named(w, "second"), A, {2});
        if (!setjmp(out))
            rh_each(w, all, mark, NULL);
        return true;
    }
    RH_ON_LOAD(start);
    static void next(rh_world *w, rh_load_reason reason) { rh_destroy(w, rh_find(w, "second")); }
    RH_ON_WORLD(next);
);
// clang-format on

// A C++ exception that is caught outside the visit does the same.
Test(mishaps, a_jump_out_of_a_visit_in_a_load_hook_leaves_nothing_queued)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("jumper", jumper));
    assert_result(host, "get first jumper:a", "{'n': 1}");
    assert_result(host, "count jumper:a", "1");
    assert_result(host, "count jumper:seen", "0");
    test_host_destroy(host);
}

// clang-format off
static const char tuned[] = SOURCE(
    RH_PLUGIN("tuned", "1.0.0");
    RH_STRUCT(Tuning, (int, FIELD));
    RH_DATA(tuning, Tuning, "tuning.json");
    static void use(rh_batch *b) { SAY(b->world, "%d", 60 / rh_data(b->world, tuning)->FIELD); }
    RH_SYSTEM(use, RH_PHASE_TICK);
);
// clang-format on

Test(mishaps, a_rollback_survives_a_data_file_that_only_the_rejected_build_can_read)
{
    TestHost *host = test_host((rh_host_options){0});
    write_file("tuning.json", "{\"speed\": 2}");
    test_load(host, story_plugin("old", tuned, "-DFIELD=speed"));
    write_file("tuning.json", "{\"pace\": 0}");
    test_load(host, story_plugin("new", tuned, "-DFIELD=pace"));
    test_run(host, "tick 2");
    const char *log = test_take_log(host);
    assert_contains(log, "the last good values stay");
    cr_assert_str_eq(said_in(log), "30");
    test_host_destroy(host);
}

// clang-format off
static const char alarm_clock[] = SOURCE(
    RH_PLUGIN("clock", "1.0.0");
    static void ring(rh_world *w, rh_entity e) { assert(SOUND); SAY(w, "rang"); }
    RH_TIMER(ring);
    static bool start(rh_world *w, rh_load_reason reason)
    {
        return reason != RH_LOAD_FIRST || rh_start_timer(w, ring, 0, 2, 0);
    }
    RH_ON_LOAD(start);
);
// clang-format on

Test(mishaps, a_timer_whose_run_is_undone_runs_again_in_the_build_that_returns)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("good", alarm_clock, "-DSOUND=1"));
    test_load(host, story_plugin("bad", alarm_clock, "-DSOUND=0"));
    test_run(host, "tick 5");
    const char *log = test_take_log(host);
    assert_contains(log, "rolled back");
    cr_assert_str_eq(said_in(log), "rang");
    test_host_destroy(host);
}

// clang-format off
static const char slime[] = SOURCE(
    RH_PLUGIN("slime", "1.0.0");
    RH_TAG(Slime, "slime:slime");
    static void split(rh_batch *b, rh_cause cause)
    {
        static int splits;
        if (++splits < 500000)
            rh_spawn_many(b->world, 11, NULL, (Slime));
    }
    RH_ON_ENTER(split, RH_READ(Slime));
);
// clang-format on

// Without its own bound, this one would fill the memory long before the last round.
Test(mishaps, observers_that_multiply_are_stopped_early)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("slime", slime));
    test_run(host, "spawn {\"slime:slime\": {}}");
    assert_contains(test_take_log(host), "runaway observers");
    assert_result(host, "count slime:slime", "1948717");
    test_host_destroy(host);
}

// clang-format off
static const char quitter[] = "#include <sys/wait.h>\n" SOURCE(
    RH_PLUGIN("quitter", "1.0.0");
    RH_STRUCT(Choice, (int, n));
    static bool leave(rh_world *w, const Choice *choice)
    {
        void (*ways[])(int) = {exit, quick_exit, _exit, _Exit};
        int status = 0;
        if (fork() == 0)
            ways[choice->n](7);
        wait(&status);
        SAY(w, "child %d", WEXITSTATUS(status));
        ways[choice->n](3);
        return true;
    }
    RH_COMMAND(leave, "leave", "", Choice);
);
// clang-format on

Test(mishaps, each_way_to_exit_is_contained_and_still_ends_a_forked_child)
{
    TestHost *host = test_host((rh_host_options){.budget_ms = RH_HOST_NONE});
    const char *plugin = story_plugin("quitter", quitter);
    for (int way = 0; way < 4; way++) {
        test_load(host, plugin);
        test_fail(host, "fault", "quitter:leave %d", way);
        const char *log = test_take_log(host);
        assert_contains(log, "called exit(3)");
        cr_assert_str_eq(said_in(log), "child 7");
    }
    test_host_destroy(host);
}

// clang-format off
static const char poster[] = SOURCE(
    RH_PLUGIN("poster", "1.0.0");
    RH_TAG(Row, "poster:row");
    static void hear(rh_world *w, const int *row) { SAY(w, "%d", *row); }
    RH_TASK(hear, int);
    static void tell(rh_batch *b)
    {
        int row = (int)b->entities[0];
        if (row == 0)
            usleep(50000);
        if (rh_tick(b->world) == 1)
            rh_post(b->world, hear, &row);
    }
    RH_SYSTEM(tell, RH_PHASE_TICK, RH_READ(Row), RH_PARALLEL);
    static bool start(rh_world *w, rh_load_reason r) { return rh_spawn_many(w, 1500, NULL, (Row)); }
    RH_ON_LOAD(start);
);
// clang-format on

Test(mishaps, tasks_from_a_parallel_system_run_in_the_order_of_its_rows)
{
    TestHost *host = test_host((rh_host_options){.threads = 3, .budget_ms = RH_HOST_NONE});
    test_load(host, story_plugin("poster", poster));
    test_run(host, "tick 2");
    assert_heard(host, "0; 512; 1024");
    test_host_destroy(host);
}
