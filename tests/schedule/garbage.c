// Worlds, string tags and undone spawns that have passed leave nothing behind.
#include "ecs/collect.h"
#include "support/search.h"
#include "support/story.h"

TestSuite(garbage, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char server[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(Score, "p:score", (int, n, 7));
    RH_STRUCT(Count, (int, n));
    RH_EVENT(Goal, "p:goal", (int, n));
    static rh_world *first, *middle;
    static int serial;
    static char name[32];
    static const char *next_name(void) { snprintf(name, sizeof name, "n%d", serial++); return name; }

    static void play(rh_batch *b) { rh_write(b, Score)[0].n++; }
    RH_SYSTEM(play, RH_PHASE_TICK, RH_WRITE(Score));
    static void whistle(rh_world *w, rh_entity e) { SAY(w, "whistle in %s", rh_world_name(w)); }
    RH_TIMER(whistle);
    static void note(rh_world *w, const Count *count) { SAY(w, "a task ran"); }
    RH_TASK(note, Count);

    static void check_stale(rh_world *w, rh_world *stale) {
        CHECK(w, !rh_find(stale, "ball") && !rh_world_destroy(stale));
        CHECK(w, rh_singleton(stale, Score)->n == 7 && rh_world_at(stale, 0) == w);
    }
    static bool matches(rh_world *w, const Count *count) {
        for (int i = 0; i < count->n; i++) {
            rh_world *match = rh_world_named(w, next_name());
            rh_set(match, rh_named(match, "ball"), Score, {1});
            rh_start_timer(match, whistle, 0, 1, 1);
            if (first)
                check_stale(w, first);
            if (middle)
                check_stale(w, middle);
            CHECK(w, rh_world_destroy(match));
            first = first ? first : match;
            middle = serial == 20000 ? match : middle;
        }
        return true;
    }
    RH_COMMAND(matches, "matches", "", Count);
    static bool misuse(rh_world *w) {
        CHECK(w, !*rh_world_name(middle) && rh_post(middle, note, &(Count){1}));
        CHECK(w, !rh_spawn(middle) && rh_last_error(w) == RH_ERROR_NOT_FOUND);
        CHECK(w, !rh_move(w, rh_spawn(w), middle) && !rh_start_timer(middle, whistle, 0, 1, 0));
        return rh_emit(middle, 0, Goal, &(Goal){1});
    }
    RH_COMMAND(misuse, "misuse", "");
    static bool again(rh_world *w) { return rh_world_named(w, "n0") == first && rh_spawn(first); }
    RH_COMMAND(again, "again", "");
    static bool lobby(rh_world *w) { return rh_world_named(w, "lobby"); }
    RH_COMMAND(lobby, "lobby", "");
    static bool arm(rh_world *w) { return rh_start_timer(w, whistle, 0, 2, 0); }
    RH_COMMAND(arm, "arm", "");

    static const char *kept_key;
    RH_QUERY(wanted, RH_TAGGED("wanted"));
    static bool tags(rh_world *w, const Count *count) {
        rh_entity e = rh_named(w, "carrier");
        for (int i = 0; i < count->n; i++) {
            rh_set_tag(w, e, next_name(), true);
            if (!kept_key)
                rh_components(w, e, &kept_key, 1);
            rh_set_tag(w, e, name, false);
        }
        SAY(w, "%s %d", kept_key, (int)rh_count(w, wanted));
        return true;
    }
    RH_COMMAND(tags, "tags", "", Count);

    static rh_entity undone;
    static bool runaway(rh_world *w) {
        for (int i = 0; i < 50000; i++)
            undone = rh_spawn_with(w, (Score));
        abort();
    }
    RH_COMMAND(runaway, "runaway", "");
);
// clang-format on

static TestHost *start(void)
{
    TestHost *host = test_host((rh_host_options){.budget_ms = RH_HOST_NONE});
    test_load(host, story_plugin("server", server));
    return host;
}

Test(garbage, more_matches_than_the_limit_of_worlds_leave_nothing_and_old_pointers_are_harmless)
{
    TestHost *host = start();
    const Ecs *ecs = host->console->ecs;
    test_run(host, "p:lobby");
    test_run(host, "in lobby spawn ball {\"p:score\": {}}");
    for (int round = 0; round < 70; round++) {
        test_run(host, "p:matches 1000");
        test_run(host, "tick");
    }
    test_run(host, "in lobby p:arm");
    test_run(host, "p:matches 1000");
    test_run(host, "tick 2");
    assert_heard(host, "whistle in lobby");
    assert_result(host, "in lobby get ball p:score", "{'n': 79}");
    cr_assert_leq(ecs->worlds_by_name.count, 3 + KEPT_DESTROYED_WORLDS);
    cr_assert(ecs->worlds.count < 2000 && ecs->tables.count < 4000);
    const ContextStore *store = &host->console->schedule->wiring.modules[0]->context_store;
    // qemu refuses an mremap from a size of zero.
    cr_assert(is_emulated() || (store->chunks.count <= 3 && store->aliases.count > 3));

    // A load binds the stale contexts anew.
    test_load(host, story_plugin("other", SOURCE(RH_PLUGIN("other", "1.0.0");)));
    test_run(host, "p:misuse");
    test_run(host, "tick");
    const char *log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "");
    assert_contains(log, "the world has been destroyed");
    test_host_destroy(host);
}

Test(garbage, a_pointer_to_a_recent_world_works_again_when_it_is_made_again)
{
    TestHost *host = start();
    test_run(host, "p:matches %d", KEPT_DESTROYED_WORLDS);
    test_run(host, "tick 200");
    test_run(host, "p:again");
    assert_heard(host, "");
    test_host_destroy(host);
}

Test(garbage, passing_tags_are_freed_and_those_in_use_stay)
{
    TestHost *host = start();
    const Ecs *ecs = host->console->ecs;
    test_run(host, "spawn keeper {\"tag:kept\": {}}");
    for (int round = 0; round < 20; round++)
        test_run(host, "p:tags 1000");
    test_take_log(host);
    cr_assert(ecs->components_by_key.count < 16 && ecs->tables.count < 16);
    cr_assert_lt(ecs->main->root->link_mask, 16);
    test_run(host, "spawn {\"tag:wanted\": {}, \"tag:n5\": {}}");
    test_run(host, "p:tags 1000");
    assert_heard(host, "tag:n0 1");
    assert_result(host, "count tag:kept", "1");
    assert_result(host, "count tag:n5", "1");
    assert_result(host, "count tag:n6", "0");
    test_host_destroy(host);
}

Test(garbage, an_undone_runaway_loop_leaves_no_slots)
{
    TestHost *host = start();
    test_run(host, "spawn hero {}");
    test_fail(host, "fault", "p:runaway");
    cr_assert_eq(host->console->ecs->index.count, 1);
    cr_assert_lt(host->console->ecs->index.capacity, 5000);
    // The loop was given @1.1.
    assert_result(host, "spawn {}", "'@1.2'");
    test_host_destroy(host);
}
