// `rehull inspect` and `rehull check`.
#include "base/array.h"
#include "support/live.h"

#include <stdlib.h>
#include <unistd.h>

TestSuite(check, .init = scratch_enter, .fini = scratch_leave);

#define INCLUDE "#include <rehull/plugin.h>\n"
#define OWNER "RH_PLUGIN(\"mana\", \"1.0.0\");\n"
#define MANA(fields) "RH_COMPONENT(Mana, \"mana:mana\", " fields ");\n"
#define FIRST MANA("(float, value, 20), (float, max)")
#define GROWN MANA("(float, value, 20), (float, max), (float, regen)")
#define BINDER "RH_PLUGIN(\"spells\", \"1.0.0\");\n"
#define USES "RH_QUERY(casters, RH_READ(Mana));\n"
#define MIGRATE "RH_MIGRATE(Mana);\n"

static void assert_status(Outcome outcome, int status)
{
    cr_assert_eq(outcome.status, status, "%d: %s%s", outcome.status, outcome.out, outcome.err);
}

static json_t *parsed(Outcome outcome, int status)
{
    static json_t *kept;
    assert_status(outcome, status);
    json_t *json = json_loads(outcome.out, 0, NULL);
    cr_assert(json, "%s", outcome.out);
    json_array_append_new(kept = kept ? kept : json_array(), json);
    return json;
}

static const char *text_at(const json_t *json, const char *key)
{
    const char *text = json_string_value(json_object_get(json, key));
    return text ? text : "(none)";
}

static json_int_t number_at(const json_t *json, const char *key)
{
    cr_assert(json_is_integer(json_object_get(json, key)), "%s", key);
    return json_integer_value(json_object_get(json, key));
}

static json_t *first_of(const json_t *json, const char *key)
{
    return json_array_get(json_object_get(json, key), 0);
}

static void assert_fails(Outcome outcome, int status, const char *cause)
{
    assert_status(outcome, status);
    assert_contains(formatted("%s%s", outcome.out, outcome.err), cause);
}

Test(check, inspect_shows_a_plugin_and_neither_verb_runs_it)
{
    compile_plugin(
        "mana",
        OWNER MANA("(bool, on), (double, value)") "RH_DEPENDS(\"motion\", \"^2\");\n"
                                                  "static void gain(rh_batch *b) {}\n"
                                                  "RH_SYSTEM(gain, RH_PHASE_DRAW, RH_WRITE(Mana), "
                                                  "RH_AFTER(\"motion:move\"));\n"
                                                  "#include <stdio.h>\n"
                                                  "__attribute__((constructor)) static void "
                                                  "run(void) { fopen(\"ran\", \"w\"); }\n");
    json_t *json = parsed(run_rehull("inspect", "--json", "mana.so"), 0);
    cr_assert_str_eq(text_at(json, "name"), "mana");
    cr_assert_eq(number_at(json, "format"), 1);
    json_t *component = first_of(json, "components");
    cr_assert(number_at(component, "size") == 16 && number_at(component, "align") == 8);
    cr_assert_str_eq(text_at(first_of(component, "fields"), "type"), "bool");

    Outcome text = run_rehull("inspect", "mana.c");
    const char *const parts[] = {"mana 1.0.0",
                                 "depends on motion ^2",
                                 "component mana:mana",
                                 text_at(component, "hash"),
                                 "hole",
                                 "system gain in draw",
                                 "after motion:move"};
    for (size_t i = 0; i < LENGTH(parts); i++)
        assert_contains(text.out, parts[i]);

    json = parsed(run_rehull("check", "--json", "mana.so", "mana.c"), 0);
    cr_assert_str_eq(json_string_value(first_of(json, "unchecked")), "motion");
    cr_assert(access("ran", F_OK) != 0);
    cr_assert_eq(run_rehull("trial-load", "./mana.so").status, 0);
    cr_assert(access("ran", F_OK) == 0);
}

