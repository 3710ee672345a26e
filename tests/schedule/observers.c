// Enter, leave and change observers, and worlds.
#include "support/story.h"

TestSuite(observers, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char watcher[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(A, "p:a", (int, n, 1), (char, text[4]));
    RH_TAG(Hidden, "p:hidden");
    static const char *const causes[] = {
        "", "spawned", "added", "removed", "destroyed", "arrived", "departed", "restored", "existing"};
    static void enter(rh_batch *b, rh_cause cause) {
        SAY(b->world, "+%d %s %s", rh_read(b, A)->n, causes[cause], rh_world_name(b->world));
    }
    RH_ON_ENTER(enter, RH_READ(A), RH_NONE(Hidden));
    static void leave(rh_batch *b, rh_cause cause) { SAY(b->world, "-%d %s", rh_read(b, A)->n, causes[cause]); }
    RH_ON_LEAVE(leave, RH_READ(A), RH_NONE(Hidden));
    static void change(rh_world *w, rh_entity e, const A *before, const A *after) {
        SAY(w, "%d>%d", before->n, after->n);
    }
    RH_ON_CHANGE(change, A);

    RH_QUERY(all, RH_WRITE(A));
    RH_STRUCT(Number, (int, n));
    static bool bump(rh_batch *b, void *by) {
        for (uint32_t i = 0; i < b->count; i++)
            rh_write(b, A)[i].n += *(const int *)by;
        return true;
    }
    static bool mixed(rh_world *w, const Number *by) {
        rh_get_mut(w, rh_find(w, "e"), A)->n += 10;
        rh_each(w, all, bump, (void *)&by->n);
        A *a = rh_get_mut(w, rh_find(w, "e"), A);
        a->n -= 10;
        a->text[2]++;
        return true;
    }
    RH_COMMAND(mixed, "mixed", "", Number);
    static bool flicker(rh_world *w) {
        rh_entity e = rh_spawn_with(w, (A, {5}));
        SAY(w, "queued");
        return rh_destroy(w, e);
    }
    RH_COMMAND(flicker, "flicker", "");
    static bool start(rh_world *w, rh_load_reason reason) {
        if (!getenv("AT_LOAD"))
            return true;
        rh_spawn_with(w, (A, {9}));
        rh_get_mut(w, rh_find(w, "e"), A)->n++;
        if (!strcmp(getenv("AT_LOAD"), "replay"))
            rh_replay(w, enter);
        SAY(w, "hook ends");
        return strcmp(getenv("AT_LOAD"), "refuse");
    }
    RH_ON_LOAD(start);
);
// clang-format on

Test(observers, hear_every_cause_with_the_values)
{
    static const char *const story[][2] = {
        {"p:flicker", "queued; +5 spawned main; -5 destroyed"},
        {"spawn e", ""},
        {"set e p:a {\"n\": 2}", "+2 added main"},
        {"set e tag:other {}", ""},
        {"set e p:hidden {}", "-2 added"},
        {"remove e p:hidden", "+2 removed main"},
        {"move e holder", "-2 departed; +2 arrived holder"},
        {"in holder move e main", "-2 departed; +2 arrived main"},
        {"load watcher.so", ""},
        {"set e p:a {\"n\": 2}", ""},
        {"set e p:a {\"n\": 3}", "2>3"},
        {"p:mixed 0", ""},
        {"p:mixed 1", "3>4"},
        {"remove e p:a", "-4 removed"},
        {"set e p:a {}", "+1 added main"},
    };
    TestHost *host = test_host((rh_host_options){.save_file = "world.save"});
    test_load(host, story_plugin("watcher", watcher));
    for (size_t i = 0; i < LENGTH(story); i++) {
        test_run(host, "%s", story[i][0]);
        assert_heard(host, story[i][1]);
    }
    test_host_destroy(host);

    host = test_host((rh_host_options){.save_file = "world.save"});
    test_load(host, "watcher.so");
    assert_heard(host, "+1 restored main");
    test_host_destroy(host);
}

Test(observers, a_loads_notices_wait_for_its_commit)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("watcher", watcher));
    test_run(host, "spawn e {\"p:a\": {}}");
    test_take_log(host);
    setenv("AT_LOAD", "refuse", 1);
    test_fail(host, "load_failed", "load watcher.so");
    test_run(host, "tick");
    cr_assert_str_eq(said_in(test_take_log(host)), "hook ends");
    setenv("AT_LOAD", "accept", 1);
    test_load(host, "watcher.so");
    assert_heard(host, "hook ends; +9 spawned main; 1>2");
    setenv("AT_LOAD", "replay", 1);
    test_load(host, "watcher.so");
    assert_heard(host, "hook ends; +3 existing main; +9 existing main; +9 existing main; 2>3");
    test_host_destroy(host);
}

