// Saves, scenes and dumps as an operator meets them.
#include "support/live.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

TestSuite(saves, .init = scratch_enter, .fini = scratch_leave);

// Its future depends on the order of rows, of free slots and of timers, and on the tick count.
// clang-format off
static const char hive_source[] = SOURCE(
    RH_PLUGIN("hive", "1.0.0");
    RH_COMPONENT(Bee, "hive:bee", (uint32_t, nectar), (rh_entity, sister));
    RH_COMPONENT(Hive, "hive:hive", (uint32_t, dice, 1), (rh_entity, youngest));
    static uint32_t roll(rh_world *world)
    {
        Hive *hive = rh_singleton_mut(world, Hive);
        hive->dice = hive->dice * 1664525u + 1013904223u + (uint32_t)rh_tick(world);
        return hive->dice >> 16;
    }
    static void die(rh_world *world, rh_entity bee)
    {
        rh_destroy(world, bee);
    }
    RH_TIMER(die);
    static void hatch(rh_world *world, rh_entity none)
    {
        (void)none;
        rh_entity bee = rh_spawn(world);
        rh_set(world, bee, Bee, {0, rh_singleton(world, Hive)->youngest});
        rh_singleton_mut(world, Hive)->youngest = bee;
        rh_set_tag(world, bee, "drone", roll(world) % 3 == 0);
        rh_start_timer(world, die, bee, 1 + roll(world) % 30, 0);
    }
    RH_TIMER(hatch);
    static void gather(rh_batch *batch)
    {
        Bee *bees = rh_write(batch, Bee);
        for (uint32_t i = 0; i < batch->count; i++)
            bees[i].nectar += roll(batch->world) + rh_alive(batch->world, bees[i].sister);
    }
    RH_SYSTEM(gather, RH_PHASE_TICK, RH_WRITE(Bee));
    static void settle(rh_world *world, rh_load_reason reason)
    {
        if (reason != RH_LOAD_FIRST)
            return;
        rh_singleton_mut(world, Hive);
        rh_start_timer(world, hatch, 0, 1, 1);
    }
    RH_ON_WORLD(settle);
    static bool start(rh_world *world, rh_load_reason reason)
    {
        if (reason == RH_LOAD_FIRST)
            rh_set(world, rh_spawn(world), Bee, {1, 0});
        return rh_named(world, "queen") && rh_world_named(world, "meadow");
    }
    RH_ON_LOAD(start);
);

static const char mana_source[] = SOURCE(
    static bool start(rh_world *world, rh_load_reason reason)
    {
        rh_log(world, RH_LOG_INFO, "reason %u", reason);
        return reason != RH_LOAD_FIRST || rh_ensure(world, rh_named(world, "wizard"), Mana);
    }
    RH_ON_LOAD(start);
    static void greet(rh_batch *batch, rh_cause cause)
    {
        rh_log(batch->world, RH_LOG_INFO, "cause %u of %d", cause, (int)rh_read(batch, Mana)->value);
    }
    RH_ON_ENTER(greet, RH_READ(Mana), RH_NOT(RH_TAGGED("shy")));
);
// clang-format on

static const char *mana(const char *name, const char *fields, const char *options)
{
    const char *head = "RH_PLUGIN(\"mana\", \"1.0.0\"); RH_COMPONENT(Mana, \"mana:mana\", ";
    return compile_plugin(name, formatted("%s%s); %s %s", head, fields, options, mana_source));
}

static const char *plain_mana(void)
{
    return mana("plain", "(float, value, 20), (float, max, 100)", "");
}

static void save_wizard(const char *plugin)
{
    Live *host = live_start("--paused", "--save", "w", plugin);
    live_do(host, "set wizard mana:mana {\"value\": 42}");
    live_quit(host);
}

static void assert_same_files(const char *first, const char *second)
{
    Outcome outcome = run_program("cmp", first, second);
    cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
}

static void run_ticks(const char *plugin, const char *ticks, const char *save)
{
    Outcome outcome = run_rehull("run", "--rate", "0", "--ticks", ticks, "--save", save, plugin);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
}

