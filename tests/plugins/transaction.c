// A load is all or nothing, and one step can be rolled back.
#include "support/inject.h"
#include "support/story.h"

#include <dirent.h>
#include <malloc.h>

TestSuite(transaction, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char first[] = SOURCE(
    RH_PLUGIN("game", "1.0.0");
    RH_COMPONENT(Kept, "game:kept", (int, n));
    RH_COMPONENT(Dropped, "game:dropped", (int, n));
    RH_COMPONENT(Carried, "game:carried", (int, amount), (double, lost));
    RH_COMPONENT(Forgotten, "game:forgotten", (int, n));
    static void ring(rh_world *w, rh_entity e) { SAY(w, "first rang"); }
    RH_TIMER(ring);
    static bool start(rh_world *w, rh_load_reason reason) {
        SAY(w, "first %u", reason);
        for (int i = 0; reason == RH_LOAD_FIRST && i < 3; i++) {
            rh_entity e = rh_named(w, (const char *[]){"ann", "bo", "cy"}[i]);
            rh_set(w, e, Kept, {i});
            rh_set(w, e, Dropped, {10 + i});
            rh_set(w, e, Carried, {20 + i, 0.5});
            rh_add(w, e, Forgotten);
        }
        return !(reason == RH_LOAD_RESUMED && getenv("NO_RESUME"));
    }
    RH_ON_LOAD(start);
    static void stop(rh_world *w) { SAY(w, "first stops"); }
    RH_ON_UNLOAD(stop);
);

static const char second[] = SOURCE(
    RH_PLUGIN("game", "2.0.0");
    RH_COMPONENT(Kept, "game:kept", (int, n));
    RH_COMPONENT(Dropped, "game:dropped", (int, n), (int, more));
    RH_COMPONENT(Carried, "game:carried", (int, fresh, 5), (int64_t, total));
    RH_MIGRATE(Carried);
    RH_RENAMED(Carried, amount, total);
    RH_COMPONENT(Added, "game:added", (int, n));
    RH_QUERY(all, RH_WRITE(Kept));
    static void ring(rh_world *w, rh_entity e) { SAY(w, "second rang"); }
    RH_TIMER(ring);
    static void enter(rh_batch *b, rh_cause cause) {}
    RH_ON_ENTER(enter, RH_READ(Added));
    static bool scribble(rh_batch *b, void *unused) {
        rh_write(b, Kept)->n += 100;
        return rh_add(b->world, b->entities[0], Added);
    }
    static bool start(rh_world *w, rh_load_reason reason) {
        SAY(w, "second %u: %u %u %u %u", reason, rh_verdict_of(w, Kept), rh_verdict_of(w, Dropped),
            rh_verdict_of(w, Carried), rh_verdict_of(w, Added));
        const char *ending = getenv("ENDING");
        if (!ending)
            return true;
        rh_each(w, all, scribble, NULL);
        rh_set(w, rh_find(w, "bo"), Carried, {1, 2});
        rh_move(w, rh_find(w, "bo"), rh_world_named(w, "nether"));
        rh_destroy(w, rh_find(w, "cy"));
        rh_add(w, rh_named(w, "cy"), Dropped);
        rh_spawn_many(w, 1000, NULL, (Kept), (Carried));
        rh_start_timer(w, ring, 0, 1, 0);
        if (!strcmp(ending, "crash"))
            abort();
        return !strcmp(ending, "well");
    }
    RH_ON_LOAD(start);
);

static const char partner[] = SOURCE(
    RH_PLUGIN("partner", "1.0.0");
    RH_DEPENDS("game", "*");
    RH_COMPONENT(Dropped, "game:dropped", (int, n) MORE);
    RH_QUERY(bound, RH_READ(Dropped));
    static bool start(rh_world *w, rh_load_reason reason) { return !getenv("NO_PARTNER"); }
    RH_ON_LOAD(start);
);
// clang-format on

static TestHost *start_first(rh_host_options options)
{
    TestHost *host = test_host(options);
    story_plugin("second", second);
    test_load(host, story_plugin("first", first));
    assert_heard(host, "first 1");
    return host;
}

static const char *build_partner(const char *name, bool more)
{
    const char *field = more ? "(int, n), (int, more)" : "(int, n)";
    const char *at = strstr(partner, "(int, n) MORE");
    return story_plugin(
        name,
        formatted("%.*s%s%s", (int)(at - partner), partner, field, at + strlen("(int, n) MORE")));
}

// The world, the plugins and the keys with their layouts.
static const char *everything(TestHost *host)
{
    json_t *components = json_deep_copy(test_run(host, "components"));
    size_t index;
    json_t *component;
    json_array_foreach (components, index, component)
        json_object_del(component, "bytes");
    const char *text = formatted("%s %s %s %s",
                                 test_hash(host),
                                 json_line(test_run(host, "plugins")),
                                 json_line(components),
                                 json_line(test_run(host, "worlds")));
    json_decref(components);
    return text;
}

Test(transaction, each_verdict_does_what_it_says_and_the_log_tells_of_it)
{
    TestHost *host = start_first((rh_host_options){0});
    assert_json(test_load(host, "second.so"),
                "{'components': [{'key': 'game:added', 'verdict': 'new', 'values': 0},"
                "{'key': 'game:carried', 'verdict': 'migrate', 'values': 3},"
                "{'key': 'game:dropped', 'verdict': 'drop', 'values': 3},"
                "{'key': 'game:forgotten', 'verdict': 'orphan', 'values': 3},"
                "{'key': 'game:kept', 'verdict': 'keep', 'values': 3}]}");
    assert_result(host,
                  "get bo",
                  "{'game:kept': {'n': 1}, 'game:carried': {'fresh': 5, 'total': 21}, "
                  "'game:forgotten': {'n': 0}}");
    assert_result(host, "count game:dropped", "0");
    const char *log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "first stops; second 2: 2 3 4 1");
    assert_contains(log, "game:dropped changed layout: 3 values dropped\n    + more");
    assert_contains(log, "rollback game");
    assert_contains(log, "RH_MIGRATE(Dropped)");
    assert_contains(log, "game:carried changed layout: 3 values migrated, with loss");
    test_host_destroy(host);
}

