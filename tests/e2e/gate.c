// `rehull check` as the gate of a release: what it must stop, warn of, and let through.
#include "support/live.h"
#include "support/story.h"

TestSuite(gate, .init = scratch_enter, .fini = scratch_leave);

static const char *plugin(const char *file, const char *name, const char *source)
{
    return compile_plugin(file, formatted("RH_PLUGIN(\"%s\", \"1.0.0\"); %s", name, source));
}

static const char *output_of(Outcome outcome, int status)
{
    cr_assert_eq(outcome.status, status, "%d: %s%s", outcome.status, outcome.out, outcome.err);
    return outcome.out;
}

#define checked(status, ...) output_of(run_rehull("check", __VA_ARGS__), status)

static void assert_report(const char *text, const char *expected)
{
    json_t *report = json_loads(text, 0, NULL);
    assert_json(report, expected);
    json_decref(report);
}

static const char *baseline_of(const char *path)
{
    const char *name = formatted("%s.json", path);
    write_file(name, output_of(run_rehull("inspect", "--json", path), 0));
    return name;
}

#define PURSE "RH_COMPONENT(P, \"bank:purse\", (int, coins));"
#define WALLET "RH_COMPONENT(W, \"bank:wallet\", (int, coins));"
#define TIMER(name) "static void " name "(rh_world *w, rh_entity e) {} RH_TIMER(" name ");"
#define ARM                                                                                     \
    "static bool arm(rh_world *w) { return rh_start_timer(w, pay, 0, 9, 0); } RH_COMMAND(arm, " \
    "\"arm\", \"\");"

Test(gate, a_rename_is_safe_only_if_it_is_declared)
{
    const char *old = plugin("old", "bank", PURSE TIMER("pay") ARM);
    const char *silent = plugin("silent", "bank", WALLET TIMER("wage"));
    const char *declared = plugin(
        "declared",
        "bank",
        WALLET TIMER("wage") "RH_RENAMED_KEY(W, \"bank:purse\"); RH_RENAMED_TIMER(pay, wage);");
    Live *host = live_start("--paused", "--no-watch", old);
    assert_contains(checked(0, "--strict", live_socket(host), silent), "safe: ");
    live_do(host, "bank:arm");
    assert_contains(checked(1, "--strict", live_socket(host), silent),
                    "1 pending timer of bank:pay");
    live_do(host, "spawn ann {\"bank:purse\": {}}");
    live_do(host, "save world.save");

    const char *const olds[] = {old, baseline_of(old), "world.save", live_socket(host)};
    for (size_t i = 0; i < LENGTH(olds); i++) {
        const char *report = checked(0, olds[i], silent);
        cr_assert_null(strstr(report, "safe"), "%s", report);
        assert_contains(report,
                        "if it is now bank:wallet, give that RH_RENAMED_KEY(T, \"bank:purse\")");
        assert_report(checked(1, "--strict", "--json", olds[i], silent),
                      "{'verdict': 'ownerless', 'ownerless': [{'kind': 'component', 'name': "
                      "'bank:purse'}, {'kind': 'timer', 'name': 'bank:pay'}]}");
        assert_report(
            checked(0, "--strict", "--json", olds[i], i % 2 ? declared : baseline_of(declared)),
            "{'verdict': 'safe', 'ownerless': [], 'components': [{'key': 'bank:wallet', "
            "'former_key': 'bank:purse', 'verdict': 'keep'}]}");
    }
    assert_contains(checked(0, old, silent), "add RH_RENAMED_TIMER(pay, wage)");

    // Deploying it anyway does not make it safe.
    live_do(host, "load %s", silent);
    checked(1, "--strict", live_socket(host), silent);
    checked(0, "--strict", live_socket(host), declared);
    live_quit(host);
}

Test(gate, a_renamed_constant_loses_nothing_if_it_is_declared)
{
#define METAL(name) \
    "RH_ENUM(M, int, (TIN, 0), (" name ", 1)); RH_COMPONENT(P, \"bank:purse\", (M, metal));"
    const char *old = plugin("old", "bank", METAL("BRASS"));
    checked(1, old, plugin("silent", "bank", METAL("BRONZE")));
    const char *declared =
        plugin("declared", "bank", METAL("BRONZE") "RH_RENAMED_CONSTANT(M, BRASS, BRONZE);");
    assert_contains(checked(0, old, baseline_of(declared)), "~ metal.BRONZE  renamed from BRASS");
}

