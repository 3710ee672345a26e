#include "console/game.h"

GAME_SUITE(plugin_commands);

Test(plugin_commands, words_fill_the_fields_in_order)
{
    assert_result(host, "game:cast wizard FROST", "'wizard 5 3 0 in main'");
    assert_result(host, "game:cast null 7 200 true", "'nobody 7 200 1 in main'");
    const char *handle = test_text(host, "in holder spawn 12");
    assert_result(host, "in holder game:cast 12 FIRE", "'12 0 3 0 in holder'");
    assert_json(test_run(host, "in holder game:cast %s FIRE", handle), "'12 0 3 0 in holder'");
    assert_result(host, "game:hush", "null");
    assert_result(host, "get wizard game:silenced", "{}");
}

Test(plugin_commands, a_last_string_takes_the_rest_of_the_line)
{
    assert_result(host, "game:say 42 {\"y\": 2}", "'<42> 2\\n<hello>'");
    assert_result(host, "game:say \"a b\" {} 1  two \"#3\" # four", "'<a b> 0\\n<1  two #3>'");
    assert_result(host, "game:say a {} [sic", "'<a> 0\\n<[sic>'");
    cr_assert_str_eq(test_text(host, "game:say a {} \"\\u001b[2J\""), "<a> 0\n<\\x1b[2J>");
}

Test(plugin_commands, a_wrong_argument_gets_the_cause_and_the_usage)
{
    const char *usage = "game:cast WHO:entity SCHOOL:FIRE|FROST [POWER:u8] [LOUD:bool]";
    assert_refused("usage",
                   "game:cast wizard",
                   formatted("'school' is missing\n  usage: %s", usage));
    assert_refused("usage", "game:cast wizard FIRE 1 true 1", "too many arguments");
    assert_refused("usage", "game:hush now", "usage: game:hush");
    assert_refused("usage", "game:csat", "did you mean 'game:cast'?");
    assert_refused("no_entity", "game:cast wizzard FIRE", "did you mean 'wizard'?");
    assert_refused("bad_value", "game:cast wizard FIER", "did you mean 'FIRE'?");
    assert_refused("bad_value", "game:cast wizard FIRE 256", "field 'power'");
    assert_refused("bad_value", "game:cast wizard FIRE much", "expected a whole number");
    assert_refused("bad_value", "game:say 12345678 {}", "room for 7");
    assert_refused("bad_value", "game:say a {\"y\": }", "in the JSON value, column");
    assert_refused("bad_value", "game:say a {} \xff", "not UTF-8");
    assert_refused("cancelled", "game:cast wizard FIRE 0", "wizard 0 0 0 in main");
}

Test(plugin_commands, a_fault_fails_the_command_and_suspends_the_plugin)
{
    test_load(
        host,
        compile_plugin("frail",
                       SOURCE(RH_PLUGIN("frail", "1.0.0"); static bool snap(rh_world * world) {
                           rh_spawn(world);
                           __builtin_trap();
                       } RH_COMMAND(snap, "snap", "break");)));
    const char *hash = test_hash(host);
    test_fail(host, "fault", "frail:snap");
    cr_assert_str_eq(test_hash(host), hash);
    assert_json(json_find(test_run(host, "plugins"), "name", "frail"), "{'state': 'suspended'}");
    test_fail(host, "no_owner", "frail:snap");
}
