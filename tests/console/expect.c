#include "console/game.h"

GAME_SUITE(expect);

Test(expect, compares_the_given_fields_in_their_own_types)
{
    test_run(host,
             "set wizard game:odd {\"single\": 0.1, \"precise\": -0.0, \"school\": \"FROST\","
             " \"target\": \"wizard\", \"huge\": \"9007199254740993\"}");
    test_run(host,
             "expect wizard game:odd {\"single\": 0.10000000149, \"precise\": 0, \"school\": 5,"
             " \"target\": \"wizard\"}");
    test_run(host, "expect wizard game:odd {}");
    assert_refused("expectation", "expect wizard game:odd {\"huge\": 9007199254740992}", "993");
    assert_refused("expectation",
                   "expect wizard game:mana {\"value\": 21}",
                   "game:mana of 'wizard': expected {\"value\": 21}, found {\"value\": 20");
    assert_refused("bad_value", "expect wizard game:mana {\"valeu\": 20}", "did you mean 'value'?");
    assert_refused("usage", "expect wizard game:mana", "usage: expect");
}

Test(expect, null_is_absence)
{
    test_run(host, "expect wizard game:silenced null");
    assert_refused("expectation", "expect wizard game:silenced {}", "expected {}, found null");
    assert_refused("expectation", "expect wizard game:place {\"x\": 0}", "found null");
    assert_refused("expectation", "expect wizard game:mana null", "expected null, found {");
    test_run(host, "spawn count");
    test_run(host, "expect \"count\" game:mana null");
}

Test(expect, counts)
{
    test_run(host, "expect count game:mana !game:silenced 1");
    test_run(host, "in holder expect count 0");
    assert_refused("expectation", "expect count game:mana 2", "game:mana: expected 2, found 1");
    assert_refused("usage", "expect count game:mana", "N must be a whole number");
}

Test(expect, judges_the_answer_of_another_command)
{
    test_run(host, "expect error no_entity get nobody");
    test_run(host, "expect error bad_plugin load missing.so");
    test_run(host, "expect result {\"tick\": 2} tick 2");
    test_run(host, "expect result [{\"name\": \"game\", \"state\": \"running\"}] plugins");
    test_run(host, "expect result \"wizard 0 3 0 in main\" game:cast wizard FIRE");
    test_run(host, "in holder expect result 0 count");
    assert_refused("expectation", "expect error absent count", "absent, found the result 1");
    assert_refused("expectation", "expect error absent get nobody", "found no_entity: ");
    assert_refused("expectation", "expect result 2 count", "expected 2, found 1");
    assert_refused("expectation", "expect result [] plugins", "expected [], found [{");
    assert_refused("expectation", "expect result {} get wizard", "expected {}, found {");
    assert_refused("no_entity", "expect result null get nobody", "nobody");
    assert_refused("usage", "expect error refusd quit", "did you mean 'refused'?");
    cr_assert(!rh_host_should_quit(host->host));
}
