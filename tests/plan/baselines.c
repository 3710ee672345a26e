// Baselines of a real plugin, damaged ones, and what happens to all of this layer without memory.
#include "manifest/manifest.h"
#include "plan/declaration_json.h"
#include "plan/plan.h"
#include "support/examples.h"
#include "support/inject.h"
#include "types/layout_print.h"
#include "types/migrate.h"
#include "types/value_json.h"
#include "json/parse.h"
#include "json/write.h"

TestSuite(baseline, .init = scratch_enter, .fini = scratch_leave);

// clang-format off
static const char source[] = SOURCE(
    RH_PLUGIN("mana", "1.2.0");
    RH_DEPENDS("motion", "^1");
    RH_SOFT_DEPENDS("view", "*");
    RH_ENUM(School, uint8_t, (FIRE, 1), (ICE, 2));
    RH_STRUCT(Aim, (float, x, 0.1f), (float, y));
    RH_COMPONENT(Mana, "mana:mana", (School, school, ICE), (float, value, 20), (Aim, aims[2]),
                 (char, title[4], "elf"));
    RH_MIGRATE(Mana);
    RH_RENAMED(Mana, amount, value);
    RH_TAG(Moving, "motion:moving");
    RH_EVENT(Cast, "mana:cast", (rh_entity, caster));
    RH_SERVICE(Pay, "mana:pay", (int, cost));
    static void regenerate(rh_batch *batch) {}
    RH_SYSTEM(regenerate, RH_PHASE_TICK, RH_WRITE(Mana), RH_ANY(RH_NONE(Moving), RH_TAGGED("a b")),
              RH_AFTER("motion:move"), RH_BEFORE("view"));
    static bool cast(rh_world *world, rh_entity target, Cast *event) { return true; }
    RH_ON_EVENT(cast, Cast, RH_READ(Mana), RH_PRIORITY(-3));
    static bool pay(rh_world *world, Pay *arguments) { return true; }
    RH_PROVIDE(pay, Pay);
    static bool aim(rh_world *world, const Aim *arguments) { return true; }
    RH_COMMAND(aim, "aim", "takes aim", Aim);
    static void refill(rh_world *world, const int *amount) {}
    RH_TASK(refill, int);
    RH_QUERY(casters, RH_READ(Mana));
    RH_DATA(tuning, Aim, "tuning.json");
);
// clang-format on

static json_t *real_baseline(void)
{
    size_t size;
    const char *bytes = read_file(compile_plugin("mana", source), &size);
    Diag diag;
    Manifest *manifest = manifest_read(bytes, size, &diag);
    cr_assert(manifest, "%s", diag.message);
    json_t *json = plugin_decl_to_json(manifest_plugin(manifest));
    manifest_free(manifest);
    return json;
}

Test(baseline, says_all_that_a_plugin_declares_and_reads_back)
{
    json_t *json = real_baseline();
    const char *text = text_of(json);
    assert_contains(text, "{'format': 1, 'name': 'mana', 'version': '1.2.0'");
    assert_contains(text, "{'name': 'view', 'range': '*', 'soft': true}");
    assert_contains(text, "{'key': 'mana:mana', 'owned': true, 'migrate': true");
    assert_contains(text,
                    "{'name': 'value', 'type': 'f32', 'offset': 4, 'count': 1, 'size': 4, "
                    "'old_names': ['amount'], 'has_default': true, 'default': 20.0}");
    assert_contains(text, "'default': [{'x': 0.1, 'y': 0.0}, {'x': 0.1, 'y': 0.0}]");
    assert_contains(text, "'holes': [{'offset': 1, 'size': 3}]");
    assert_contains(text, "'constants': [{'name': 'FIRE', 'value': 1}");
    assert_contains(text, "'events': [{'key': 'mana:cast'");
    assert_contains(text, "'query': 'mana:mana[write] (!motion:moving | \\'tag:a b\\')'");
    assert_contains(text, "'before': ['view'], 'after': ['motion:move']");
    assert_contains(text, "'priority': -3");
    assert_contains(text, "'help': 'takes aim'");
    assert_contains(text, "'path': 'tuning.json'");
    Diag diag;
    PluginDecl *plugin = plugin_decl_from_json(json, &diag);
    cr_assert(plugin, "%s", diag.message);
    json_t *again = plugin_decl_to_json(plugin);
    cr_assert_str_eq(text_of(again), text);
    json_decref(again);
    plugin_decl_free(plugin);
    json_decref(json);
}

Test(baseline, says_where_it_was_edited)
{
    static const char *const edits[][3] = {
        {"'format': 1", "'format': 2", "has format 2, and this rehull reads format 1"},
        {"'format': 1", "'fromat': 1", "no baseline"},
        {"'components'", "'parts'", "\"components\" must be an array"},
        {"'name': 'title'", "'name': 'label'", "components[0] (mana:mana): the stored hash is"},
        {"'offset': 4", "'offset': 0", "field 'value': at offset 0 it overlaps"},
        {"'offset': 4", "'offset': -4", "fields[1] (value): \"offset\" must be a whole number"},
        {"'definition': 0", "'definition': 2", "the index of an earlier one"},
        {"'default': 'ICE'", "'default': 'ICY'", "bad default: field 'school': unknown constant"},
        {"'key': 'mana:pay'", "'key': 'mana:cast'", "'mana:cast' is listed twice"},
        {"'range': '^1'", "'range': 'new'", "dependencies[0] (motion): malformed version range"},
        {"'kind': 'end'", "'kind': 'all'", "never ends"},
    };
    json_t *json = real_baseline();
    const char *text = text_of(json);
    json_decref(json);
    for (size_t i = 0; i < LENGTH(edits); i++) {
        const char *at = strstr(text, edits[i][0]);
        const char *edited =
            formatted("%.*s%s%s", (int)(at - text), text, edits[i][1], at + strlen(edits[i][0]));
        Diag diag;
        cr_assert_null(plugin_decl_from_json(json_of(edited), &diag), "%s", edits[i][1]);
        assert_contains(diag.message, edits[i][2]);
    }
}

