// The main story: save a file, and the running world takes the new code.
#include "support/live.h"

TestSuite(editing, .init = scratch_enter, .fini = scratch_leave);

static void save_mana(const char *gain, const char *more_fields)
{
    write_file("game/mana.c",
               formatted("#include <rehull/plugin.h>\n"
                         "RH_PLUGIN(\"mana\", \"1.0.0\");\n"
                         "RH_COMPONENT(Mana, \"mana:mana\", (int, value, 20)%s);\n"
                         "RH_COMPONENT(Level, \"mana:level\", (int, value));\n"
                         "static void regenerate(rh_batch *batch)\n"
                         "{\n"
                         "    for (uint32_t i = 0; i < batch->count; i++)\n"
                         "        rh_write(batch, Mana)[i].value += %s;\n"
                         "}\n"
                         "RH_SYSTEM(regenerate, RH_PHASE_TICK, RH_WRITE(Mana));\n",
                         more_fields,
                         gain));
}

static const char *build_of(Live *host)
{
    return json_string_value(
        json_object_get(json_array_get(live_json(host, "plugins"), 0), "build"));
}

static void save_and_await_reload(Live *host, const char *gain, const char *more_fields)
{
    const char *before = build_of(host);
    save_mana(gain, more_fields);
    await_condition(strcmp(build_of(host), before) != 0);
}

static Live *start_with_wizard(const char *option)
{
    save_mana("1", "");
    Live *host = live_start("--paused", "game", option);
    live_do(host, "spawn wizard {\"mana:mana\": {}, \"mana:level\": {\"value\": 9}}");
    live_do(host, "spawn witch {\"mana:mana\": {}}");
    live_do(host, "tick 5");
    return host;
}

Test(editing, a_constant_a_typo_and_a_new_field)
{
    Live *host = start_with_wizard(NULL);
    const char *hash = live_do(host, "hash");
    save_and_await_reload(host, "100", "");
    cr_assert_str_eq(live_do(host, "hash"), hash);
    live_do(host, "tick");
    cr_assert_str_eq(live_do(host, "get wizard mana:mana"), "{\"value\":125}");
    cr_assert_eq(run_rehull("build", "game/mana.c", "-o", "old.so").status, 0);

    save_mana("typo", "");
    live_await_log(host, "mana.c:8:");
    live_do(host, "tick");
    cr_assert_str_eq(live_do(host, "get wizard mana:mana"), "{\"value\":225}");

    save_and_await_reload(host, "100", ", (float, regen)");
    const char *report = live_await_log(host, "mana:mana");
    assert_contains(report, "+ regen");
    assert_contains(report, "2 values");
    live_do(host, "tick");
    cr_assert_str_eq(live_do(host, "get wizard"), "{\"mana:level\":{\"value\":9}}");
    live_quit(host);

    cr_assert_eq(run_rehull("build", "game/mana.c", "-o", "new.so").status, 0);
    Outcome verdict = run_rehull("check", "old.so", "new.so");
    cr_assert_eq(verdict.status, 1);
    assert_contains(verdict.out, "+ regen");
}

Test(editing, the_policy_reaches_the_host)
{
    Live *host = start_with_wizard("--on-layout-change=migrate");
    save_and_await_reload(host, "1", ", (int, regen, 3)");
    cr_assert_str_eq(live_do(host, "get wizard mana:mana"), "{\"value\":25,\"regen\":3}");
    live_quit(host);
}

Test(editing, without_watching_only_load_reloads)
{
    Live *host = start_with_wizard("--no-watch");
    cr_assert_null(
        strstr(run_program("ls", "-l", formatted("/proc/%d/fd", live_host_pid(host))).out,
               "inotify"));
    save_mana("100", "");
    live_do(host, "load game");
    live_do(host, "tick");
    cr_assert_str_eq(live_do(host, "get wizard mana:mana"), "{\"value\":125}");
    live_quit(host);
}
