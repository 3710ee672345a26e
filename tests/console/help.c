// Help, completion, and answers as people read them.
#include "console/commands.h"
#include "console/game.h"

GAME_SUITE(help);

Test(help, lists_every_command_with_its_usage)
{
    json_t *entries = test_run(host, "help");
    assert_json(json_find(entries, "name", "get"), "{'usage': 'get ENTITY [KEY]'}");
    assert_json(json_find(entries, "name", "game:say"),
                "{'usage': 'game:say TO:text AT:Vec2 [TEXT:text...]', 'help': 'say something'}");
    cr_assert_str_eq(test_text(host, "help game:hush"), "game:hush  silence the wizard");
    assert_refused("usage", "help gte", "did you mean 'get'?");
    assert_refused("usage", "exit", "`quit` stops the host itself");
}

Test(help, the_manual_has_every_command)
{
    const char *manual = read_file(SOURCE_DIR "/docs/console.md", NULL);
    for (size_t i = 0; builtin_at(i); i++) {
        const char *space = *builtin_at(i)->arguments ? " " : "";
        assert_contains(
            manual,
            formatted("`%s%s%s`", builtin_at(i)->name, space, builtin_at(i)->arguments));
    }
}

static json_t *complete(const char *text)
{
    Text word = {0};
    word_quote(text, &word);
    json_t *result = test_run(host, "complete %s", text_string(&word));
    text_free(&word);
    return result;
}

Test(help, completion_knows_what_each_word_is)
{
    test_run(host, "spawn \"wise owl\"");
    test_run(host, "in holder spawn witch");
    static const char *const cases[][2] = {
        {"de", "{'start': 0, 'matches': ['declarations', 'destroy', 'destroy-world']}"},
        {"game:h", "{'matches': ['game:hush']}"},
        {"get ", "{'start': 4, 'matches': ['\\'wise owl\\'', 'wizard']}"},
        {"get \"wise o", "{'start': 4, 'matches': ['\\'wise owl\\'']}"},
        {"set wizard game:m", "{'start': 11, 'matches': ['game:mana']}"},
        {"set wizard game:mana ", "{'matches': []}"},
        {"remove wizard game:mana g", "{'matches': []}"},
        {"count game:mana (game:odd|!game:s", "{'start': 27, 'matches': ['game:silenced']}"},
        {"page 0 5 game:odd game:m", "{'matches': ['game:mana']}"},
        {"in h", "{'matches': ['holder']}"},
        {"in holder ge", "{'matches': ['get']}"},
        {"in holder get wi", "{'matches': ['witch']}"},
        {"in nowhere get wi", "{'matches': []}"},
        {"unload ", "{'matches': ['game']}"},
        {"expect c", "{'matches': ['count']}"},
        {"expect wizard game:m", "{'matches': ['game:mana']}"},
        {"expect count game:m", "{'matches': ['game:mana']}"},
        {"expect error ref", "{'matches': ['refused']}"},
        {"expect error refused unl", "{'matches': ['unload']}"},
        {"game:cast wizard FR", "{'matches': ['FROST']}"},
        {"get # wi", "{'matches': []}"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_json(complete(cases[i][0]), cases[i][1]);
    cr_assert_str_eq(test_text(host, "complete get wiz"), "wizard");
}

Test(help, a_long_list_of_completions_keeps_its_ends)
{
    for (int i = 0; i < 600; i++)
        test_run(host, "spawn n%03d", i);
    json_t *result = complete("get n");
    json_t *matches = json_object_get(result, "matches");
    assert_json(result, "{'total': 600}");
    cr_assert_eq(json_array_size(matches), 500);
    assert_json(json_array_get(matches, 0), "'n000'");
    assert_json(json_array_get(matches, 499), "'n599'");
}

Test(help, people_get_aligned_tables_and_no_control_characters)
{
    test_run(host, "make-world \"h\\u00f6hle\\u001b\"");
    test_run(host, "make-world \"two\\nlines\"");
    cr_assert_str_eq(test_text(host, "in holder worlds"),
                     "NAME          ENTITIES\n"
                     "main          1\n"
                     "holder        0\n"
                     "h\xc3\xb6hle\\x1b     0\n"
                     "\"two\\nlines\"  0");
    cr_assert_str_eq(test_text(host, "tick 2"), "tick 2");
    cr_assert_str_eq(test_text(host, "status"), "tick 2, running at 60 Hz");
    cr_assert_str_eq(test_text(host, "get wizard game:odd"), "null");
    cr_assert_str_eq(test_text(host, "count"), "1");
    cr_assert_str_empty(test_text(host, "pause"));
    assert_contains(test_text(host, "page 0 9"), "wizard  {\"game:mana\": {\"value\": 22");
    assert_contains(test_text(host, "plugins"), "game  1.2.3");
    assert_contains(test_text(host, "stats"), "game:regenerate  tick");
    assert_contains(test_text(host, "history"), "1. load at tick 0\n  game");
}
