// Loading through the console, and what it reports of plugins, components and time.
#include "console/game.h"
#include "plan/declaration_json.h"

GAME_SUITE(plugins);

static const char *build_coins(const char *name, const char *fields)
{
    return compile_plugin(name,
                          formatted("RH_PLUGIN(\"coins\", \"1.0.0\");"
                                    "RH_COMPONENT(Purse, \"coins:purse\", %s);",
                                    fields));
}

static json_t *coins(void)
{
    return json_find(test_run(host, "plugins"), "name", "coins");
}

Test(plugins, load_and_rollback_report_what_they_did)
{
    assert_json(test_load(host, build_coins("one", "(int, gold)")),
                "{'components': [{'key': 'coins:purse', 'verdict': 'new', 'values': 0}]}");
    assert_json(coins(), "{'version': '1.0.0', 'state': 'running', 'can_roll_back': false}");
    assert_contains(json_string_value(json_object_get(coins(), "origin")), "one.so");
    test_run(host, "set wizard coins:purse {\"gold\": 9}");

    const char *shown = test_text(host, "load %s", build_coins("two", "(int, gold), (int, tin)"));
    assert_contains(shown, "coins:purse  drop     1\ncoins:purse changed:\n  + tin");
    assert_result(host, "get wizard coins:purse", "null");
    test_run(host, "tick 59");
    assert_json(coins(), "{'can_roll_back': true, 'on_probation': true}");
    test_run(host, "tick");
    assert_json(coins(), "{'on_probation': false}");

    assert_contains(test_text(host, "rollback coins"),
                    "RESTORED\ncoins:purse  migrate  0       1\n");
    assert_result(host, "get wizard coins:purse", "{'gold': 9}");
    assert_result(host,
                  "history 2",
                  "[{'id': 3, 'kind': 'reload'}, {'kind': 'rollback', 'tick': 60}]");
    assert_result(host, "history 4", "[]");
    assert_result(host,
                  "stats",
                  "{'reloads': [{'plugins': ['game']}, {'id': 2}, {'kind': 'reload'}, {'id': 4}]}");

    assert_refused("not_found", "rollback coin", "did you mean 'coins'?");
    assert_refused("not_found", "unload coin", "did you mean 'coins'?");
    assert_contains(test_fail(host, "refused", "unload game"), "the host program itself");
    assert_refused("bad_plugin", "load coins", "`load` takes a path; coins came from");
    assert_refused("usage", "history soon", "AFTER must be");
    write_file("empty.so", "");
    assert_contains(test_fail(host, "bad_plugin", "load two.so empty.so"), "empty.so");
    assert_result(host, "get wizard coins:purse", "{'gold': 9}");
}

Test(plugins, a_groups_rollback_counts_restored_values_for_their_owner)
{
    const char *first = compile_plugin("first", "RH_PLUGIN(\"a\", \"1.0.0\");");
    test_load(host, first, build_coins("one", "(int, gold)"));
    test_run(host, "set wizard coins:purse {}");
    test_load(host, first, build_coins("two", "(int, gold), (int, tin)"));
    test_take_log(host);
    assert_result(host, "rollback a", "{'components': [{'key': 'coins:purse', 'restored': 1}]}");
    const char *build = json_string_value(json_object_get(coins(), "build"));
    assert_contains(test_take_log(host),
                    formatted("coins: rolled back to build %s; 1 value restored", build));
}

Test(plugins, orphans_are_shown_edited_and_declared)
{
    test_load(host, build_coins("one", "(int, gold)"));
    test_run(host, "set wizard coins:purse {\"gold\": 9}");
    assert_result(host, "unload coins", "{'components': [{'verdict': 'orphan', 'values': 1}]}");
    assert_result(host, "get wizard", "{'coins:purse': {'gold': 9}}");
    test_run(host, "set wizard coins:purse {\"gold\": 10}");
    test_run(host, "spawn {\"coins:purse\": {}, \"tag:rich\": {}}");
    assert_result(host, "count coins:purse", "2");

    json_t *components = test_run(host, "components");
    assert_json(json_array_get(components, 0),
                "{'key': 'coins:purse', 'owner': 'coins', 'orphan': true, 'count': 2,"
                " 'layout': {'fields': [{'name': 'gold'}]}}");
    cr_assert(json_integer_value(json_object_get(json_array_get(components, 0), "bytes")) >= 8);
    assert_json(json_find(components, "key", "tag:rich"), "{'owner': null, 'orphan': false}");

    json_t *declarations = test_run(host, "declarations");
    assert_json(declarations,
                "{'policy': 'drop', 'plugins': [{'name': 'game'}],"
                " 'orphans': [{'key': 'coins:purse', 'layout': {'size': 4}}],"
                " 'values': {'coins:purse': 2, 'game:mana': 1, 'game:odd': 0}}");
    Diag diag;
    PluginDecl *baseline =
        plugin_decl_from_json(json_array_get(json_object_get(declarations, "plugins"), 0), &diag);
    cr_assert(baseline, "%s", diag.message);
    plugin_decl_free(baseline);

    test_run(host, "load one.so");
    assert_result(host, "get wizard coins:purse", "{'gold': 10}");
}

Test(plugins, stats_show_time_and_matches)
{
    assert_result(host, "stats", "{'slowest': null, 'tick_time': {'samples': 0, 'max_us': 0}}");
    test_run(host, "make-world cave");
    test_run(host, "in cave spawn {\"game:mana\": {}}");
    test_run(host, "in holder spawn {\"game:mana\": {}}");
    test_run(host, "tick 40");
    json_t *stats = test_run(host, "stats");
    assert_json(stats,
                "{'tick': 40, 'tick_time': {'samples': 40}, 'slowest': 'game:regenerate',"
                " 'systems': [{'name': 'game:regenerate', 'phase': 'tick', 'entities': 2}],"
                " 'plugins': [{'name': 'game', 'entities': 2}]}");
    assert_json(json_find(json_object_get(stats, "components"), "key", "game:mana"),
                "{'count': 3}");
}

Test(tick_times, percentiles_cover_the_latest_ticks)
{
    TickTimes times = {0};
    tick_times_add(&times, 0, 999999999);
    for (int64_t i = 1; i <= TICK_WINDOW; i++)
        tick_times_add(&times, 0, i * 1000);
    json_t *json = tick_times_to_json(&times);
    assert_json(json, "{'samples': 1024, 'median_us': 512, 'p95_us': 973, 'max_us': 1024}");
    json_t *series = json_object_get(json, "series_us");
    cr_assert_eq(json_array_size(series), TICK_SERIES);
    assert_json(json_array_get(series, TICK_SERIES - 1), "1024");
    json_decref(json);
}