Test(check, a_folder_or_its_baseline_knows_who_is_bound)
{
    write_file("old/spells/spells.c", INCLUDE BINDER FIRST USES);
    compile_plugin("old/libhelper", "int helper;");
    compile_plugin("mana", OWNER FIRST "RH_EVENT(Cast, \"mana:cast\", (int, cost));");
    cr_assert(rename("mana.so", "old/mana.so") == 0);
    compile_plugin("mana", OWNER GROWN "RH_EVENT(Cast, \"mana:cast\", (double, cost));");
    compile_plugin("spells", BINDER GROWN USES);
    write_file("baseline",
               formatted("\xef\xbb\xbf\r\n%s", run_rehull("inspect", "--json", "old").out));

    static const char *const olds[] = {"old", "baseline"};
    for (size_t i = 0; i < LENGTH(olds); i++) {
        json_t *json = parsed(run_rehull("check", "--json", olds[i], "mana.so"), 3);
        cr_assert_str_eq(text_at(json, "verdict"), "refused");
        assert_contains(text_at(json, "refusal"), "spells");
        json = parsed(run_rehull("check", "--json", olds[i], "mana.so", "spells.so"), 1);
        cr_assert_str_eq(text_at(json, "verdict"), "loss");
        cr_assert_eq(json_array_size(json_object_get(json, "components")), 1);
        cr_assert_str_eq(text_at(first_of(json, "events"), "key"), "mana:cast");
    }
    assert_fails(run_rehull("check", "baseline", "mana.so"), 3, "spells");
    assert_fails(run_rehull("check", "old/mana.so", "mana.so"), 1, "+ regen");
    assert_fails(run_rehull("check", "old/mana.so", "mana.so", "--on-layout-change", "refuse"),
                 3,
                 "regen");
    parsed(run_rehull("check", "--json", "old/mana.so", "mana.so", "--on-layout-change=migrate"),
           0);
    assert_fails(run_rehull("check", "baseline", "mana.so", "old/mana.so"), 3, "mana");
}

Test(check, a_bad_statement_names_its_source_once)
{
    write_file("a.c", INCLUDE "RH_PLUGIN(\"a\", \"1.0\");\n");
    Outcome outcome = run_rehull("inspect", "a.c");
    assert_fails(outcome, 2, "a.c:2: malformed version");
    cr_assert(!strstr(outcome.err, "a.c: "), "%s", outcome.err);
}

Test(check, a_migration_that_may_hide_a_rename_says_how_to_declare_it)
{
    compile_plugin("old", OWNER FIRST);
    compile_plugin("renamed", OWNER MANA("(double, amount), (float, max)") MIGRATE);
    compile_plugin("shrunk", OWNER MANA("(float, max)") MIGRATE);
    assert_fails(run_rehull("check", "old.so", "renamed.so"), 1, "RH_RENAMED");
    cr_assert(!strstr(run_rehull("check", "old.so", "shrunk.so").out, "RH_RENAMED"));

    cr_assert(run_rehull("run", "--ticks", "1", "--save", "world.save", "old.so").status == 0);
    Outcome outcome = run_rehull("run", "--ticks", "1", "--save", "world.save", "renamed.so");
    assert_contains(outcome.err, "RH_RENAMED");
}