Test(gate, data_files_are_read_as_a_load_reads_them)
{
    const char *old = plugin("old", "bank", "");
    const char *new = plugin(
        "new",
        "bank",
        "RH_STRUCT(R, (uint8_t, rate), (rh_text, name)); RH_DATA(rates, R, \"rates.json\");");
    TestHost *host = test_host((rh_host_options){0});
    assert_contains(checked(3, old, new), "rates.json");
    static const char *const bad[] = {"{\"rate\": 300}", "{\"raet\": 3}", "{\"rate\": "};
    for (size_t i = 0; i < LENGTH(bad); i++) {
        write_file("rates.json", bad[i]);
        const char *failure = test_fail(host, "load_failed", "load %s", new);
        assert_contains(checked(3, old, new), strstr(failure, "rates.json"));
    }
    write_file("rates.json", "{\"rate\": 3, \"name\": \"low\"}");
    checked(0, "--strict", old, new);
    test_load(host, new);
    test_host_destroy(host);
}

Test(gate, a_transient_component_loses_nothing_that_a_save_does_not_hold)
{
    const char *grown =
        plugin("grown",
               "bank",
               "RH_COMPONENT(P, \"bank:purse\", (int, coins), (int, gems)); RH_TRANSIENT(P);");
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, plugin("stored", "bank", PURSE));
    test_run(host, "save empty.save");
    test_run(host, "spawn ann {\"bank:purse\": {}}");
    test_run(host, "save full.save");
    test_load(host, plugin("transient", "bank", PURSE "RH_TRANSIENT(P);"));
    test_run(host, "save transient.save");
    test_host_destroy(host);
    checked(0, "--strict", "--on-layout-change", "refuse", "transient.save", grown);
    checked(0, "--strict", "--on-layout-change", "refuse", "empty.save", grown);
    checked(1, "full.save", grown);
    checked(0, "--strict", "transient.so", plugin("none", "bank", ""));

    host = test_host(
        (rh_host_options){.save_file = "empty.save", .on_layout_change = RH_LAYOUT_REFUSE});
    test_load(host, grown);
    test_host_destroy(host);
}

#define SYSTEM(name, ...) \
    "static void " name "(rh_batch *b) {} RH_SYSTEM(" name ", " #__VA_ARGS__ ");"

Test(gate, the_load_and_check_warn_of_the_same_idle_declarations)
{
    static const char *const warnings[] = {
        "RH_AFTER(\"bank:intrest\") does nothing: 'bank' has no such system; did you mean "
        "'bank:interest'?",
        "RH_BEFORE(\"bank:audit\") does nothing: that system runs in phase post_tick, and this one "
        "in tick",
        "RH_AFTER(\"bank\") does nothing: 'bank' has no system in phase draw",
        "RH_AFTER(\"a\") does nothing: it names a plugin; did you mean 'mod:a'?",
        "mod: RH_MIGRATE(P) does nothing here: it counts only in 'bank', which owns bank:purse",
        "mod: RH_RENAMED(P) does nothing here",
    };
    const char *bank = plugin("bank",
                              "bank",
                              PURSE "RH_OWNER_WRITES(P);" SYSTEM("interest", RH_PHASE_TICK)
                                  SYSTEM("audit", RH_PHASE_POST_TICK));
    const char *mod =
        plugin("mod",
               "mod",
               PURSE "RH_OWNER_WRITES(P); RH_MIGRATE(P); RH_RENAMED(P, gold, coins);" SYSTEM(
                   "a",
                   RH_PHASE_TICK,
                   RH_AFTER("bank:intrest"),
                   RH_BEFORE("bank:audit")) SYSTEM("b", RH_PHASE_DRAW, RH_AFTER("bank"))
                   SYSTEM("c",
                          RH_PHASE_TICK,
                          RH_AFTER("a"),
                          RH_AFTER("bank:interest"),
                          RH_AFTER("absent:x")));
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, bank);
    test_take_log(host);
    test_load(host, mod);
    const char *const reports[] = {test_take_log(host),
                                   checked(0, bank, mod),
                                   checked(0, bank, baseline_of(mod))};
    for (size_t r = 0; r < LENGTH(reports); r++) {
        for (size_t i = 0; i < LENGTH(warnings); i++)
            assert_contains(reports[r], warnings[i]);
        cr_assert_eq(count_in(reports[r], "warning: "), LENGTH(warnings), "%s", reports[r]);
    }
    assert_contains(checked(0, mod, mod), "RH_MIGRATE(P) does nothing here");
    test_load(host, plugin("other", "other", ""));
    cr_assert_null(strstr(test_take_log(host), "warning"));
    test_load(host, bank);
    assert_contains(test_take_log(host), warnings[0]);
    test_host_destroy(host);
}