// clang-format off
static const char restless[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(A, "p:a", (int, n));
    static void grow(rh_world *w, rh_entity e, const A *before, const A *after) { rh_get_mut(w, e, A)->n++; }
    RH_ON_CHANGE(grow, A);
);
// clang-format on

Test(observers, that_feed_themselves_are_stopped_and_reported)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("restless", restless));
    test_run(host, "spawn e {\"p:a\": {}}");
    test_run(host, "set e p:a {\"n\": 1}");
    assert_contains(test_take_log(host), "p:grow: runaway observers");
    test_run(host, "tick");
    assert_result(host, "get e p:a", "{'n': 65}");
    test_host_destroy(host);
}

// clang-format off
static const char traveller[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(Clock, "p:clock", (int, ticks));
    static void greet(rh_world *w, rh_load_reason reason) { SAY(w, "%s %u", rh_world_name(w), reason); }
    RH_ON_WORLD(greet);
    static void age(rh_batch *b) { rh_singleton_mut(b->world, Clock)->ticks++; }
    RH_SYSTEM(age, RH_PHASE_TICK);
    static void ring(rh_world *w, rh_entity e) { SAY(w, "rang"); }
    RH_TIMER(ring);
    static bool leave(rh_world *w) {
        rh_world *nether = rh_world_named(w, "nether");
        rh_entity old = rh_named(w, "ann");
        rh_set(w, old, Clock, {42});
        rh_entity moved = rh_move(w, old, nether);
        CHECK(w, moved != old && !rh_alive(w, old) && !rh_alive(w, moved) && !rh_get(w, moved, Clock));
        CHECK(w, rh_world_of(w, moved) == nether && rh_find(nether, "ann") == moved);
        CHECK(w, rh_get(nether, moved, Clock)->ticks == 42);
        CHECK(w, !rh_move(w, rh_named(w, "ann"), nether) && rh_last_error(w) == RH_ERROR_TAKEN);
        CHECK(w, rh_world_at(w, 0) == w && rh_world_at(w, 2) == nether && !rh_world_at(w, 3));
        return rh_start_timer(nether, ring, 0, 3, 0);
    }
    RH_COMMAND(leave, "leave", "");
    static bool end(rh_world *w) {
        rh_spawn(w);
        CHECK(w, rh_world_destroy(w) && !rh_world_find(w, "nether") && !rh_find(w, "ann"));
        return rh_world_named(w, "nether") == w;
    }
    RH_COMMAND(end, "end", "");
);
// clang-format on

Test(observers, worlds_are_independent_and_each_has_its_hook_run)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("traveller", traveller));
    test_run(host, "tick 5");
    test_run(host, "p:leave");
    test_run(host, "tick 2");
    test_load(host, "traveller.so");
    assert_heard(host, "main 1; nether 1; main 2; nether 2");
    assert_result(host, "get singletons p:clock", "{'ticks': 7}");
    assert_result(host, "in nether get singletons p:clock", "{'ticks': 2}");
    assert_result(host, "in nether get ann p:clock", "{'ticks': 42}");
    assert_result(host, "in holder count p:clock", "0");

    test_run(host, "in nether p:end");
    test_run(host, "tick 5");
    assert_heard(host, "nether 1");
    assert_result(host, "in nether count", "1");
    test_host_destroy(host);
}
