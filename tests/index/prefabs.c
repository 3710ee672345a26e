// Prefabs: their files, their instances, and their mistakes.
#include "support/inject.h"
#include "support/story.h"

TestSuite(prefabs, .init = scratch_enter, .fini = scratch_leave);

// clang-format off
static const char camp[] = SOURCE(
    RH_PLUGIN("camp", "1.0.0");
    RH_LIST(Charges, int);
    RH_COMPONENT(Health, "camp:health", (POINTS, value, 10), (POINTS, max, 10));
    RH_COMPONENT(Weapon, "camp:weapon", (rh_text, title, "stick"), (rh_entity, wielder), (Charges, charges));
    RH_TAG(Crown, "camp:crown");
    RH_OWNER_WRITES(Crown);
    RH_RELATION(CarriedBy, "camp:carried_by", RH_DESTROY_WITH_TARGET);
    RH_PREFABS("camp.json");
    static void born(rh_batch *b, rh_cause cause) {
        if (cause == RH_CAUSE_SPAWNED)
            SAY(b->world, "%d/%d", (int)rh_read(b, Health)->value, (int)rh_read(b, Health)->max);
    }
    RH_ON_ENTER(born, RH_READ(Health));
    static void armed(rh_batch *b, rh_cause cause) {
        const Weapon *weapon = rh_read(b, Weapon);
        CHECK(b->world, weapon->wielder == rh_target(b->world, b->entities[0], CarriedBy));
        SAY(b->world, "%s", rh_chars(b->world, weapon->title));
    }
    RH_ON_ENTER(armed, RH_READ(Weapon)););

static const char mod[] = SOURCE(
    RH_PLUGIN("mod", "1.0.0");
    RH_SOFT_DEPENDS("camp", "^1.0");
    RH_PREFABS("mod.json");
    RH_STRUCT(Wish, (char, prefab[32]), (bool, crashes, false));
    static bool make(rh_world *w, const Wish *wish) {
        rh_entity made = rh_instantiate(w, wish->prefab);
        if (wish->crashes)
            __builtin_trap();
        if (!made)
            rh_reply(w, "%s", rh_last_error_text(w));
        return rh_alive(w, made);
    }
    RH_COMMAND(make, "make", "", Wish);
    static bool fill(rh_world *w, const Wish *wish) {
        return rh_fill(w, rh_find(w, "husk"), wish->prefab);
    }
    RH_COMMAND(fill, "fill", "", Wish););
// clang-format on

static const char templates[] =
    "{'chief': {'extends': 'goblin', 'camp:health': {'max': 300}, 'tag:small': null,\n"
    "           'children': {'camp:carried_by': [{'extends': 'club'},\n"
    "               {'children': {'camp:carried_by': [{'extends': 'camp:club',\n"
    "                   'camp:weapon': {'title': 'Knife'}}]}}]}},\n"
    " 'goblin': {'camp:health': {'value': 6, 'max': 6}, 'tags': ['hostile', 'small']},\n"
    " 'king': {'name': 'king', 'camp:crown': {}},\n"
    " 'guard': {'camp:health': {}, 'children': {'camp:carried_by': [\n"
    "     {'camp:weapon': {'wielder': 'king'}}]}},\n"
    " 'club': {'camp:weapon': {'title': 'Club', 'wielder': '@parent', 'charges': [1, 2]}}}";

// In `text`, ' stands for ".
static void write_json(const char *path, const char *text)
{
    char *json = (char *)formatted("%s", text);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    write_file(path, json);
}

static void edit(TestHost *host, const char *path, const char *text)
{
    write_json(path, text);
    PluginSet *plugin_set = host->console->plugin_set;
    for (uint32_t i = 0; i < plugin_set->plugins.count; i++)
        plugin_set_refresh_data(plugin_set, plugin_set->plugins.items[i]);
}

static TestHost *camp_host(void)
{
    write_json("camp.json", templates);
    write_json("mod.json",
               "{'ogre': {'extends': 'camp:goblin', 'camp:health': {'value': 9}},"
               " 'rock': {'camp:health': {}, 'tags': ['rock']}}");
    TestHost *host = test_host((rh_host_options){.on_layout_change = RH_LAYOUT_MIGRATE});
    test_load(host, story_plugin("camp", camp, "-DPOINTS=int"), story_plugin("mod", mod));
    test_take_log(host);
    return host;
}