Test(transaction, a_failed_load_leaves_no_trace)
{
    TestHost *host = start_first((rh_host_options){0});
    const char *before = everything(host);
    static const char *const endings[] = {"refuse", "crash", "well"};
    const char *partner_plugin = build_partner("partner", true);
    setenv("NO_PARTNER", "", 1);
    for (size_t i = 0; i < LENGTH(endings); i++) {
        setenv("ENDING", endings[i], 1);
        assert_contains(test_fail(host, "load_failed", "load second.so %s", partner_plugin),
                        "failed and was undone");
        test_run(host, "tick 2");
        cr_assert_str_eq(everything(host), before);
        cr_assert_str_eq(said_in(test_take_log(host)), "first stops; second 2: 2 3 4 1; first 4");
    }

    setenv("NO_RESUME", "", 1);
    test_fail(host, "load_failed", "load second.so %s", partner_plugin);
    assert_result(host, "plugins", "[{'version': '1.0.0', 'state': 'suspended'}]");
    test_host_destroy(host);
}

Test(transaction, any_one_allocation_or_system_call_may_fail)
{
    setenv("ENDING", "well", 1);
    story_plugin("first", first);
    story_plugin("second", second);
    uint64_t failures = 0;
    for (uint64_t n = 1, injected = true; injected; n++) {
        TestHost *host = test_host((rh_host_options){0});
        test_load(host, "first.so");
        const char *before = everything(host);
        text_reserve(&host->log, 100000);
        inject_failure(INJECT_ALL, n);
        bool loaded = rh_host_load(host->host, (const char *[]){"second.so"}, 1);
        injected = inject_stop();
        failures += !loaded;
        if (!loaded) {
            cr_assert_str_eq(everything(host), before, "call %lu", n);
            test_load(host, "second.so");
        }
        test_run(host, "expect count game:carried 1001");
        test_run(host, "in nether expect bo game:carried {\"total\": 2}");
        test_host_destroy(host);
    }
    cr_assert_gt(failures, 50);
}

Test(transaction, a_rollback_brings_values_back_without_rewinding_time)
{
    TestHost *host = start_first((rh_host_options){0});
    assert_contains(test_fail(host, "refused", "rollback game"), "no previous build");
    test_load(host, "second.so");
    test_run(host, "set ann game:kept {\"n\": 50}");
    test_run(host, "set ann game:carried {\"total\": 51}");
    test_run(host, "remove bo game:carried");
    test_run(host, "destroy cy");
    test_run(host,
             "spawn di {\"game:carried\": {\"total\": 52}, \"game:dropped\": {\"n\": 53}, "
             "\"game:added\": {\"n\": 54}}");
    test_take_log(host);

    test_run(host, "rollback game");
    cr_assert_str_eq(said_in(test_take_log(host)), "first 4");
    assert_result(host,
                  "get ann",
                  "{'game:kept': {'n': 50}, 'game:dropped': {'n': 10}, 'game:carried': {'amount': "
                  "20, 'lost': 0.5}}");
    assert_result(host, "get bo game:dropped", "{'n': 11}");
    assert_result(host, "get bo game:carried", "null");
    assert_result(host,
                  "get di",
                  "{'game:carried': {'amount': 52, 'lost': 0}, 'game:dropped': {'n': 53}, "
                  "'game:added': {'n': 54}}");
    assert_result(host, "count", "3");
    assert_json(json_find(test_run(host, "components"), "key", "game:added"), "{'orphan': true}");
    test_fail(host, "refused", "rollback game");
    test_host_destroy(host);
}

