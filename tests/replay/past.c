// `rewind tick`, `blame` and `loop`, in a host that goes on living.
#include "replay/arena.h"
#include "support/search.h"

#include <poll.h>

TestSuite(past, .init = scratch_enter, .fini = scratch_leave, .timeout = 400);

static void assert_rewinds_to(TestHost *host, int tick, const char *hash)
{
    assert_json(test_run(host, "rewind tick %d", tick), formatted("{'tick': %d}", tick));
    cr_assert_str_eq(test_hash(host), hash, "tick %d", tick);
}

static void change_rules(TestHost *host, int damage)
{
    test_take_log(host);
    write_file("rules.json", formatted("{\"damage\": %d}", damage));
    while (!strstr(text_string(&host->log), "rules.json again")) {
        cr_assert_eq(poll(&(struct pollfd){rh_host_descriptor(host->host), POLLIN, 0}, 1, 60000),
                     1);
        rh_host_poll(host->host);
    }
}

Test(past, any_tick_comes_back_exactly_through_loads_and_data_files_in_any_order)
{
    TestHost *host = arena_host(plain_arena());
    const char *hashes[121] = {test_hash(host)};
    arena_play(host, 1, 40, hashes);
    change_rules(host, 20);
    arena_play(host, 2, 40, hashes);
    test_load(host, arena("strong", "-DPOISON=3"));
    arena_play(host, 3, 40, hashes);
    const int ticks[] = {120, 119, 81, 80, 41, 95, 1, 0, 60, 60, 40};
    for (size_t i = 0; i < LENGTH(ticks); i++)
        assert_rewinds_to(host, ticks[i], hashes[ticks[i]]);
    assert_contains(test_fail(host, "not_found", "rewind tick 121"),
                    "does not cover tick 121; it covers");
    test_host_destroy(host);
}

Test(past, a_rewind_across_a_changed_layout_says_what_it_lost)
{
    TestHost *host = arena_host(plain_arena());
    test_run(host, "tick 5");
    test_run(host, "checkpoint old");
    cr_assert_eq(json_array_size(json_object_get(test_run(host, "rewind tick 4"), "lost")), 0);
    test_load(host, arena("wide", "-DFIELDS=(int, armour), (double, points)"));
    assert_result(host,
                  "rewind tick 3",
                  "{'tick': 3, 'lost': [{'key': 'arena:health', 'verdict': 'drop', 'values': 2}]}");
    assert_contains(test_text(host, "rewind checkpoint old"), "2 of its values lost data");
    test_host_destroy(host);
}

Test(past, the_ticks_that_the_log_covers_are_listed_in_order_and_once)
{
    TestHost *host = arena_host(plain_arena());
    test_run(host, "tick 20");
    for (int i = 0; i < 2; i++) {
        test_run(host, "rewind tick 10");
        test_run(host, "tick 15");
    }
    test_run(host, "rewind tick 5");
    test_run(host, "tick 2");
    cr_assert_str_eq(strstr(test_fail(host, "not_found", "rewind tick 99"), "it covers"),
                     "it covers ticks 0 to 20, and 10 to 25");
    test_host_destroy(host);
}

Test(past, a_tick_that_was_played_twice_is_the_one_in_this_worlds_past)
{
    TestHost *host = arena_host(plain_arena());
    const char *first[61];
    const char *second[61];
    arena_play(host, 1, 60, first);
    test_run(host, "checkpoint end");
    assert_rewinds_to(host, 20, first[20]);
    arena_play(host, 2, 30, second);
    cr_assert_str_neq(first[40], second[40]);
    assert_rewinds_to(host, 40, second[40]);
    test_run(host, "rewind checkpoint end");
    assert_rewinds_to(host, 40, first[40]);
    test_host_destroy(host);
}

