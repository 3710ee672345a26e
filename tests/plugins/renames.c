// Former names of keys, timers and constants, and conversions that name their version.
#include "support/inject.h"
#include "support/story.h"

TestSuite(renames, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char before[] = SOURCE(
    RH_PLUGIN("bank", "1.0.0");
    RH_ENUM(Metal, uint8_t, (TIN, 0), (BRASS, 1), (GOLD, 2));
    RH_COMPONENT(Purse, "bank:purse", (int, coins), (Metal, metal), (rh_text, motto));
    RH_TAG(Rich, "bank:rich");
    RH_RELATION(Heir, "bank:heir", RH_REMOVE_WITH_TARGET);
    static void pay(rh_world *w, rh_entity e) { SAY(w, "pay %s", rh_name_of(w, e)); }
    RH_TIMER(pay);
    static bool arm(rh_world *w) {
        return rh_start_timer(w, pay, rh_find(w, "bob"), 5, 5) && rh_start_timer(w, pay, rh_find(w, "ann"), 5, 5);
    }
    RH_COMMAND(arm, "arm", "");
);

static const char after[] = SOURCE(
    RH_PLUGIN("bank", "2.0.0");
    RH_ENUM(Metal, uint8_t, (TIN, 0), (BRONZE, NUMBER), (GOLD, 2));
    RH_RENAMED_CONSTANT(Metal, BRASS, BRONZE);
    RH_COMPONENT(Wallet, "bank:wallet", (int, coins), (Metal, metal), (rh_text, motto));
    RH_RENAMED_KEY(Wallet, "bank:pouch");
    RH_RENAMED_KEY(Wallet, "bank:purse");
    RH_MIGRATE(Wallet);
    RH_TAG(Wealthy, "bank:wealthy");
    RH_RENAMED_KEY(Wealthy, "bank:rich");
    RH_RELATION(Successor, "bank:successor", RH_REMOVE_WITH_TARGET);
    RH_RENAMED_KEY(Successor, "bank:heir");
    static void wage(rh_world *w, rh_entity e) {
        SAY(w, "wage %s %u", rh_name_of(w, e), (unsigned)rh_sources(w, e, Successor, NULL, 0));
    }
    RH_TIMER(wage);
    RH_RENAMED_TIMER(pay, wage);
    static bool start(rh_world *w, rh_load_reason reason) { return !getenv("REFUSE"); }
    RH_ON_LOAD(start);
);
// clang-format on

static TestHost *host_with_purses(rh_host_options options)
{
    TestHost *host = test_host(options);
    test_load(host, story_plugin("before", before));
    test_run(host,
             "spawn ann {\"bank:purse\": {\"coins\": 5, \"metal\": \"BRASS\", \"motto\": \"hi\"}}");
    test_run(host, "spawn bob {\"bank:rich\": {}, \"bank:heir\": {\"target\": \"ann\"}}");
    test_run(host, "bank:arm");
    return host;
}

static void assert_renamed(TestHost *host)
{
    assert_result(host, "get ann bank:wallet", "{'coins': 5, 'metal': 'BRONZE', 'motto': 'hi'}");
    assert_result(host, "count bank:wealthy bank:successor", "1");
    assert_result(host, "declarations", "{'orphans': []}");
    test_run(host, "tick 5");
    assert_heard(host, "wage bob 0; wage ann 1");
}

static void check_every_way(const char *number, const char *verdict)
{
    const char *plugin = story_plugin("after", after, number);
    TestHost *host = host_with_purses((rh_host_options){0});
    test_run(host, "checkpoint old");
    test_run(host, "save old.save");
    json_t *wallet =
        json_find(json_object_get(test_load(host, plugin), "components"), "key", "bank:wallet");
    assert_json(wallet, formatted("{'verdict': '%s', 'values': 1, 'loss': false}", verdict));
    assert_renamed(host);
    test_load(host, plugin);
    assert_renamed(host);

    test_run(host, "rewind checkpoint old");
    assert_renamed(host);
    test_run(host, "remove ann bank:wallet");
    assert_result(host, "recover bank:wallet old", "{'values': 1}");
    assert_renamed(host);

    test_run(host, "rewind checkpoint old");
    test_host_destroy(host);
    host = test_host((rh_host_options){.save_file = "old.save"});
    test_load(host, plugin);
    assert_renamed(host);
    test_host_destroy(host);

    host = host_with_purses((rh_host_options){0});
    for (int keep = 0; keep < 2; keep++) {
        test_load(host, plugin);
        assert_renamed(host);
        test_run(host, "rollback bank %s", keep ? "keep" : "");
        assert_result(host, "get ann bank:purse", "{'coins': 5, 'metal': 'BRASS', 'motto': 'hi'}");
        assert_result(host, "count bank:rich bank:heir", "1");
        test_run(host, "tick 5");
        assert_heard(host, "pay bob; pay ann");
    }
    test_host_destroy(host);
}

Test(renames, are_followed_where_the_bytes_stay)
{
    check_every_way("-DNUMBER=1", "keep");
}

Test(renames, are_followed_in_a_migration)
{
    check_every_way("-DNUMBER=7", "migrate");
}

Test(renames, are_undone_with_a_load_that_fails)
{
    const char *plugin = story_plugin("after", after, "-DNUMBER=7");
    TestHost *host = host_with_purses((rh_host_options){0});
    const char *hash = test_hash(host);
    setenv("REFUSE", "", 1);
    test_fail(host, "load_failed", "load %s", plugin);
    test_take_log(host);
    cr_assert_str_eq(test_hash(host), hash);
    test_run(host, "tick 5");
    assert_heard(host, "pay bob; pay ann");
    unsetenv("REFUSE");
    test_load(host, plugin);
    assert_renamed(host);
    test_host_destroy(host);
}

Test(renames, any_one_allocation_may_fail_in_a_load_or_its_rollback)
{
    const char *plugin = story_plugin("after", after, "-DNUMBER=7");
    TestHost *host = host_with_purses((rh_host_options){0});
    PluginSet *plugins = host->console->plugin_set;
    test_load(host, plugin);
    Build *build = build_retain(plugin_set_find(plugins, "bank")->image->build);
    test_run(host, "rollback bank");
    const char *hash = test_hash(host);
    uint64_t n = 1;
    for (bool injected = true; injected; n++) {
        Diag diag;
        test_take_log(host);
        text_reserve(&host->log, 100000);
        inject_failure(INJECT_MEMORY, n);
        bool loaded = plugin_set_load(plugins, &build, 1, NULL, &diag);
        bool undone =
            loaded && plugin_set_rollback(plugins, (Rollback){"bank", .keep = true}, NULL, &diag);
        injected = inject_stop();
        if (loaded && !undone)
            test_run(host, "rollback bank keep");
        cr_assert_str_eq(test_hash(host), hash, "call %lu", n);
    }
    cr_assert_gt(n, 50);
    build_release(build);
    test_take_log(host);
    test_run(host, "tick 5");
    assert_heard(host, "pay bob; pay ann");
    test_host_destroy(host);
}

static const char *bank(const char *name, const char *source)
{
    return compile_plugin(name, formatted("RH_PLUGIN(\"bank\", \"1.0.0\"); %s", source));
}

#define PURSE "RH_COMPONENT(P, \"bank:purse\", (int, coins));"
#define WALLET "RH_COMPONENT(W, \"bank:wallet\", (int, coins));"

Test(renames, can_be_declared_late_unless_both_keys_have_values)
{
    const char *declared = bank("declared", WALLET "RH_RENAMED_KEY(W, \"bank:purse\");");
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, bank("old", PURSE));
    test_run(host, "spawn ann {\"bank:purse\": {\"coins\": 5}}");
    test_load(host, bank("undeclared", WALLET));
    test_run(host, "spawn bob {\"bank:wallet\": {\"coins\": 1}}");
    test_load(host, declared);
    assert_contains(test_take_log(host), "the values of bank:purse do not move to bank:wallet");
    assert_result(host, "get ann bank:purse", "{'coins': 5}");
    assert_result(host, "get bob bank:wallet", "{'coins': 1}");
    test_run(host, "destroy bob");
    test_load(host, declared);
    assert_result(host, "get ann bank:wallet", "{'coins': 5}");
    test_host_destroy(host);
}