Test(transaction, a_group_rolls_back_together_unless_an_outsider_is_bound)
{
    TestHost *host = start_first((rh_host_options){0});
    test_load(host, build_partner("old", false));
    const char *before = test_hash(host);
    assert_contains(test_fail(host, "refused", "load second.so"), "partner");
    test_load(host, "second.so", build_partner("new", true));
    test_run(host, "rollback partner");
    cr_assert_str_eq(test_hash(host), before);
    assert_json(json_find(test_run(host, "plugins"), "name", "game"), "{'version': '1.0.0'}");

    test_load(host, "second.so", "new.so");
    test_load(host, "new.so");
    assert_contains(test_fail(host, "refused", "rollback game"), "partner");
    assert_contains(test_fail(host, "refused", "unload game"), "partner");
    test_host_destroy(host);
}

// clang-format off
static const char metric[] = SOURCE(
    RH_PLUGIN("game", "3.0.0");
    RH_COMPONENT(Carried, "game:carried", (int, amount), (float, sum));
    RH_LAYOUT_VERSION(Carried, 2);
    static bool convert(const rh_old *old, Carried *value) {
        CHECK(old->world, rh_old_version(old) == 0 && !rh_old_field(old, "absent", float, &value->sum));
        rh_old_field(old, "lost", float, &value->sum);
        value->sum += value->amount;
        return !getenv("PICKY") || value->amount != 22 || rh_destroy(old->world, old->entity);
    }
    RH_CONVERT(convert, Carried);
);
// clang-format on

Test(transaction, a_conversion_reads_old_fields_by_name_and_may_fail_the_load)
{
    TestHost *host = start_first((rh_host_options){0});
    const char *before = everything(host);
    setenv("PICKY", "", 1);
    assert_contains(test_fail(host, "load_failed", "load %s", story_plugin("metric", metric)),
                    "returned false for entity @2.1");
    assert_contains(test_take_log(host), "'destroy' cannot be called in a conversion");
    cr_assert_str_eq(everything(host), before);
    unsetenv("PICKY");
    test_load(host, "metric.so");
    assert_result(host, "get cy game:carried", "{'amount': 22, 'sum': 22.5}");
    cr_assert_str_eq(said_in(test_take_log(host)), "first stops");
    test_host_destroy(host);
}

// ---- Leaks ----

typedef struct Usage {
    size_t descriptors;
    size_t mappings;
    size_t copies;
} Usage;

static Usage measure(void)
{
    Usage usage = {0};
    DIR *folder = opendir("/proc/self/fd");
    cr_assert(folder);
    while (readdir(folder))
        usage.descriptors++;
    closedir(folder);
    usage.mappings = count_in(read_file("/proc/self/maps", NULL), ".so");
    usage.copies = count_in(run_program("find", "copies").out, "\n");
    return usage;
}

static void reload(TestHost *host, int times)
{
    for (int i = 0; i < times; i++) {
        setenv("ENDING", "refuse", 1);
        if (i % 4 != 2)
            unsetenv("ENDING");
        cr_assert_eq(
            rh_host_load(host->host, (const char *[]){i % 4 ? "second.so" : "first.so"}, 1),
            i % 4 != 2);
        rh_host_tick(host->host);
        text_clear(&host->log);
    }
}

static void assert_reloads_leave_all_flat(rh_host_options options)
{
    write_file("copies/.keep", "");
    story_plugin("first", first);
    story_plugin("second", second);
    setenv("TMPDIR", "copies", 1);
    TestHost *host = test_host(options);
    reload(host, 400); // This fills the history.
    Usage before = measure();
    // The allocator's caches count as used, and fill by fits and starts. A leak shows in each
    // round.
    bool is_flat = false;
    for (int round = 0; round < 3 || (!is_flat && round < 40); round++) {
        size_t heap = mallinfo2().uordblks;
        reload(host, 200);
        is_flat |= mallinfo2().uordblks < heap + 3200;
    }
    cr_assert(is_flat);
    Usage after = measure();
    cr_assert_eq(after.descriptors, before.descriptors);
    cr_assert_eq(after.mappings, before.mappings);
    cr_assert(before.copies > 3 && after.copies <= before.copies + 4,
              "%zu then %zu",
              before.copies,
              after.copies);
    test_host_destroy(host);
}

Test(transaction, a_thousand_reloads_leave_descriptors_mappings_memory_and_copies_flat)
{
    assert_reloads_leave_all_flat((rh_host_options){0});
}

// What the store holds comes and goes by some KiB, which could hide a small leak.
Test(transaction, so_do_a_thousand_without_checkpoints)
{
    assert_reloads_leave_all_flat((rh_host_options){.checkpoint_memory = RH_HOST_NONE});
}
