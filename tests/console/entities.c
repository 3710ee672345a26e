#include "console/game.h"

GAME_SUITE(entities);

Test(entities, spawn_gives_a_handle_that_names_the_entity)
{
    const char *handle = test_text(host, "spawn {\"game:mana\": {\"max\": 7}, \"tag:boss\": {}}");
    cr_assert(handle[0] == '@' && strchr(handle, '.'));
    assert_json(test_run(host, "get %s", handle),
                "{'game:mana': {'value': 20, 'max': 7}, 'tag:boss': {}}");
    assert_json(test_run(host, "get %s", test_text(host, "spawn")), "{}");
    test_run(host, "spawn \"{a name} # with spaces\"");
    assert_result(host, "get \"{a name} # with spaces\" game:mana", "null");
}

Test(entities, observers_see_a_spawn_with_its_name_and_values)
{
    test_take_log(host);
    test_run(host, "spawn imp {\"game:watched\": {}, \"game:mana\": {\"value\": 3}}");
    assert_contains(test_take_log(host), "imp spawned with 3");
    test_run(host, "set wizard game:watched {}");
    assert_contains(test_take_log(host), "wizard entered with 20");
}

Test(entities, set_merges_and_remove_and_destroy_take_away)
{
    test_run(host, "set wizard game:mana {\"value\": 5}");
    test_run(host, "set wizard game:mana { \"max\" : 6 } # the value stays\r\n");
    assert_result(host, "get wizard game:mana", "{'value': 5, 'max': 6}");
    test_run(host, "set wizard game:odd {\"small\": -1}");
    assert_result(host, "get wizard game:odd", "{'small': -1, 'title': 'novice'}");
    test_run(host, "remove wizard game:odd");
    test_run(host, "set wizard game:mana null");
    assert_result(host, "get wizard", "{}");

    const char *handle = test_text(host, "spawn imp");
    test_run(host, "destroy imp");
    test_run(host, "spawn imp");
    assert_result(host, formatted("get %s", handle), "null");
    test_fail(host, "no_entity", "destroy %s", handle);
}

Test(entities, copy_and_move_keep_the_values)
{
    test_run(host, "set wizard game:mana {\"value\": 5}");
    const char *handle = test_text(host, "copy wizard twin");
    assert_result(host, "get twin game:mana", "{'value': 5}");
    cr_assert_str_eq(test_text(host, "move twin main"), handle);
    const char *moved = test_text(host, "move twin holder");
    cr_assert_str_neq(moved, handle);
    assert_result(host, formatted("get %s", handle), "null");
    test_fail(host, "no_entity", "destroy %s", handle);
    assert_json(test_run(host, "in holder get %s game:mana", moved), "{'value': 5}");
    test_run(host, "spawn twin");
    assert_refused("taken", "in holder move twin main", "'twin' is taken in world 'main'");
    assert_refused("taken", "copy wizard twin", "'twin' is taken");
}

Test(entities, every_value_is_equal_after_get_then_set)
{
    static const char *const values[] = {
        "{'small': -128, 'wide': '-9223372036854775808', 'huge': '18446744073709551615'}",
        "{'wide': 9007199254740992, 'huge': '9007199254740993'}",
        "{'single': 'NaN', 'precise': '-Infinity'}",
        "{'single': 0.1, 'precise': 5e-324}",
        "{'single': -0.0, 'precise': 1.7976931348623157e308}",
        "{'single': 3.4028235e38, 'flag': true}",
        "{'title': '12345678', 'school': 'FROST'}",
        "{'title': [255, 1], 'school': 200}",
        "{'title': '\\u001b# }\\n\\u00e9', 'target': '@4000000000.7'}",
        "{'target': null, 'path': [{'x': 1}, {'y': 2}]}",
    };
    for (size_t i = 0; i < LENGTH(values); i++) {
        char *json = strdup(values[i]);
        for (char *quote = json; (quote = strchr(quote, '\''));)
            *quote = '"';
        test_run(host, "set wizard game:odd %s", json);
        free(json);
        assert_result(host, "get wizard game:odd", values[i]);
        const char *hash = test_hash(host);
        const char *shown = test_text(host, "get wizard game:odd");
        test_run(host, "remove wizard game:odd");
        test_run(host, "set wizard game:odd %s", shown);
        cr_assert_str_eq(test_hash(host), hash, "%s", shown);
        test_run(host, "expect wizard game:odd %s", shown);
    }
}

Test(entities, bad_input_gets_one_message_and_changes_nothing)
{
    static const char *const cases[][3] = {
        {"usage", "spwan", "did you mean 'spawn'?"},
        {"usage", "frobnicate", "`help` lists them"},
        {"usage", "get", "too few arguments; usage: get ENTITY [KEY]"},
        {"usage", "destroy wizard now", "too many arguments"},
        {"usage", "get \"wizard", "never closed"},
        {"usage", "spawn {} imp", "the name must come before"},
        {"no_entity", "destroy @99.1", "@99.1"},
        {"no_entity", "get wizzard", "did you mean 'wizard'?"},
        {"not_found", "get wizard game:nana", "did you mean 'game:mana'?"},
        {"not_found", "set wizard game:nana {}", "did you mean 'game:mana'?"},
        {"not_found", "spawn imp {\"game:mana\": {}, \"game:plaec\": {}}", "'game:place'"},
        {"not_found", "move wizard holdr", "did you mean 'holder'?"},
        {"absent", "remove wizard game:place", "'wizard' has no game:place"},
        {"absent", "remove wizard tag:never", "has no tag:never"},
        {"taken", "spawn wizard", "'wizard' is taken"},
        {"bad_value", "spawn @imp", "only a handle starts with '@'"},
        {"bad_value", "spawn \xff", "UTF-8"},
        {"bad_value", "spawn imp [1]", "a JSON object"},
        {"bad_value", "spawn imp {\"game:mana\": {\"max\": \"x\"}}", "game:mana: field 'max'"},
        {"bad_value", "set wizard game:mana {\"value\": 1, \"mux\": 2}", "did you mean 'max'?"},
        {"bad_value", "set wizard game:mana {\"value\": 1", "in the JSON value, column"},
        {"bad_value", "set wizard game:mana {\"value\": 1,}", "trailing comma"},
        {"bad_value", "set wizard game:mana {\"value\": 1e39}", "out of range"},
        {"bad_value", "set wizard game:mana 5", "expected an object"},
        {"bad_value", "set wizard game:odd {\"flag\": true, \"small\": 128}", "-128 to 127"},
        {"bad_value", "set wizard game:odd {\"title\": \"123456789\"}", "too long"},
        {"bad_value", "set wizard game:odd {\"school\": \"FROSTY\"}", "did you mean 'FROST'?"},
        {"bad_value", "set wizard tag:\xff {}", "UTF-8"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_refused(cases[i][0], cases[i][1], cases[i][2]);
}

Test(entities, asking_about_a_string_tag_does_not_make_it)
{
    size_t keys = json_array_size(test_run(host, "components"));
    assert_result(host, "get wizard tag:never", "null");
    assert_result(host, "count tag:never", "0");
    test_run(host, "expect wizard tag:never null");
    cr_assert_eq(json_array_size(test_run(host, "components")), keys);
}