Test(past, a_scene_a_rollback_and_a_hang_leave_both_sides_within_reach)
{
    skip_under_thread_sanitizer("it holds back the budget's signal from a loop that calls nothing");
    TestHost *host =
        test_host((rh_host_options){.trial_program = REHULL_PROGRAM, .budget_ms = 300});
    test_load(host, plain_arena());
    const char *hashes[51];
    write_file("s.json", "[{\"name\": \"troll\", \"arena:health\": {}, \"arena:poisoned\": {}}]");
    test_run(host, "spawn hero {\"arena:health\": {}, \"arena:poisoned\": {}}");
    arena_play(host, 1, 10, hashes);
    test_run(host, "scene s.json");
    arena_play(host, 2, 10, hashes);
    test_load(host,
              arena("crashes", "-DPOISON=(rh_tick(batch->world) == 25 ? *(volatile int *)8 : 2)"));
    arena_play(host, 3, 10, hashes);
    assert_contains(test_take_log(host), "rolled back");
    test_load(host, arena("hangs", "-DPOISON=({ while (rh_tick(batch->world) == 35); 2; })"));
    arena_play(host, 4, 20, hashes);
    const int ticks[] = {45, 36, 34, 26, 25, 24, 11, 10, 5};
    for (size_t i = 0; i < LENGTH(ticks); i++)
        assert_rewinds_to(host, ticks[i], hashes[ticks[i]]);
    test_host_destroy(host);
}

Test(past, a_replay_that_diverges_is_not_passed_off_as_the_past)
{
    TestHost *host = arena_host(
        arena("clock",
              "-DPOISON=({ struct timespec t; timespec_get(&t, TIME_UTC); t.tv_nsec % 99991; })"));
    test_run(host, "set hero arena:poisoned {}");
    test_run(host, "tick 20");
    const char *hash = test_hash(host);
    assert_contains(test_fail(host, "diverged", "rewind tick 10"), "the world goes on as it was");
    assert_contains(test_fail(host, "diverged", "blame hero"), "--determinism");
    cr_assert_str_eq(test_hash(host), hash);
    test_host_destroy(host);
}

Test(past, blame_names_each_writer_of_an_entity_that_is_dead)
{
    TestHost *host = arena_host(plain_arena());
    test_run(host, "tick 2");
    const char *imp =
        json_string_value(test_run(host, "spawn imp {\"arena:health\": {\"points\": 12}}"));
    test_run(host, "tick");
    test_run(host, "set imp arena:poisoned {}");
    test_run(host, "tick");
    test_run(host, "arena:cure imp");
    test_run(host, "arena:strike imp");
    test_run(host, "tick 2");
    test_run(host, "arena:strike imp");
    test_run(host, "tick 3");
    const char *hash = test_hash(host);
    const char *health =
        "[{'tick': 2, 'by': 'console', 'before': null, 'after': {'points': 12}, 'event': "
        "'spawned'},"
        " {'tick': 4, 'by': 'arena:poison', 'before': {'points': 12}, 'after': {'points': 11}},"
        " {'tick': 5, 'by': 'arena:wound', 'key': 'arena:health', 'after': {'points': 1}},"
        " {'tick': 7, 'by': 'arena:wound', 'after': null, 'event': 'destroyed'}]";
    assert_result(host, "blame imp arena:health", health);
    assert_json(test_run(host, "blame %s arena:health", imp), health);
    assert_result(host,
                  "blame imp arena:poisoned",
                  "[{'tick': 3, 'by': 'console', 'after': {}}, {'tick': 5, 'by': 'arena:cure_now', "
                  "'after': null}]");
    cr_assert_eq(json_array_size(test_run(host, "blame imp")), 6);
    assert_contains(test_text(host, "blame imp"), "arena:poison ");
    assert_contains(test_fail(host, "no_entity", "blame nobody"), "has lived since tick 0");
    assert_contains(test_fail(host, "not_found", "blame imp arena:helth"), "arena:health");
    cr_assert_str_eq(test_hash(host), hash);
    assert_result(host, "status", "{'tick': 9}");
    test_host_destroy(host);
}

Test(past, blame_shows_people_only_the_fields_that_changed)
{
    TestHost *host = arena_host(plain_arena());
    test_run(host, "set hero arena:score {\"luck\": 7}");
    assert_result(host,
                  "blame hero arena:score",
                  "[{'before': null}, {'after': {'points': 0, 'luck': 7}}]");
    const char *table = test_text(host, "blame hero arena:score");
    assert_contains(table, "{\"points\": 0, \"luck\": 0}\n");
    assert_contains(table, "{\"luck\": 0}  {\"luck\": 7}");
    test_host_destroy(host);
}