Test(saves, a_resumed_run_equals_one_that_never_stopped)
{
    const char *hive = compile_plugin("hive", hive_source);
    run_ticks(hive, "150", "unbroken");
    for (int i = 0; i < 3; i++)
        run_ticks(hive, "50", "resumed");
    assert_same_files("unbroken", "resumed");
    const char *summary = run_rehull("inspect", "resumed").out;
    assert_contains(summary, "tick 150");
    assert_contains(summary, "hive:hatch  2 pending");
    assert_contains(summary, "meadow");
}

Test(saves, signals_and_autosaves_save_and_a_second_host_is_refused)
{
    const char *plugin = plain_mana();
    static const int signals[] = {SIGINT, SIGTERM, SIGKILL};
    for (int i = 0; i < 3; i++) {
        Live *host = live_start("--paused", "--save", "w", plugin);
        assert_contains(live_log(host), i ? "reason 3" : "reason 1");
        live_do(host, "expect wizard mana:mana {\"value\": %d}", 20 + i);
        live_do(host, "set wizard mana:mana {\"value\": %d}", 21 + i);
        if (signals[i] == SIGKILL)
            live_do(host, "save");
        live_signal(host, signals[i]);
        cr_assert_eq(live_wait(host), signals[i] == SIGKILL ? 128 + SIGKILL : 0);
    }
    Live *host = live_start("--paused", "--save", "w", "--autosave", "0.05", plugin);
    assert_contains(live_log(host), "cause 7 of 23");
    live_do(host, "spawn late");
    const char *hash = json_string_value(live_json(host, "hash"));
    await_condition(strstr(run_rehull("inspect", "w").out, hash));
    Outcome second = run_rehull("run", "--socket", "second", "--ticks", "1", "--save", "w", plugin);
    cr_assert_neq(second.status, 0);
    assert_contains(second.err, formatted("another host (process %d)", live_pid(host)));
    live_quit(host);
}

Test(saves, a_drop_keeps_the_file_and_check_says_so_beforehand)
{
    save_wizard(plain_mana());
    const char *changed = mana("changed", "(float, value, 20)", "");
    Outcome check = run_rehull("check", "--json", "w", changed);
    cr_assert_eq(check.status, 1, "%s", check.err);
    json_t *report = json_loads(check.out, 0, NULL);
    json_t *item = json_array_get(json_object_get(report, "components"), 0);
    cr_assert_eq(json_integer_value(json_object_get(item, "values")), 1, "%s", check.out);
    json_decref(report);
    cr_assert_eq(run_program("cp", "w", "original").status, 0);

    Outcome refused =
        run_rehull("run", "--ticks", "1", "--on-layout-change", "refuse", "--save", "w", changed);
    cr_assert_eq(refused.status, 1, "%s", refused.err);
    assert_same_files("w", "original");

    Live *host = live_start("--paused", "--save", "w", changed);
    assert_contains(live_log(host), "w.kept-1");
    cr_assert_str_eq(live_do(host, "count mana:mana"), "0");
    live_do(host, "save");
    live_quit(host);
    assert_same_files("w.kept-1", "original");
}

Test(saves, data_without_its_plugin_is_carried_and_judged_when_that_arrives)
{
    save_wizard(plain_mana());
    const char *other = compile_plugin("other", SOURCE(RH_PLUGIN("other", "1.0.0");));
    run_ticks(other, "1", "w");
    run_ticks(other, "1", "w");
    Live *host = live_start("--paused", "--save", "w", other);
    live_do(host,
            "load %s",
            mana("wider", "(double, value), (float, max), (int, school, 3)", "RH_MIGRATE(Mana);"));
    assert_contains(live_log(host), "reason 3");
    live_do(host, "expect wizard mana:mana {\"value\": 42, \"max\": 100, \"school\": 3}");
    live_quit(host);
    cr_assert_neq(access("w.kept-1", F_OK), 0);

    cr_assert_eq(run_program("cp", "w", "original").status, 0);
    host = live_start("--paused", "--save", "w", other);
    live_do(host, "tick");
    live_do(host, "save");
    live_do(host, "save");
    live_do(host, "load %s", mana("narrower", "(int8_t, value)", "RH_MIGRATE(Mana);"));
    live_quit(host);
    assert_same_files("w.kept-1", "original");
}