Test(prefabs, plugins_the_console_and_scenes_make_whole_instances)
{
    TestHost *host = camp_host();
    test_run(host, "mod:make camp:chief");
    assert_heard(host, "6/300; Club; Knife");
    test_run(host, "mod:make mod:ogre");
    assert_heard(host, "9/6");
    assert_result(host, "count tag:hostile", "2");
    assert_result(host, "count tag:small", "1");
    assert_result(host,
                  "query camp:weapon",
                  "[{'components': {'camp:weapon': {'charges': [1, 2]}}}, {'name': null}]");

    test_run(
        host,
        "instantiate camp:chief grub {\"camp:health\": {\"value\": 1}, \"tag:hostile\": null}");
    assert_heard(host, "1/300; Club; Knife");
    assert_result(host, "get grub tag:hostile", "null");
    assert_result(host, "count", "9");
    test_run(host, "destroy grub");
    assert_result(host, "count", "5");

    write_json("s.json",
               "[{'extends': 'camp:chief', 'name': 'snag', 'camp:health': {'value': 2}}]");
    test_run(host, "scene s.json");
    assert_heard(host, "2/300; Club; Knife");
    test_run(host, "scene s.json");
    assert_result(host, "count", "9");

    test_run(host, "spawn husk {\"camp:health\": {\"max\": 3}}");
    test_run(host, "mod:fill camp:chief");
    test_run(host, "mod:fill camp:chief");
    assert_heard(host, "10/3; Club; Knife");
    assert_result(host, "get husk", "{'camp:health': {'max': 3}, 'tag:hostile': {}}");
    assert_result(host, "count", "13");

    assert_result(host, "complete instantiate mod:", "{'matches': ['mod:ogre', 'mod:rock']}");
    assert_json(json_find(test_run(host, "prefabs"), "name", "camp:chief"),
                "{'entities': 4, 'components': ['camp:health', 'tag:hostile']}");
    test_host_destroy(host);
}

Test(prefabs, an_instance_that_fails_leaves_nothing)
{
    TestHost *host = camp_host();
    assert_contains(test_fail(host, "cancelled", "mod:make camp:cheif"),
                    "did you mean 'camp:chief'?");
    assert_contains(test_fail(host, "not_found", "instantiate chief"),
                    "did you mean 'camp:chief'?");
    assert_contains(test_fail(host, "cancelled", "mod:make camp:king"), "only its owner may write");
    assert_contains(test_fail(host, "cancelled", "mod:make camp:guard"), "is named 'king'");
    assert_contains(
        test_fail(host, "bad_value", "instantiate camp:goblin {\"camp:health\": {\"mxa\": 1}}"),
        "did you mean 'max'?");
    write_json("s.json", "[{'extends': 'camp:chief'},\n {'extends': 'camp:gobiln'}]");
    assert_contains(test_fail(host, "not_found", "scene s.json"), "s.json:2:3: unknown prefab");
    for (uint64_t n = 1, failed = true; failed; n++) {
        inject_failure(INJECT_MEMORY, n);
        rh_host_command(host->host, "instantiate camp:chief grub");
        failed = inject_stop();
        json_int_t count = json_integer_value(test_run(host, "count"));
        cr_assert(count == 4 || (failed && count == 0));
        if (count)
            test_run(host, "destroy grub");
    }
    test_fail(host, "fault", "mod:make camp:chief true");
    assert_result(host, "count", "0");
    test_run(host, "instantiate camp:king");
    test_fail(host, "taken", "instantiate camp:king");
    test_run(host, "instantiate camp:guard");
    assert_result(host, "count camp:weapon where camp:weapon.wielder = king", "1");
    test_host_destroy(host);
}

static const char *chain_of(int length, const char *link)
{
    Text text = {0};
    text_add(&text, "{'goblin': {}");
    for (int i = 0; i < length; i++) {
        const char *before = i ? formatted("{'extends': 'p%d'}", i - 1) : "{}";
        text_format(&text,
                    ", 'p%d': {'children': {'camp:carried_by': [%s%s%s]}}",
                    i,
                    before,
                    link,
                    *link ? before : "");
    }
    text_add(&text, "}");
    return keep_text(&text);
}