#define CONVERTER(name, effect) \
    "static bool " name "(const rh_old *old, P *p) { p->coins " effect "; return true; }"
#define TIMER(name) "static void " name "(rh_world *w, rh_entity e) {} RH_TIMER(" name ");"

Test(renames, that_contradict_the_build_are_refused)
{
    static const char *const cases[][2] = {
        {PURSE WALLET "RH_RENAMED_KEY(W, \"bank:purse\");", "bank:purse is still declared"},
        {WALLET "RH_RENAMED_KEY(W, \"shop:purse\");", "cannot take another's values"},
        {PURSE WALLET "RH_RENAMED_KEY(W, \"bank:a\"); RH_RENAMED_KEY(P, \"bank:a\");",
         "two new names"},
        {TIMER("a") TIMER("b") "RH_RENAMED_TIMER(a, b);", "'a' is still a timer"},
        {"void b(rh_world *, rh_entity); RH_RENAMED_TIMER(a, b);", "not declared with RH_TIMER"},
        {"RH_ENUM(E, int, (A, 0), (B, 1)); RH_RENAMED_CONSTANT(E, A, B);", "E still has 'A'"},
        {PURSE CONVERTER("f", "++") "RH_CONVERT_FROM(f, P, 0);", "raise its RH_LAYOUT_VERSION"},
        {PURSE CONVERTER(
             "f",
             "++") "RH_LAYOUT_VERSION(P, 1); RH_CONVERT_FROM(f, P, 0); RH_CONVERT_FROM(f, P, 0);",
         "a second conversion for bank:purse from version 0"},
    };
    TestHost *host = test_host((rh_host_options){0});
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_contains(test_fail(host, "bad_plugin", "load %s", bank("bad", cases[i][0])),
                        cases[i][1]);
    test_host_destroy(host);
}