// Gives whether the baseline is refused. One that is not must be good enough to plan with.
static bool is_refused(const json_t *json)
{
    Diag diag = {0};
    PluginDecl *plugin = plugin_decl_from_json(json, &diag);
    Plan plan = {0};
    if (plugin ? !plan_make(
                     &(PlanInput){.incoming = (const PluginDecl *[]){plugin}, .incoming_count = 1},
                     &plan)
               : !diag.message[0] || diag.code == RH_ERROR_NO_MEMORY)
        cr_assert_fail("%s", text_of(json));
    plan_free(&plan);
    plugin_decl_free(plugin);
    return diag.code != RH_OK;
}

// Puts each of the wrong values in the place of each member under `json`, and counts refusals.
static int damage(const json_t *root, json_t *json, const json_t *wrong)
{
    int refusals = 0;
    for (size_t i = 0; i < json_array_size(json); i++)
        refusals += damage(root, json_array_get(json, i), wrong);
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
        json_t *member = json_incref(json_object_iter_value(at));
        for (size_t i = 0; i < json_array_size(wrong); i++) {
            json_object_iter_set(json, at, json_array_get(wrong, i));
            refusals += is_refused(root);
        }
        json_object_iter_set_new(json, at, member);
        refusals += damage(root, member, wrong);
    }
    return refusals;
}

Test(baseline, survives_any_wrong_member)
{
    json_t *json = real_baseline();
    cr_assert_gt(damage(json, json, json_of("[null, 0, 4294967295, '', [7], {}]")), 1000);
    json_decref(json);
}

static bool write_out(const PluginDecl *plugin, const Plan *plan, Text *text)
{
    const Layout *layout = plugin->keys[1].layout;
    json_t *parts[] = {plugin_decl_to_json(plugin),
                       plan_item_to_json(&plan->items.items[1]),
                       value_to_json(&example_heap, layout->type, layout->defaults)};
    bool whole = true;
    for (size_t i = 0; i < LENGTH(parts); i++) {
        whole = whole && parts[i];
        json_text_write(parts[i], 0, text);
        json_decref(parts[i]);
    }
    layout_print(layout, 0, text);
    text_format(text,
                "%s %u %u",
                text_string(&plan->refusal),
                plan->partners.count,
                plan->systems.count);
    return whole && !text->failed;
}

// Does a little of everything. With `binder` loaded the plan is a refusal.
static bool
exercise(const json_t *json, const PluginDecl *const *loaded, uint32_t count, Text *text)
{
    Diag diag;
    PluginDecl *plugin = plugin_decl_from_json(json, &diag);
    if (!plugin && diag.code != RH_ERROR_NO_MEMORY)
        abort();
    if (!plugin)
        return false;
    PlanInput input = {.loaded = loaded,
                       .loaded_count = count,
                       .incoming = (const PluginDecl *[]){plugin},
                       .incoming_count = 1,
                       .partial = true};
    Plan plan;
    Terms terms;
    Migration *migration = NULL;
    bool done =
        plan_make(&input, &plan) && write_out(plugin, &plan, text) &&
        terms_parse(&plan.arena, "a:x !(a:y | a:z)", &terms, &diag) &&
        (migration = migration_create(loaded[0]->keys[0].layout, plugin->keys[1].layout, false));
    migration_free(migration);
    plan_free(&plan);
    plugin_decl_free(plugin);
    return done;
}

Test(baseline, any_allocation_may_fail)
{
    json_t *json = real_baseline();
    const PluginDecl *loaded[] = {
        plugin_of("mana 1.0.0; component mana:mana amount:i8 school:(u8 ICE=1) aims:{x:f64}[3]"),
        plugin_of("motion 1.0.0; component motion:moving; system move 2"),
        plugin_of("spells 1.0.0; component mana:mana amount:i8 school:(u8 ICE=1) aims:{x:f64}[3]"),
    };
    for (uint32_t count = 2; count <= 3; count++) {
        Text expected = {0};
        cr_assert(exercise(json, loaded, count, &expected));
        for (uint64_t n = 1, injected = true; injected; n++) {
            Text text = {0};
            inject_failure(INJECT_MEMORY, n);
            bool done = exercise(json, loaded, count, &text);
            injected = inject_stop();
            if (done ? strcmp(text_string(&text), text_string(&expected)) != 0 : !injected)
                cr_assert_fail("allocation %u went unnoticed:\n%s",
                               (unsigned)n,
                               text_string(&text));
            text_free(&text);
        }
        text_free(&expected);
    }
    json_decref(json);
}

Test(baseline, parsing_reports_a_failed_allocation_as_such)
{
    const char *text = "{\"a\": [1, 2.5, \"x\"], \"b\": {}}";
    for (uint64_t n = 1;; n++) {
        Diag diag;
        inject_failure(INJECT_MEMORY, n);
        json_t *json = json_text_parse(NULL, text, strlen(text), &diag);
        bool injected = inject_stop();
        cr_assert(injected ? !json && diag.code == RH_ERROR_NO_MEMORY : json != NULL);
        json_decref(json);
        if (!injected)
            break;
    }
}