Test(prefabs, a_wrong_edit_is_placed_and_named_and_the_last_good_templates_stay)
{
    const char *const cases[][3] = {
        {"{'a':\n {'camp:helth': {}}}", "camp.json:2:3:", "did you mean 'camp:health'?"},
        {"{'a':\n {'cmap:health': {}}}", "camp.json:2:3:", "did you mean 'camp:health'?"},
        {"{'a':\n {'weather:sky': {}}}", "camp.json:2:3:", "RH_DEPENDS"},
        {"{'a': {'camp:health':\n {'mxa': 1}}}", "camp.json:2:3:", "did you mean 'max'?"},
        {"{'a': {'camp:health':\n {'max': 0.5}}}", "camp.json:2:3:", "a whole number"},
        {"{'goblin': {}, 'a':\n {'extends': 'gobiln'}}", "camp.json:2:3:", "'camp:goblin'?"},
        {"{'a':\n {'extend': 'b'}}", "camp.json:2:3:", "did you mean 'extends'?"},
        {"{'a':\n {'extends': 'a'}}", "camp.json:2:3:", "camp:a -> camp:a"},
        {"{'goblin': {'extends': 'mod:ogre'}}",
         "mod.json:1:11:",
         "mod:ogre -> camp:goblin -> mod:ogre"},
        {"{'a': {'children': {'camp:carried_by': [\n {'extends': 'a'}]}}}", ":2:3:", "cycle"},
        {"{'a': {'children':\n {'camp:health': []}}}", "camp.json:2:3:", "not a relation"},
        {"{'a': {'children': {'camp:carried_by': [{},\n  3]}}}", ":2:3:", "a template is"},
        {"{'a': {'camp:weapon':\n {'wielder': '@1.1'}}}", "camp.json:2:3:", "@parent"},
        {"{'a': {'tags': [\n  1]}}", "camp.json:2:3:", "a tag is a string"},
        {"{'a': {},\n  'camp:a': {}}", "camp.json:2:3:", "already"},
        {"{'mod:a': {}}", "camp.json:1:2:", "camp's own"},
        {"{'goblin2': {}}", "mod.json:1:11:", "did you mean 'camp:goblin2'?"},
        {"[]", "camp.json:1:1:", "an object of templates"},
        {"{'a': {},}", "camp.json:1:9:", "trailing comma"},
        {"", "camp.json:1:1:", "empty"},
        {chain_of(200, ""), "camp.json:1:", "more than 256 deep"},
        {chain_of(21, ","), "camp.json:1:", "more than 1048576 entities"},
    };
    TestHost *host = camp_host();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        edit(host, "camp.json", cases[i][0]);
        const char *log = test_take_log(host);
        assert_contains(log, cases[i][1]);
        assert_contains(log, cases[i][2]);
        assert_contains(log, "the last good templates stay");
        test_run(host, "mod:make mod:ogre");
        assert_heard(host, "9/6");
    }
    // They stay through a reload and a rewind too.
    test_run(host, "checkpoint here");
    test_load(host, story_plugin("camp", camp, "-DPOINTS=float"));
    assert_contains(test_take_log(host), "more than 1048576 entities");
    test_run(host, "rewind checkpoint here");
    test_take_log(host);
    test_run(host, "mod:make mod:ogre");
    assert_heard(host, "9/6");

    // Two files that must change together.
    edit(host, "camp.json", "{'imp': {'camp:health': {'max': 2}}}");
    assert_contains(test_take_log(host), "unknown prefab 'camp:goblin'");
    edit(host, "mod.json", "{'ogre': {'extends': 'camp:imp'}}");
    test_run(host, "mod:make mod:ogre");
    assert_heard(host, "10/2");
    test_host_destroy(host);
}

Test(prefabs, follow_the_plugins_that_they_need)
{
    TestHost *host = camp_host();
    const char *narrow = story_plugin("narrow", camp, "-DPOINTS=uint8_t");
    const char *cause = "camp.json:1:49: camp:health: field 'max': 300 is out of range for u8";
    assert_contains(test_fail(host, "refused", "load %s", narrow), cause);
    Outcome check = run_program(REHULL_PROGRAM, "check", "camp.so", "narrow.so");
    cr_assert_eq(check.status, 3);
    assert_contains(check.out, cause);
    cr_assert_eq(run_program(REHULL_PROGRAM, "check", "camp.so", "mod.so").status, 0);
    write_file("base.json", run_program(REHULL_PROGRAM, "inspect", "--json", "camp.so").out);
    cr_assert_eq(run_program(REHULL_PROGRAM, "check", "base.json", "mod.so").status, 0);

    test_run(host, "unload camp");
    assert_contains(test_fail(host, "no_owner", "instantiate mod:ogre"), "needs camp:goblin");
    test_run(host, "instantiate mod:rock stone");
    assert_result(host, "get stone camp:health", "null");

    write_json("camp.json", "{'a': 1}");
    assert_contains(test_fail(host, "refused", "load camp.so"), "camp.json:1:2: a template is");
    write_json("camp.json", templates);
    test_load(host, "camp.so");
    test_run(host, "instantiate mod:ogre");
    test_host_destroy(host);
}
