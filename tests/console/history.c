// What the history holds of a load beyond its report, and what `plugins` promises of a rollback.
#include "console/game.h"

GAME_SUITE(history);

#define COINS(fields) \
    "RH_PLUGIN(\"coins\", \"1.0.0\"); RH_COMPONENT(Purse, \"coins:purse\", " fields ");"

static json_t *latest(size_t back)
{
    json_t *events = test_run(host, "history");
    return json_array_get(events, json_array_size(events) - 1 - back);
}

static json_t *coins(void)
{
    return json_find(test_run(host, "plugins"), "name", "coins");
}

Test(history, a_rollback_is_promised_only_while_it_works)
{
    test_load(host, compile_plugin("one", COINS("(int, gold)")));
    test_run(host, "set wizard coins:purse {\"gold\": 9}");
    test_load(host, compile_plugin("two", COINS("(int, gold), (int, tin)")));
    json_t *reload = latest(0);
    assert_json(reload,
                formatted("{'failed': false, 'builds': [%s]}",
                          json_line(json_object_get(coins(), "build"))));
    assert_contains(json_line(json_object_get(reload, "files")), "two.so");
    assert_result(
        host,
        formatted("at %s get wizard coins:purse", json_line(json_object_get(reload, "checkpoint"))),
        "{'gold': 9}");
    assert_json(coins(), "{'can_roll_back': true}");

    test_load(host,
              compile_plugin("shop",
                             "RH_PLUGIN(\"shop\", \"1.0.0\"); RH_DEPENDS(\"coins\", \"^1.0.0\");"
                             "RH_COMPONENT(Purse, \"coins:purse\", (int, gold), (int, tin));"
                             "RH_QUERY(purses, RH_READ(Purse));"));
    assert_json(coins(), "{'can_roll_back': false}");
    test_fail(host, "refused", "rollback coins");
    assert_json(latest(0), "{'kind': 'refused', 'failed': true}");
    test_run(host, "unload shop");
    assert_json(coins(), "{'can_roll_back': true}");
    test_run(host, "rollback coins");
}

Test(history, it_has_all_of_a_compilers_warnings_and_the_log_their_start)
{
    Text source = {0};
    text_add(&source, "#include <rehull/plugin.h>\n" COINS("(int, gold)") "\n");
    for (int i = 0; i < 500; i++)
        text_format(&source, "#warning %0100d.\n", i);
    write_file("coins.c", keep_text(&source));
    test_load(host, "coins.c");
    assert_json(latest(1), "{'kind': 'warning', 'failed': false, 'plugins': ['coins']}");
    assert_contains(json_string_value(json_object_get(latest(1), "message")), "0499.");
    const char *log = test_take_log(host);
    assert_contains(log, "`rehull ctl history` has the rest");
    cr_assert_null(strstr(log, "0499."));
}

Test(history, long_events_push_old_ones_out_sooner)
{
    enum {
        LONG = 3 << 20
    };
    char *message = keep_memory(calloc(LONG + 1, 1));
    memset(message, 'x', LONG);
    History history = {0};
    for (int i = 0; i < 20; i++)
        history_add(&history, &(HistoryEntry){.message = message});
    cr_assert_eq(history_next(&history, 0)->id, 20 - HISTORY_BYTES / LONG + 1);
    cr_assert_leq(history.bytes, HISTORY_BYTES);
    history_free(&history);
}