Test(renames, a_conversion_from_a_version_runs_for_that_version_alone)
{
    const char *cents =
        "RH_MIGRATE(P);" CONVERTER("cents", "*= 100") "RH_CONVERT_FROM(cents, P, 0);";
    const char *grown = "RH_COMPONENT(P, \"bank:purse\", (int, gems), (int, coins));";
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, bank("zero", PURSE));
    test_run(host, "spawn ann {\"bank:purse\": {\"coins\": 5}}");
    test_run(host, "checkpoint zero");
    assert_json(test_load(host, bank("one", formatted(PURSE "RH_LAYOUT_VERSION(P, 1); %s", cents))),
                "{'components': [{'verdict': 'migrate', 'loss': true}]}");
    assert_json(
        test_load(host, bank("grown", formatted("%s RH_LAYOUT_VERSION(P, 1); %s", grown, cents))),
        "{'components': [{'verdict': 'migrate', 'loss': false}]}");
    assert_result(host, "get ann bank:purse", "{'coins': 500}");

    test_load(
        host,
        bank("two",
             PURSE
             "RH_LAYOUT_VERSION(P, 2);" CONVERTER("a", "*= 1000") CONVERTER("b", "*= 10") CONVERTER(
                 "c",
                 "= -1") "RH_CONVERT(c, P); RH_CONVERT_FROM(a, P, 0); RH_CONVERT_FROM(b, P, 1);"));
    assert_result(host, "get ann bank:purse", "{'coins': 5000}");
    test_run(host, "rewind checkpoint zero");
    assert_result(host, "get ann bank:purse", "{'coins': 5000}");

    test_take_log(host);
    test_load(host,
              bank("stale",
                   formatted("%s RH_LAYOUT_VERSION(P, 2);" CONVERTER("c", "++") "RH_CONVERT(c, P);",
                             grown)));
    assert_contains(test_take_log(host),
                    "RH_CONVERT runs 'c' on values that have version 2 already");
    test_host_destroy(host);
}
