#include "console/game.h"

#include <sys/stat.h>
#include <unistd.h>

GAME_SUITE(worlds);

Test(worlds, are_made_addressed_and_destroyed)
{
    const char *hash = test_hash(host);
    test_run(host, "make-world furnished");
    test_run(host, "in furnished spawn wizard {\"game:mana\": {\"value\": 1}}");
    assert_result(host,
                  "worlds",
                  "[{'name': 'main', 'entities': 1}, {'name': 'holder', 'entities': 0},"
                  " {'name': 'furnished', 'entities': 2}]");
    assert_result(host, "in furnished get chair", "{}");
    assert_result(host, "in furnished get wizard game:mana", "{'value': 1}");
    assert_result(host, "in furnished in main get wizard game:mana", "{'value': 20}");
    cr_assert_str_neq(test_hash(host), hash);

    assert_refused("taken", "make-world furnished", "already");
    assert_refused("bad_value", "make-world \"\"", "1 to 255 bytes");
    assert_refused("not_found", "in furnishd count", "did you mean 'furnished'?");
    assert_refused("usage", "in furnished", "usage: in WORLD COMMAND");
    assert_refused("misuse", "destroy-world main", "built in");
    assert_refused("misuse", "destroy-world holder", "built in");

    test_run(host, "destroy-world furnished");
    assert_refused("not_found", "in furnished count", "no world 'furnished'");
    cr_assert_str_eq(test_hash(host), hash);
}

Test(worlds, commands_nest_to_a_limit)
{
    const char *line = "count";
    for (int depth = 0; depth < 16; depth++)
        line = formatted("in main %s", line);
    assert_result(host, line, "1");
    assert_refused("limit", formatted("in main %s", line), "nest more than 16 deep");
}

Test(worlds, a_dump_or_a_save_gives_another_host_an_equal_world)
{
    test_run(host, "set wizard game:odd {\"target\": \"wizard\"}");
    test_run(host, "tick 2");
    assert_json(test_run(host, "save \"a world.save\""), "{'tick': 2}");
    assert_json(test_run(host, "dump file.json"), "{'path': 'file.json'}");
    cr_assert_str_eq(read_file("file.json", NULL), formatted("%s\n", test_text(host, "dump")));

    TestHost *dumped = test_host((rh_host_options){0});
    assert_result(dumped, "scene file.json", "{'spawned': 1, 'merged': 0}");
    cr_assert_str_eq(test_hash(dumped), test_hash(host));
    test_host_destroy(dumped);

    TestHost *saved = test_host((rh_host_options){.save_file = "a world.save"});
    cr_assert_str_eq(test_hash(saved), test_hash(host));
    test_host_destroy(saved);
}

Test(worlds, a_file_that_cannot_be_used_is_named_and_left_alone)
{
    test_run(host, "save world.save");
    cr_assert(mkfifo("pipe", 0600) == 0);
    write_file("bad.json", "{\n  oops");
    assert_refused("taken", "dump world.save", "is a save");
    assert_refused("io", "dump pipe", "not a regular file");
    assert_refused("io", "dump missing/file.json", "missing/file.json");
    assert_refused("usage", "dump \"\"", "cannot be empty");
    assert_refused("io", "scene missing.json", "missing.json");
    assert_refused("bad_value", "scene bad.json", "bad.json:2:");
    assert_refused("usage", "save", "file");
    assert_contains(test_fail(host, "io", "save missing/world.save"), "missing");
}

Test(worlds, a_dump_replaces_the_file_that_a_link_leads_to)
{
    write_file("real.json", "old");
    cr_assert(chmod("real.json", 0600) == 0 && symlink("real.json", "link.json") == 0);
    test_run(host, "dump link.json");
    assert_contains(read_file("real.json", NULL), "wizard");
    struct stat status;
    cr_assert(stat("real.json", &status) == 0 && (status.st_mode & 0777) == 0600);
}