Test(check, unreadable_input_is_status_two_with_its_cause)
{
    compile_plugin("mana", OWNER FIRST);
    write_file("empty.so", "");
    write_file("broken.json", "{\"format\": 1,\n}");
    write_file("newer.json", "{\"format\": 2, \"plugins\": []}");
    write_file("wrong.c", INCLUDE OWNER "int x = y;");
    write_file("bare/readme", "");
    static const char *const cases[][2] = {
        {"absent.so", "No such file"},
        {"empty.so", "empty.so: the file is empty"},
        {"broken.json", "broken.json:"},
        {"newer.json", "format"},
        {"wrong.c", "wrong.c:3"},
        {"bare", "no plugin in this folder"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_fails(run_rehull("inspect", cases[i][0]), 2, cases[i][1]);
        assert_fails(run_rehull("check", cases[i][0], "mana.so"), 2, cases[i][1]);
        json_t *json = parsed(run_rehull("check", "--json", "mana.so", cases[i][0]), 2);
        assert_contains(text_at(json_object_get(json, "error"), "message"), cases[i][0]);
    }
    assert_fails(run_rehull("check", "mana.so"), 2, "OLD NEW");
    size_t size;
    const char *bytes = read_file("mana.so", &size);
    write_bytes("twins/a.so", bytes, size);
    write_bytes("twins/b.so", bytes, size);
    assert_fails(run_rehull("check", "twins", "mana.so"), 2, "two plugins are named mana");
}

typedef struct Edit {
    const char *source;
    const char *verdict;
    int status;
} Edit;

static const Edit edits[] = {
    {MANA("(float, value, 5), (float, max, 9)"), "keep", 0},
    {MANA("(float, amount), (float, max)"), "keep", 0},
    {GROWN, "drop", 1},
    {MANA("(float, max), (float, value)"), "drop", 1},
    {MANA("(int, value), (float, max)"), "drop", 1},
    {FIRST MIGRATE "RH_LAYOUT_VERSION(Mana, 1);", "drop", 1},
    {GROWN MIGRATE, "migrate", 0},
    {MANA("(double, max), (double, value)") MIGRATE, "migrate", 0},
    {MANA("(float, value)") MIGRATE, "migrate", 1},
    {GROWN "static bool f(const rh_old *o, Mana *m) { return true; } RH_CONVERT(f, Mana);",
     "migrate",
     1},
    {"", "orphan", 0},
    {"RH_EVENT(Mana, \"mana:mana\", (int, amount));", "orphan", 0},
};

// Asks of the old build, the save and the host, which must agree. Gives the host's answer.
static json_t *predict(Live *host, const Edit *edit)
{
    const char *const olds[] = {"old.so", "world.save", live_socket(host)};
    json_t *json = NULL;
    for (size_t i = 0; i < LENGTH(olds); i++) {
        json = parsed(run_rehull("check", "--json", olds[i], "new.so"), edit->status);
        json_t *component = first_of(json, "components");
        cr_assert_str_eq(text_at(component, "verdict"),
                         edit->verdict,
                         "%s: %s",
                         olds[i],
                         edit->source);
        if (i > 0)
            cr_assert(number_at(component, "values") == 2 &&
                      number_at(json, "values_lost") == 2 * edit->status);
    }
    return first_of(json, "components");
}

Test(check, says_what_the_live_reload_then_does)
{
    compile_plugin("old", OWNER FIRST);
    Live *host = live_start("--paused", "--no-watch", "old.so");
    live_do(host, "spawn a {\"mana:mana\": {\"value\": 3}}");
    live_do(host, "spawn b {\"mana:mana\": {}}");
    live_do(host, "save world.save");
    for (size_t i = 0; i < LENGTH(edits); i++) {
        compile_plugin("new", formatted(OWNER "%s", edits[i].source));
        json_t *predicted = predict(host, &edits[i]);
        json_t *done = first_of(live_json(host, "load new.so"), "components");
        cr_assert_str_eq(text_at(done, "verdict"), text_at(predicted, "verdict"));
        bool is_dropped = strcmp(edits[i].verdict, "drop") == 0;
        cr_assert_str_eq(live_do(host, "count mana:mana"), is_dropped ? "0" : "2");
        live_do(host, "rollback mana");
    }
    live_quit(host);
}

Test(check, a_host_supplies_its_policy_its_orphans_and_who_is_absent)
{
    compile_plugin("old", OWNER FIRST);
    compile_plugin("new", OWNER GROWN);
    compile_plugin("spells", BINDER FIRST USES);
    Live *host = live_start("--paused", "--no-watch", "--on-layout-change", "refuse", "old.so");
    const char *socket = live_socket(host);
    live_do(host, "spawn {\"mana:mana\": {}}");
    live_do(host, "unload mana");
    assert_fails(run_rehull("check", socket, "new.so"), 3, "regen");
    assert_contains(live_error(host, "load new.so"), "refused: ");
    assert_fails(run_rehull("check", socket, "new.so", "--on-layout-change", "drop"),
                 1,
                 "1 value would be lost");
    assert_fails(run_rehull("check", socket, "spells.so"), 3, "mana");
    assert_contains(live_error(host, "load spells.so"), "refused: ");
    assert_fails(run_rehull("check", "old.so", socket), 2, "can only be OLD");
    live_quit(host);
}

Test(check, a_save_needs_no_plugin_and_its_json_is_a_baseline)
{
    Live *host = live_start("--paused", "--no-watch", compile_plugin("old", OWNER FIRST));
    live_do(host, "spawn {\"mana:mana\": {}}");
    live_do(host, "save world.save");
    live_quit(host);
    compile_plugin("new", OWNER GROWN);
    assert_contains(run_rehull("inspect", "world.save").out, "mana:mana");
    write_file("save.json", run_rehull("inspect", "--json", "world.save").out);
    assert_fails(run_rehull("check", "save.json", "new.so"), 1, "1 value would be lost");

    size_t size;
    const char *bytes = read_file("world.save", &size);
    write_bytes("cut.save", bytes, size - 1);
    assert_fails(run_rehull("inspect", "cut.save"), 2, "cut.save");
    assert_fails(run_rehull("check", "cut.save", "new.so"), 2, "cut.save");
}
