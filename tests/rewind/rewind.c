// Checkpoints, rewinds and `recover`, through the console of a host in this process.
#include "support/host.h"
#include "support/inject.h"
#include "support/live.h"

#include <poll.h>
#include <rehull/plugin.h>
#include <unistd.h>

TestSuite(rewind, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char bank_source[] = SOURCE(
    RH_PLUGIN("bank", "1.0.0");
    RH_COMPONENT(Purse, "bank:purse", FIELDS);
    RH_COMPONENT(Cache, "bank:cache", (int, calls));
    RH_TRANSIENT(Cache);
    static int calls;
    static void earn(rh_batch *batch)
    {
        Purse *purses = rh_write(batch, Purse);
        for (uint32_t i = 0; i < batch->count; i++) {
            purses[i].gold++;
            EACH;
        }
        calls++;
    }
    RH_SYSTEM(earn, RH_PHASE_TICK, RH_WRITE(Purse));
    static bool start(rh_world *world, rh_load_reason reason)
    {
        rh_log(world, RH_LOG_INFO, "started for reason %d after %d calls", (int)reason, calls);
        return access("refuse", F_OK) != 0 || reason == RH_LOAD_RESUMED;
    }
    RH_ON_LOAD(start);
    static void stop(rh_world *world)
    {
        rh_log(world, RH_LOG_INFO, "stopped");
    }
    RH_ON_UNLOAD(stop);
);
// clang-format on

static const char *bank(const char *name, const char *fields, const char *each)
{
    return compile_plugin(name,
                          bank_source,
                          "-includeunistd.h",
                          formatted("-DFIELDS=%s", fields),
                          formatted("-DEACH=%s", each));
}

static const char *good_bank(void)
{
    return bank("good", "(int, gold)", "");
}

static TestHost *host_with_bank(rh_host_options options)
{
    TestHost *host = test_host(options);
    test_load(host, good_bank());
    test_run(host, "spawn ann {\"bank:purse\": {\"gold\": 100}, \"bank:cache\": {}}");
    test_run(host, "spawn bob {\"bank:purse\": {\"gold\": 200}}");
    test_run(host, "tick 5");
    test_take_log(host);
    return host;
}

static const char *running_build(TestHost *host)
{
    return json_string_value(
        json_object_get(json_array_get(test_run(host, "plugins"), 0), "build"));
}

static int newest_for(TestHost *host, const char *reason)
{
    json_t *list = test_run(host, "checkpoints");
    for (size_t i = json_array_size(list); i-- > 0;) {
        json_t *checkpoint = json_array_get(list, i);
        if (!strcmp(json_string_value(json_object_get(checkpoint, "reason")), reason))
            return (int)json_integer_value(json_object_get(checkpoint, "id"));
    }
    return 0;
}

Test(rewind, rewind_load_brings_back_the_world_and_the_builds_and_can_be_undone)
{
    TestHost *host = host_with_bank((rh_host_options){0});
    const char *hash = test_hash(host);
    const char *good = running_build(host);
    test_load(host, bank("bad", "(int, gold)", "rh_destroy(batch->world, batch->entities[i])"));
    const char *bad = running_build(host);
    test_run(host, "tick 3");
    assert_result(host, "count", "0");
    cr_assert_eq(unlink("good.so"), 0);
    test_take_log(host);

    assert_result(host, "rewind load", "{'tick': 5}");
    cr_assert_str_eq(test_hash(host), hash);
    cr_assert_str_eq(running_build(host), good);
    const char *log = test_take_log(host);
    assert_contains(
        log,
        formatted("stopped\ninfo: bank: started for reason %d after 0 calls", RH_LOAD_RESTORED));
    assert_contains(log, "rewound from tick 8 to tick 5");
    assert_result(host, "count bank:cache", "0");
    json_t *history = test_run(host, "history");
    assert_json(json_array_get(history, json_array_size(history) - 1),
                "{'kind': 'rewind', 'tick': 5}");
    test_run(host, "tick 2");
    assert_result(host, "get ann bank:purse", "{'gold': 107}");

    assert_result(host, "rewind undo", "{'tick': 8}");
    assert_result(host, "count", "0");
    cr_assert_str_eq(running_build(host), bad);
    assert_result(host, "rewind undo", "{'tick': 7}");
    assert_result(host, "get ann bank:purse", "{'gold': 107}");
    test_host_destroy(host);
}

Test(rewind, the_log_and_the_history_lead_back_when_the_fix_was_loaded_first)
{
    TestHost *host = host_with_bank((rh_host_options){0});
    const char *hash = test_hash(host);
    const char *good = running_build(host);
    test_load(host, bank("bad", "(int, gold)", "rh_destroy(batch->world, batch->entities[i])"));
    test_run(host, "tick 3");
    test_load(host, "good.so");
    test_run(host, "rewind load");
    assert_result(host, "count", "0");
    assert_contains(test_take_log(host), "`history` names the checkpoint before each");

    static const char lead[] = "the world before it was checkpoint ";
    const char *bad_load = strstr(test_text(host, "history"), "2. reload at tick 5");
    cr_assert(bad_load && strstr(bad_load, lead));
    test_run(host, "rewind undo");
    test_run(host,
             "rewind checkpoint %ld",
             strtol(strstr(bad_load, lead) + strlen(lead), NULL, 10));
    cr_assert_str_eq(test_hash(host), hash);
    cr_assert_str_eq(running_build(host), good);
    test_host_destroy(host);
}

Test(rewind, a_checkpoint_opens_under_the_present_builds_and_layouts)
{
    TestHost *host = host_with_bank((rh_host_options){.on_layout_change = RH_LAYOUT_MIGRATE});
    const char *good = running_build(host);
    assert_result(host, "checkpoint rich", "{'tick': 5}");
    test_load(host, bank("wide", "(int, silver, 9), (double, gold)", ""));
    const char *wide = running_build(host);
    test_run(host, "destroy ann");
    test_run(host, "pause");
    assert_result(host, "rewind checkpoint rich", "{'tick': 5}");
    assert_result(host, "get ann bank:purse", "{'silver': 9, 'gold': 105}");
    assert_result(host, "status", "{'tick': 5, 'paused': true}");
    cr_assert_str_eq(running_build(host), wide);
    json_t *list = test_run(host, "checkpoints");
    assert_json(json_find(list, "reason", "load"), "{'name': null, 'tick': 0}");
    assert_json(json_find(list, "reason", "manual"), "{'name': 'rich', 'tick': 5}");
    assert_json(json_find(list, "reason", "rewind"), "{'tick': 5}");
    test_run(host, "rollback bank");
    cr_assert_str_eq(running_build(host), good);
    test_host_destroy(host);
}

Test(rewind, mistakes_are_explained)
{
    TestHost *host = test_host((rh_host_options){0});
    assert_contains(test_fail(host, "not_found", "rewind load"), "before the latest load");
    assert_contains(test_fail(host, "not_found", "rewind undo"), "before a rewind");
    test_run(host, "checkpoint before-boss");
    assert_contains(test_fail(host, "not_found", "rewind 60m"), "that old");
    assert_result(host, "rewind 0s", "{'tick': 0}");
    assert_contains(test_fail(host, "not_found", "rewind checkpoint before-bos"), "before-boss");
    assert_contains(test_fail(host, "not_found", "rewind checkpoint 99"), "'99'");
    const char *const wrong[] = {"10", "s", "-1s", "1.2.3s", "load now", "checkpoint"};
    for (size_t i = 0; i < LENGTH(wrong); i++)
        assert_contains(test_fail(host, "usage", "rewind %s", wrong[i]), "rewind 10s");
    test_fail(host, "bad_value", "checkpoint 12");
    test_fail(host, "limit", "checkpoint x%063d", 1);
    test_fail(host, "not_found", "recover bank:purse 1");
    test_run(host, "forget before-boss");
    test_fail(host, "not_found", "rewind checkpoint before-boss");
    test_host_destroy(host);
}

Test(rewind, one_that_a_load_hook_refuses_leaves_the_world_running)
{
    TestHost *host = host_with_bank((rh_host_options){0});
    test_run(host, "checkpoint early");
    test_run(host, "tick 5");
    const char *hash = test_hash(host);
    write_file("refuse", "");
    assert_contains(test_fail(host, "load_failed", "rewind checkpoint early"), "returned false");
    assert_contains(test_take_log(host), formatted("started for reason %d", RH_LOAD_RESUMED));
    cr_assert_str_eq(test_hash(host), hash);
    test_run(host, "tick");
    assert_result(host, "get ann bank:purse", "{'gold': 111}");
    test_host_destroy(host);
}

Test(rewind, the_failure_of_any_call_leaves_one_world_or_the_other)
{
    TestHost *host = host_with_bank((rh_host_options){0});
    const char *past = test_hash(host);
    test_load(host, bank("next", "(int, gold)", "purses[i].gold++"));
    test_run(host, "tick 5");
    const char *present = test_hash(host);
    test_run(host, "checkpoint");
    uint64_t failures = 0;
    for (uint64_t n = 1, injected = true; injected; n++) {
        inject_failure(INJECT_ALL, n);
        const char *answer = rh_host_command(host->host, "rewind load");
        injected = inject_stop();
        answer = formatted("%s", answer);
        bool done = has_prefix(answer, "{\"ok\": true");
        bool is_unanswered = strcmp(answer, NO_MEMORY_ANSWER) == 0;
        const char *hash = test_hash(host);
        cr_assert(is_unanswered || !strcmp(hash, done ? past : present), "%d: %s", (int)n, answer);
        cr_assert(done || injected);
        failures += !done;
        if (strcmp(hash, present) != 0)
            test_run(host, "rewind undo");
        cr_assert_str_eq(test_hash(host), present);
        assert_result(host, "plugins", "[{'state': 'running'}]");
    }
    cr_assert_gt(failures, 50);
    test_run(host, "tick");
    assert_result(host, "get ann bank:purse", "{'gold': 117}");
    test_host_destroy(host);
}

Test(rewind, recover_cures_a_drop_that_was_noticed_three_edits_later)
{
    TestHost *host = host_with_bank((rh_host_options){0});
    test_load(host, bank("wide", "(int, silver, 9), (double, gold)", ""));
    int before = newest_for(host, "load");
    const char *cure = formatted("recover bank:purse %d", before);
    assert_contains(test_take_log(host), formatted("`rehull ctl %s`", cure));
    for (int i = 0; i < 3; i++)
        test_load(host, "./wide.so");
    test_run(host, "destroy bob");
    test_run(host, "spawn cat {\"bank:purse\": {\"gold\": 7}}");
    assert_result(host, cure, "{'values': 1}");
    assert_result(host, "get ann bank:purse", "{'silver': 9, 'gold': 105}");
    assert_result(host, "get cat bank:purse", "{'gold': 7}");
    assert_contains(test_fail(host, "not_found", "recover bank:cache %d", before), "transient");
    test_host_destroy(host);
}

Test(rewind, recover_never_guesses_across_a_layout_version)
{
    TestHost *host = host_with_bank((rh_host_options){0});
    const char *declared =
        SOURCE(RH_PLUGIN("bank", "2.0.0"); RH_COMPONENT(Purse, "bank:purse", (int, gold));
               RH_LAYOUT_VERSION(Purse, 2););
    test_load(host, compile_plugin("cents", declared));
    const char *cure = formatted("recover bank:purse %d", newest_for(host, "load"));
    assert_contains(test_fail(host, "refused", "%s", cure), "RH_CONVERT");
    const char *conversion = "static bool to_cents(const rh_old *old, Purse *p)"
                             "{ p->gold *= 100; return true; } RH_CONVERT(to_cents, Purse);";
    test_load(host, compile_plugin("converts", formatted("%s%s", declared, conversion)));
    assert_result(host, cure, "{'values': 2}");
    assert_result(host, "get bob bank:purse", "{'gold': 20500}");
    test_host_destroy(host);
}

static int await_checkpoint(TestHost *host)
{
    for (int before = newest_for(host, "periodic"); newest_for(host, "periodic") == before;) {
        cr_assert_eq(poll(&(struct pollfd){rh_host_descriptor(host->host), POLLIN, 0}, 1, 60000),
                     1);
        cr_assert(rh_host_poll(host->host));
    }
    return newest_for(host, "periodic");
}

Test(rewind, periodic_checkpoints_see_systems_and_commands_paused_or_not)
{
    TestHost *host = host_with_bank((rh_host_options){0});
    test_run(host, "checkpoint");
    test_run(host, "tick");
    const char *ticked = test_hash(host);
    int after_tick = await_checkpoint(host);
    test_run(host, "pause");
    test_run(host, "set bob bank:purse {\"gold\": 1}");
    const char *edited = test_hash(host);
    int after_edit = await_checkpoint(host);
    assert_result(host,
                  "stats",
                  formatted("{'checkpoints': {'count': %d, 'budget': 268435456}}", after_edit));
    test_run(host, "rewind checkpoint %d", after_tick);
    cr_assert_str_eq(test_hash(host), ticked);
    test_run(host, "rewind checkpoint %d", after_edit);
    cr_assert_str_eq(test_hash(host), edited);
    test_host_destroy(host);
}

static const char *hash_in(const char *save)
{
    json_t *summary = json_loads(run_rehull("inspect", "--json", save).out, 0, NULL);
    const char *hash = formatted("%s", json_string_value(json_object_get(summary, "hash")));
    json_decref(summary);
    return hash;
}

Test(rewind, the_world_before_a_load_is_kept_beside_the_save)
{
    TestHost *host = host_with_bank((rh_host_options){.save_file = "w"});
    test_run(host, "save");
    cr_assert_neq(access("w.before-1", F_OK), 0);
    const char *hashes[7];
    for (size_t i = 0; i < LENGTH(hashes); i++) {
        test_run(host, "tick");
        hashes[i] = test_hash(host);
        test_load(host, "./good.so");
        test_run(host, "tick");
        test_run(host, "save");
        test_run(host, "save");
    }
    cr_assert_str_eq(hash_in("w.before-1"), hashes[6]);
    cr_assert_str_eq(hash_in("w.before-5"), hashes[2]);
    cr_assert_neq(access("w.before-6", F_OK), 0);

    const char *whole = test_hash(host);
    test_load(host, bank("wide", "(double, gold)", ""));
    test_host_destroy(host);
    assert_contains(test_take_log(host), "w.kept-1");
    cr_assert_str_eq(hash_in("w.kept-1"), whole);
}

RH_PLUGIN("program", "1.0.0");
RH_COMPONENT(Score, "program:score", (int, points));

static void score_a_point(rh_world *world, rh_entity entity)
{
    rh_get_mut(world, entity, Score)->points++;
}
RH_TIMER(score_a_point);

Test(rewind, an_attached_programs_worlds_stay_good)
{
    TestHost *host = test_host((rh_host_options){0});
    rh_world *world = rh_host_attach(host->host, &rh_plugin);
    rh_world *arena = rh_world_named(world, "arena");
    rh_entity player = rh_spawn(arena);
    cr_assert(rh_set(arena, player, Score, {10}) &&
              rh_start_timer(arena, score_a_point, player, 2, 0));
    test_run(host, "checkpoint early");
    rh_world *later = rh_world_named(world, "later");
    cr_assert(rh_destroy(arena, player));
    for (int round = 0; round < 2; round++) {
        test_run(host, "rewind checkpoint early");
        test_run(host, "tick 2");
        cr_assert_eq(rh_get(arena, player, Score)->points, 11);
        cr_assert_eq(rh_world_find(world, "arena"), arena);
        cr_assert(!rh_spawn(later) && rh_spawn(world));
    }
    test_host_destroy(host);
}

Test(rewind, the_garbage_of_a_world_that_is_often_rewound_is_collected)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, bank("bank", "(int, gold), (rh_text, note)", ""));
    test_run(host, "spawn saver");
    for (int round = 0; round < 12; round++) {
        // Too little for a collection by itself.
        test_run(host, "set saver bank:purse {\"note\": \"%0*d\"}", 700000, round);
        test_run(host, "tick");
        test_run(host, "checkpoint here");
        test_run(host, "rewind checkpoint here");
    }
    cr_assert_lt(host->console->ecs->heap.page_bytes, 4 << 20);
    test_host_destroy(host);
}