Test(past, a_loop_shows_each_edit_on_the_same_inputs_through_a_changed_layout)
{
    TestHost *host = arena_host(plain_arena());
    test_run(host, "tick 10");
    test_run(host, "set hero arena:poisoned {}");
    test_run(host, "tick 2");
    test_run(host, "arena:strike hero");
    test_run(host, "tick 3");
    const char *hash = test_hash(host);
    test_run(host, "tick 5");
    assert_result(host, "loop 10 15", "{'from': 10, 'to': 15}");
    assert_result(host, "status", "{'tick': 10, 'loop': {'from': 10, 'to': 15}}");
    for (int lap = 0; lap < 3; lap++) {
        assert_result(host, "tick 5", "{'tick': 15}");
        cr_assert_str_eq(test_hash(host), hash);
    }
    test_load(host, arena("wide", "-DFIELDS=(int, armour, 4), (double, points)", "-DPOISON=2"));
    test_run(host, "tick 5");
    assert_result(host, "get hero arena:health", "{'armour': 4, 'points': 980}");
    test_run(host, "loop off");
    test_run(host, "arena:strike hero");
    assert_result(host, "tick 1", "{'tick': 16}");
    assert_result(host, "get hero arena:health", "{'points': 968}");
    assert_result(host, "rewind undo", "{'tick': 20}");
    test_fail(host, "usage", "loop 15 10");
    test_fail(host, "not_found", "loop 15 100");
    test_host_destroy(host);
}

Test(past, a_host_that_cannot_replay_says_why_and_still_has_its_checkpoints)
{
    TestHost *host = test_host((rh_host_options){0});
    test_run(host, "tick 5");
    test_run(host, "checkpoint");
    test_run(host, "tick 5");
    assert_contains(test_fail(host, "misuse", "rewind tick 7"), "trial_program");
    assert_result(host, "rewind tick 5", "{'tick': 5}");
    test_host_destroy(host);
    host = test_host((rh_host_options){.checkpoint_memory = RH_HOST_NONE});
    assert_contains(test_fail(host, "not_found", "record r"), "checkpoints off");
    test_host_destroy(host);
}

Test(past, a_recover_that_fails_leaves_no_gap)
{
    TestHost *host = arena_host(plain_arena());
    test_run(host, "tick 5");
    test_fail(host, "not_found", "recover arena:health 99");
    test_run(host, "tick 5");
    assert_result(host, "record r", "{'from': 0, 'to': 10}");
    test_run(host, "checkpoint mark");
    test_run(host, "recover arena:health mark");
    test_run(host, "tick 5");
    assert_result(host, "record r", "{'from': 10, 'to': 15}");
    test_fail(host, "taken", "record rules.json");
    assert_contains(read_file("rules.json", NULL), "damage");
    test_host_destroy(host);
}

Test(past, a_load_with_a_broken_prefab_file_is_replayed_with_the_last_good_one)
{
    // clang-format off
    const char *build = compile_plugin("p", SOURCE(
        RH_PLUGIN("p", "1.0.0");
        RH_COMPONENT(Purse, "p:purse", (int, gold));
        RH_PREFABS("p.json");
    ));
    // clang-format on
    TestHost *host = test_host((rh_host_options){.trial_program = REHULL_PROGRAM});
    const char *const texts[] = {"{\"p:man\": {\"p:purse\": {\"gold\": 50}}}",
                                 "{\"p:man\": {\"p:purse\": {\"gold\": 70}}}",
                                 "{ broken"};
    for (size_t i = 0; i < LENGTH(texts); i++) {
        write_file("p.json", texts[i]);
        test_load(host, build);
        test_run(host, "tick 2");
    }
    test_run(host, "instantiate p:man cy");
    test_run(host, "tick 2");
    assert_result(host, "blame cy", "[{'after': {'gold': 70}}]");
    test_host_destroy(host);
}

Test(past, the_log_goes_on_from_a_restart)
{
    Live *host = live_start("--paused", plain_arena());
    live_do(host, "spawn troll {\"arena:health\": {}, \"arena:poisoned\": {}}");
    live_do(host, "tick 30");
    live_do(host, "restart");
    live_do(host, "tick 30");
    live_do(host, "rewind tick 40");
    live_do(host, "expect troll arena:health {\"points\": 960}");
    live_quit(host);
}
