// `rollback` and `rollback keep`, after the game has gone on under the rejected build.
#include "support/story.h"

TestSuite(rollback, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

static const char *bank(const char *name, const char *fields, const char *more)
{
    return compile_plugin(name,
                          formatted("RH_PLUGIN(\"bank\", \"1.0.0\");"
                                    "RH_STRUCT(Spot, (float, x), (float, y));"
                                    "RH_COMPONENT(Purse, \"bank:purse\", %s); %s",
                                    fields,
                                    more));
}

Test(rollback, the_plain_command_warns_of_what_keep_keeps)
{
    const char *old = bank("old", "(int, gold)", "");
    const char *new = bank("new", "(int, gems), (int, gold)", "RH_MIGRATE(Purse);");
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, old);
    test_run(host, "spawn ann {\"bank:purse\": {\"gold\": 500}}");
    test_run(host, "spawn bob {\"bank:purse\": {\"gold\": 7}}");

    test_load(host, new);
    test_run(host, "set ann bank:purse {\"gold\": 400}");
    test_take_log(host);
    assert_result(host,
                  "rollback bank keep",
                  "{'components': [{'restored': 0, 'overwritten': 0}]}");
    assert_result(host, "get ann bank:purse", "{'gold': 400}");
    cr_assert_null(strstr(test_take_log(host), "warning"));

    test_load(host, new);
    test_run(host, "set ann bank:purse {\"gold\": 300}");
    test_run(host, "set bob bank:purse {\"gems\": 1}");
    assert_contains(test_text(host, "rollback bank"), "warning: 1 of bank:purse had changed");
    assert_result(host, "get ann bank:purse", "{'gold': 400}");
    const char *log = test_take_log(host);
    assert_contains(log, "warning: bank:purse: 1 value had changed since the reload");
    assert_contains(log, "`rollback bank keep`");

    const char *advice = strstr(log, "recover bank:purse");
    test_run(host, "%.*s", (int)strcspn(advice, "`"), advice);
    assert_result(host, "get ann bank:purse", "{'gold': 300}");
    test_host_destroy(host);
}

Test(rollback, keep_restores_each_field_that_was_lost_and_no_other)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host,
              bank("old",
                   "(int64_t, gold), (int, debt), (double, luck), (Spot, path[3]), (char, tag[8]),"
                   "(rh_text, motto), (rh_text, note)",
                   ""));
    test_run(
        host,
        "spawn ann {\"bank:purse\": {\"gold\": 500, \"debt\": 9, \"luck\": 0.1, \"motto\": "
        "\"a\", \"note\": \"n\", \"tag\": \"abcdefg\", \"path\": [{\"x\": 1}, {}, {\"y\": 3}]}}");
    test_run(host, "spawn bob {\"bank:purse\": {\"gold\": 5000000000, \"tag\": \"b\"}}");
    test_run(host, "spawn cy {\"bank:purse\": {\"debt\": 1}}");
    test_load(host,
              bank("new",
                   "(int, coins), (float, luck), (Spot, path[2]), (char, tag[4]), (rh_text, motto)",
                   "RH_MIGRATE(Purse); RH_RENAMED(Purse, gold, coins);"));
    assert_contains(test_take_log(host), "`rehull ctl rollback bank keep`");
    test_run(host, "set ann bank:purse {\"coins\": 400, \"motto\": \"b\", \"path\": [{\"x\": 2}]}");
    test_run(host, "set bob bank:purse {\"coins\": 1, \"tag\": \"c\"}");
    test_run(host, "remove cy bank:purse");
    test_run(host, "spawn dee {\"bank:purse\": {\"coins\": 4}}");
    test_run(host, "tick 2");

    assert_result(host,
                  "rollback bank keep",
                  "{'components': [{'restored': 2, 'overwritten': 1}]}");
    assert_result(host,
                  "get ann bank:purse",
                  "{'gold': 400, 'debt': 9, 'luck': 0.1, 'tag': 'abcdefg', 'motto': 'b', "
                  "'note': 'n', 'path': [{'x': 2}, {'x': 0}, {'y': 3}]}");
    assert_result(host, "get bob bank:purse", "{'gold': 5000000000, 'tag': 'c'}");
    assert_result(host, "get cy bank:purse", "null");
    assert_result(host, "get dee bank:purse", "{'gold': 4}");
    test_host_destroy(host);
}

Test(rollback, keep_undoes_a_conversion_and_a_drop)
{
    const char *fields = "(int, gold), (int, visits)";
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, bank("old", fields, ""));
    test_run(host, "spawn ann {\"bank:purse\": {\"gold\": 5}}");
    test_run(host, "spawn bob {\"bank:purse\": {}, \"tag:poor\": {}}");
    test_load(host,
              bank("cents",
                   fields,
                   "static bool f(const rh_old *old, Purse *p) { p->gold *= 100; return true; }"
                   "RH_LAYOUT_VERSION(Purse, 1); RH_CONVERT(f, Purse);"));
    test_run(host, "set ann bank:purse {\"visits\": 3}");
    test_run(host, "set bob bank:purse {\"gold\": 200}");
    assert_result(host,
                  "rollback bank keep",
                  "{'components': [{'restored': 2, 'overwritten': 1}]}");
    assert_result(host, "get ann bank:purse", "{'gold': 5, 'visits': 3}");
    assert_result(host, "get bob bank:purse", "{'gold': 0}");

    test_load(host, bank("dropping", "(int, gold)", ""));
    test_run(host, "set ann bank:purse {\"gold\": 1}");
    assert_result(host,
                  "rollback bank keep",
                  "{'components': [{'restored': 2, 'overwritten': 1}]}");
    assert_result(host, "get ann bank:purse", "{'gold': 5, 'visits': 3}");
    test_host_destroy(host);
}

static const char *build_of(TestHost *host)
{
    return json_string_value(
        json_object_get(json_array_get(test_run(host, "plugins"), 0), "build"));
}

Test(rollback, a_named_build_must_be_the_one_that_runs)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, bank("one", "(int, a)", ""));
    const char *first = build_of(host);
    test_load(host, bank("two", "(int, b)", ""));
    const char *second = build_of(host);
    assert_contains(test_fail(host, "refused", "rollback bank keep %s", first), second);
    assert_contains(test_fail(host, "usage", "rollback bank kepe"), "expected `keep`");
    test_fail(host, "usage", "rollback bank keep keep");
    cr_assert_str_eq(build_of(host), second);
    test_run(host, "rollback bank keep %s", second);
    cr_assert_str_eq(build_of(host), first);
    test_host_destroy(host);
}