Test(saves, a_failed_last_save_shows_in_the_status_and_a_damaged_file_stops_the_host)
{
    const char *plugin = plain_mana();
    save_wizard(plugin);
    Live *host = live_start("--paused", "--save", "w", plugin);
    for (int i = 0; i < 40; i++)
        live_do(host, "spawn n%0200d", i);
    live_do(host, "save");
    size_t size;
    const char *saved = read_file("w", &size);
    // The log is a file too, and stays below this.
    struct rlimit full = {size - 1, size - 1};
    cr_assert_eq(prlimit(live_pid(host), RLIMIT_FSIZE, &full, NULL), 0);
    assert_contains(live_error(host, "save"), "File too large");
    live_signal(host, SIGTERM);
    cr_assert_eq(live_wait(host), 1);
    cr_assert_arr_eq(read_file("w", NULL), saved, size);

    write_bytes("w", saved, size - 1);
    Outcome outcomes[] = {
        run_rehull("run", "--ticks", "1", "--save", "w", plugin),
        run_rehull("inspect", "w"),
        run_rehull("check", "w", plugin),
    };
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(outcomes[i].status, 2);
        assert_contains(outcomes[i].err, "truncated");
        assert_contains(outcomes[i].err, "w.prev");
    }
    size_t after;
    read_file("w", &after);
    cr_assert_eq(after, size - 1);
}

Test(saves, a_scene_follows_the_load_hooks_and_yields_to_a_save)
{
    const char *plugin = plain_mana();
    write_file("s.json",
               "[{\"name\": \"wizard\", \"mana:mana\": {\"max\": 5}},\n"
               " {\"mana:mana\": {\"value\": 8}},\n"
               " {\"mana:mana\": {\"value\": 9}, \"tags\": [\"shy\"]}]");
    for (int i = 0; i < 2; i++) {
        Live *host = live_start("--paused", "--save", "w", "--scene", "s.json", plugin);
        cr_assert_str_eq(live_do(host, "count mana:mana"), "3");
        live_do(host, "expect wizard mana:mana {\"value\": 20, \"max\": 5}");
        assert_contains(live_log(host), i ? "cause 7 of 8" : "cause 1 of 8");
        cr_assert_null(strstr(live_log(host), " of 9"));
        live_quit(host);
    }
    write_file("s.json", "[{},\n {\"mana:nana\": {}}]");
    Outcome typo = run_rehull("run", "--ticks", "1", "--save", "new", "--scene", "s.json", plugin);
    cr_assert_neq(typo.status, 0);
    assert_contains(typo.err, "s.json:2:3: ");
    assert_contains(typo.err, "'mana:mana'");
    cr_assert_neq(access("new", F_OK), 0);
}

Test(saves, a_dump_gives_an_equal_world_with_the_plugins_or_without)
{
    const char *plugins[] = {
        compile_plugin("hive", hive_source),
        compile_plugin("other", SOURCE(RH_PLUGIN("other", "1.0.0");)),
    };
    Live *host = live_start("--paused", plugins[0]);
    live_do(host, "destroy queen");
    live_do(host, "tick 60");
    live_do(host, "spawn queen");
    live_do(host, "make-world orchard");
    live_do(host, "in orchard spawn gardener");
    const char *hash = live_do(host, "hash");
    write_file("0.json", run_rehull("ctl", "--socket", live_socket(host), "dump").out);
    write_file("1.json", run_rehull("ctl", "--socket", live_socket(host), "--json", "dump").out);
    live_quit(host);
    for (int i = 0; i < 2; i++) {
        host = live_start("--paused", "--scene", formatted("%d.json", i), plugins[i]);
        cr_assert_str_eq(live_do(host, "hash"), hash);
        live_quit(host);
    }
}
