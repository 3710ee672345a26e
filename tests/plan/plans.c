#include "plan/declaration_json.h"
#include "plan/plan.h"
#include "support/examples.h"
#include "types/diff.h"

typedef struct Load {
    const char *loaded[4];
    const char *incoming[4];
    const char *leaving;
    const char *orphan; // The fields of the stored a:x.
    LayoutPolicy policy;
    bool rollback;
    bool partial;
} Load;

static void add_names(Text *text, const char *label, const char *const *names, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        text_format(text, "%s %s", i ? "" : label, names[i]);
}

// All that a plan says. Its verdicts come first: "a:x drop loses".
static const char *summary_of(const PlanInput *input)
{
    Plan plan;
    cr_assert(plan_make(input, &plan));
    Text text = {0};
    text_add(&text, plan.refused ? "refused" : plan.loses ? "loss" : "safe");
    for (uint32_t i = 0; i < plan.items.count; i++) {
        const PlanItem *item = &plan.items.items[i];
        text_format(&text,
                    ", %s %s%s%s",
                    item->key,
                    verdict_name(item->verdict),
                    item->converts ? " converts" : "",
                    item->was_orphan ? " stored" : "");
    }
    add_names(&text, "; waits for", plan.partners.items, plan.partners.count);
    add_names(&text, "; unchecked", plan.unchecked.items, plan.unchecked.count);
    text_add(&text, ".\nplugins");
    for (uint32_t i = 0; i < plan.plugins.count; i++)
        text_format(&text, " %s", plan.plugins.items[i]->name);
    text_add(&text, ".\nsystems");
    for (uint32_t i = 0; i < plan.systems.count; i++) {
        PlannedSystem system = plan.systems.items[i];
        text_format(&text,
                    " %s",
                    plan.plugins.items[system.plugin]->callbacks[system.callback].name);
    }
    text_format(&text, ".\n%s\n", text_string(&plan.refusal));
    for (uint32_t i = 0; i < plan.items.count; i++)
        add_names(&text,
                  "\nchanges",
                  plan.items.items[i].changes,
                  plan.items.items[i].change_count);
    const char *summary = formatted("%s.", text.bytes);
    text_free(&text);
    plan_free(&plan);
    return summary;
}

static PluginDecl *through_baseline(const PluginDecl *plugin)
{
    json_t *json = plugin_decl_to_json(plugin);
    Diag diag;
    PluginDecl *copy = plugin_decl_from_json(json, &diag);
    cr_assert(copy, "%s", diag.message);
    json_decref(json);
    return copy;
}

// Plans twice, the second time from baselines in the opposite order, which must make no difference.
static const char *plan_of(Load load)
{
    const PluginDecl *loaded[4];
    const PluginDecl *incoming[4];
    PluginDecl *copies[2][4] = {0};
    StoredKey orphan = {"a:x", load.orphan ? layout_of(load.orphan) : NULL};
    PlanInput input = {
        .loaded = loaded,
        .incoming = incoming,
        .orphans = &orphan,
        .orphan_count = load.orphan != NULL,
        .leaving = &load.leaving,
        .leaving_count = load.leaving != NULL,
        .policy = load.policy,
        .rollback = load.rollback,
        .partial = load.partial,
    };
    for (uint32_t i = 0; i < 4; i++) {
        if (load.loaded[i])
            loaded[input.loaded_count++] = plugin_of(load.loaded[i]);
        if (load.incoming[i])
            incoming[input.incoming_count++] = plugin_of(load.incoming[i]);
    }
    const char *summary = summary_of(&input);
    for (uint32_t i = 0; i < input.loaded_count; i++)
        copies[0][i] = through_baseline(loaded[input.loaded_count - 1 - i]);
    for (uint32_t i = 0; i < input.incoming_count; i++)
        copies[1][i] = through_baseline(incoming[input.incoming_count - 1 - i]);
    input.loaded = (const PluginDecl *const *)copies[0];
    input.incoming = (const PluginDecl *const *)copies[1];
    cr_assert_str_eq(summary_of(&input), summary);
    for (uint32_t i = 0; i < 4; i++) {
        plugin_decl_free(copies[0][i]);
        plugin_decl_free(copies[1][i]);
    }
    return summary;
}

// The plan must hold each of the lines in `expected`.
static void check_plan(Load load, const char *expected)
{
    const char *summary = plan_of(load);
    while (*expected) {
        int length = (int)strcspn(expected, "\n");
        assert_contains(summary, formatted("%.*s", length, expected));
        expected += length + (expected[length] != '\0');
    }
}

#define expect_plan(expected, ...) check_plan((Load){__VA_ARGS__}, expected)
#define OWNER "a 1.0.0; component a:x "
#define BINDER "b 1.0.0; component a:x "

Test(plan, judges_each_kind_of_edit)
{
    enum {
        KEEPS,
        CARRIES,
        LOSES
    };
    static const struct {
        const char *from, *to;
        int outcome;
        const char *changes;
    } edits[] = {
        {"x:f32 y:f32", "x:f32 y:f32", KEEPS, NULL},
        {"x:f32 y:f32", "x<y:f32 y<x:f32", KEEPS, NULL},
        {"x:f32 y:f32", "x:f32 z:f32", KEEPS, "~ z  assumed rename of y"},
        {"x:f32 y:f32", "x:f32 z<y:f32", KEEPS, "~ z  renamed from y"},
        {"x:f32 y:f32", "y<x:f32 x<y:f32", KEEPS, "~ y  renamed from x ~ x  renamed from y"},
        {"p:{x:u8}[2]", "p:{y:u8}[2]", KEEPS, "~ p.y  assumed rename of x"},
        {"e:(u8 A=0)", "e:(u8 B=1 A=0)", KEEPS, "+ e.B  constant 1"},
        {"x:f32 y:f32",
         "y:f32 x:f32",
         CARRIES,
         "~ y  moved from offset 4 to 0 ~ x  moved from offset 0 to 4"},
        {"x:u8 y:u8",
         "p<y:u8 q<x:u8",
         CARRIES,
         "~ p  renamed from y ~ p  moved from offset 1 to 0 ~ q  renamed from x ~ q  moved from "
         "offset 0 to 1"},
        {"x:f32 y:f32", "x:f32 y:f32 regen:f32", CARRIES, "+ regen  f32 at offset 8"},
        {"x:u16 y:u8", "x:u16 y:u8 z:u8", CARRIES, "+ z  u8 at offset 3"},
        {"", "x:u8", CARRIES, "~ tag Thing -> struct Thing + x  u8 at offset 0"},
        {"x:f32", "x:f64", CARRIES, "~ x  f32 -> f64"},
        {"x:u8", "x:i16", CARRIES, "~ x  u8 -> i16"},
        {"x:i16", "x:f32", CARRIES, "~ x  i16 -> f32"},
        {"x:u8[2]", "x:u8[3]", CARRIES, "~ x  u8[2] -> u8[3]"},
        {"x:u8", "x:u8[1]", CARRIES, "~ x  u8 -> u8[1]"},
        {"e:(u8 A=0 B=1)", "e:(u8 A=0 B=2)", CARRIES, "~ e.B  constant 1 -> 2"},
        {"x:u8 y:u8",
         "y:u8 z:u8",
         LOSES,
         "- x  u8 at offset 0 (loses its values) ~ y  moved from offset 1 to 0 + z  u8 at offset "
         "1"},
        {"x:f32", "y:i32", LOSES, "- x  f32 at offset 0 (loses its values) + y  i32 at offset 0"},
        {"x:i32", "x:f32", LOSES, "~ x  i32 -> f32 (loses range or precision)"},
        {"x:i8", "x:u64", LOSES, "~ x  i8 -> u64 (loses range or precision)"},
        {"x:u64", "x:entity", LOSES, "~ x  u64 -> entity (loses its values)"},
        {"x:u8[2][3]", "x:u8[3][2]", LOSES, "~ x  u8[2][3] -> u8[3][2] (loses elements)"},
        {"s:char[8]",
         "s:char[4]",
         LOSES,
         "~ s  char[8] -> char[4] (loses the end of a long string)"},
        {"e:(u8 A=0 B=1)",
         "e:(u8 A=0 C=1)",
         LOSES,
         "- e.B  constant 1 (loses that value) + e.C  constant 1"},
        {"e:(u8 A=0 B=1)",
         "e:(u8 A=0 B=0)",
         LOSES,
         "~ e.B  constant 1 -> 0 ~ e.B  now equals A (loses the difference)"},
        {"e:(u16 A=0)",
         "e:(u8 A=0)",
         LOSES,
         "~ e  Choice as u16 -> Choice as u8 (loses range or precision)"},
    };
    static const char *const outcomes[][3] = {
        // By default, when migrating, and with RH_MIGRATE under the policy that refuses.
        [KEEPS] = {"safe, a:x keep.", "safe, a:x keep.", "safe, a:x keep."},
        [CARRIES] = {"loss, a:x drop.", "safe, a:x migrate.", "safe, a:x migrate."},
        [LOSES] = {"loss, a:x drop.",
                   "loss, a:x migrate.",
                   "refused, a:x refuse.\nundo the changes"},
    };
    for (size_t i = 0; i < LENGTH(edits); i++) {
        const char *const *expected = outcomes[edits[i].outcome];
        const char *old = formatted(OWNER "%s", edits[i].from);
        const char *new = formatted(OWNER "%s", edits[i].to);
        const char *opted = formatted("%s; migrate a:x", new);
        expect_plan(expected[0], .loaded = {old}, .incoming = {new});
        expect_plan(expected[1], .loaded = {old}, .incoming = {opted});
        expect_plan(expected[1], .loaded = {old}, .incoming = {new}, .policy = POLICY_MIGRATE);
        expect_plan(expected[2], .loaded = {old}, .incoming = {opted}, .policy = POLICY_REFUSE);
        const char *changes =
            strstr(plan_of((Load){.loaded = {old}, .incoming = {new}}), "changes ");
        cr_assert_str_eq(changes ? changes : "",
                         edits[i].changes ? formatted("changes %s.", edits[i].changes) : "");
        expect_plan(edits[i].outcome == KEEPS ? "a:x keep." : "a:x migrate.",
                    .loaded = {new},
                    .incoming = {old},
                    .rollback = true,
                    .policy = POLICY_REFUSE);
    }
}

Test(plan, heeds_versions_and_conversions)
{
    const char *old = OWNER "v1 x:f32";
    expect_plan("loss, a:x drop.\nlayout version 1 -> 2",
                .loaded = {old},
                .incoming = {OWNER "v2 x:f32; migrate a:x"},
                .policy = POLICY_MIGRATE);
    expect_plan("loss, a:x migrate converts.",
                .loaded = {old},
                .incoming = {OWNER "v2 x:f32; convert a:x"});
    expect_plan("loss, a:x migrate converts.",
                .loaded = {old},
                .incoming = {OWNER "v1 x:f64; convert a:x"});
    expect_plan("safe, a:x keep.", .loaded = {old}, .incoming = {OWNER "v1 y:f32; convert a:x"});
    expect_plan("safe, a:x migrate.",
                .loaded = {old},
                .incoming = {OWNER "x:f32; convert a:x"},
                .rollback = true);
    expect_plan("refused, a:x refuse.\nadd RH_MIGRATE",
                .loaded = {old},
                .incoming = {OWNER "v1 x:f64"},
                .policy = POLICY_REFUSE);
    expect_plan("refused\na conversion counts as a loss",
                .loaded = {old},
                .incoming = {OWNER "v1 x:f64; convert a:x"},
                .policy = POLICY_REFUSE);
}

Test(plan, orphans_keys_and_takes_them_back)
{
    expect_plan("safe, a:x new.", .incoming = {OWNER "x:f32"});
    expect_plan("safe, a:x orphan, a:y new.",
                .loaded = {OWNER "x:f32"},
                .incoming = {"a 1.0.0; component a:y"},
                .policy = POLICY_REFUSE);
    expect_plan("safe, a:x orphan.\nplugins.", .loaded = {OWNER "x:f32"}, .leaving = "a");
    expect_plan("safe, a:x keep stored.", .orphan = "x:f32", .incoming = {OWNER "x:f32"});
    expect_plan("loss, a:x drop stored.", .orphan = "x:f64", .incoming = {OWNER "x:f32"});
    expect_plan("safe, a:x orphan.",
                .loaded = {OWNER "x:f32"},
                .incoming = {"a 1.0.0; event a:x x:f32"});
    expect_plan("safe, a:x keep stored.",
                .orphan = "x:f32",
                .loaded = {"a 1.0.0; event a:x x:u8"},
                .incoming = {OWNER "x:f32"});
    expect_plan("refused.\nno plugin 'z' is loaded", .leaving = "z");
    expect_plan("refused.\ntwo plugins are named 'a'", .incoming = {"a 1.0.0", "a 2.0.0"});
}

Test(plan, refuses_in_the_words_of_the_manual)
{
    assert_contains(
        plan_of((Load){.loaded = {OWNER "value:f32 max:f32", BINDER "value:f32 max:f32"},
                       .incoming = {OWNER "value:f32 max:f32 regen:f32"}}),
        "refused, a:x refuse; waits for b.\nplugins.\nsystems.\n"
        "  a:x changed, and plugin 'b' is bound to the old layout\n"
        "    + regen  f32 at offset 8\n"
        "  rebuild b too: the two will be loaded together\n\n");
}

Test(plan, holds_binders_to_their_owners)
{
    const char *owner = OWNER "x:f32";
    const char *binder = BINDER "x:f32";
    expect_plan("safe.", .loaded = {owner}, .incoming = {binder});
    expect_plan("safe, a:x keep.", .loaded = {owner, binder}, .incoming = {OWNER "y:f32"});
    expect_plan("loss, a:x drop.",
                .loaded = {owner, binder},
                .incoming = {OWNER "x:f64", BINDER "x:f64"});
    expect_plan("refused, a:x refuse; waits for a.\ndiffers from that of its owner 'a'\nf32 -> f64",
                .loaded = {owner},
                .incoming = {BINDER "x:f64"});
    expect_plan("refused, a:x refuse.", .incoming = {owner, BINDER "v1 x:f32"});
    expect_plan("waits for b c.\nplugins 'b' and 'c' are bound to the old",
                .loaded = {owner, binder, "c 1.0.0; component a:x x:f32"},
                .incoming = {OWNER "x:f64; migrate a:x"});
    expect_plan("refused, a:x refuse; waits for a.\nowner 'a' is not loaded", .incoming = {binder});
    expect_plan("waits for a.\nowner 'a' does not declare",
                .loaded = {"a 1.0.0"},
                .incoming = {binder});
    expect_plan("refused, a:x refuse; waits for b.\nno longer declares",
                .loaded = {owner, binder},
                .incoming = {"a 1.0.0"});
    expect_plan("refused, a:x refuse\nunload b first",
                .loaded = {owner, binder},
                .leaving = "a",
                .partial = true);
    expect_plan("refused\nas an event, but its owner 'a' declares a component",
                .loaded = {owner},
                .incoming = {"b 1.0.0; event a:x x:f32"});
    expect_plan("safe, a:x new, b:y new.",
                .incoming = {OWNER "x:f32; component b:y", BINDER "x:f32; component b:y"});
    expect_plan("safe; unchecked a z.", .incoming = {BINDER "x:f32; needs z *"}, .partial = true);
    expect_plan("refused\nroll back or unload b first",
                .loaded = {OWNER "x:f64", BINDER "x:f64"},
                .incoming = {owner},
                .rollback = true);
    expect_plan("safe, a:x keep.",
                .loaded = {OWNER "e:(u8 A=0 B=1)", BINDER "e:(u8 A=0)"},
                .incoming = {OWNER "e:(u8 A=0)"},
                .rollback = true);
}

Test(plan, advises_once_for_each_absent_plugin)
{
    const char *owner = "a 1.0.0; component a:x x:f32; component a:y y:f32";
    const char *b = "b 1.0.0; component a:x x:f32; component a:y y:f32";
    const char *c = "c 1.0.0; component a:y y:f32; needs a ^1";
    assert_contains(plan_of((Load){.loaded = {owner, b, c}, .leaving = "a"}),
                    "systems.\n"
                    "  plugin 'b' is bound to a:x\n"
                    "  plugin 'c' depends on 'a' ^1\n"
                    "  unload b and c first\n.");
    assert_contains(plan_of((Load){.incoming = {b, c, "d 1.0.0; needs a-b *"}}),
                    "systems.\n"
                    "  plugin 'b' is bound to a:x, but its owner 'a' is not loaded\n"
                    "  plugin 'c' depends on 'a' ^1, which is not loaded\n"
                    "  load a too, or make it optional with RH_SOFT_DEPENDS\n"
                    "  plugin 'd' depends on 'a-b' *, which is not loaded\n"
                    "  load a-b too, or make it optional with RH_SOFT_DEPENDS\n.");
}

Test(plan, lets_a_soft_binder_do_without)
{
    const char *soft = BINDER "x:f32; wants a ^1; needs a-b *; wants aa *";
    const char *other = "a-b 1.0.0";
    expect_plan("safe.", .incoming = {soft, other});
    expect_plan("safe, a:x orphan.", .loaded = {OWNER "x:f32", soft, other}, .leaving = "a");
    expect_plan("safe, a:x orphan.",
                .loaded = {OWNER "x:f32", soft, other},
                .incoming = {"a 1.0.0"});
    expect_plan("refused, a:x refuse; waits for b.",
                .loaded = {soft, other},
                .incoming = {OWNER "x:f64"});
    expect_plan("refused; waits for b.\nbut that is version 2.0.0",
                .loaded = {soft, other},
                .incoming = {"a 2.0.0"});
}

Test(plan, never_loses_events_or_services)
{
    const char *old = "a 1.0.0; event a:e x:f32; service a:s x:f32";
    const char *new = "a 1.0.0; event a:e x:u8; service a:s y:f32";
    expect_plan("safe, a:e new, a:s keep.",
                .loaded = {old},
                .incoming = {new},
                .policy = POLICY_REFUSE);
    expect_plan("refused, a:e refuse, a:s keep; waits for b.",
                .loaded = {old, "b 1.0.0; event a:e x:f32"},
                .incoming = {new});
}

Test(plan, orders_plugins_by_dependency_and_name)
{
    expect_plan("plugins b c a d.",
                .incoming = {"d 1.0.0", "a 1.0.0; needs c ^1", "c 1.2.0", "b 1.0.0; wants z *"});
    expect_plan("plugins b a.", .incoming = {"a 1.0.0; needs b *", "b 1.0.0; wants a *"});
    expect_plan("plugins b c a.",
                .incoming = {"a 1.0.0; wants c *", "b 1.0.0; wants c *", "c 1.0.0; wants b *"});
    expect_plan("refused; waits for z.\ndepends on 'z' ^2, which is not loaded",
                .incoming = {"a 1.0.0; needs z ^2"});
    expect_plan("refused; waits for z.\nversion 1.0.0",
                .loaded = {"z 1.0.0"},
                .incoming = {"a 1.0.0; needs z ^2"});
    expect_plan("refused.", .incoming = {"z 1.0.0", "a 1.0.0; needs y *; needs z ^2"});
    expect_plan("refused\nunload a first",
                .loaded = {"z 1.0.0", "a 1.0.0; needs z *"},
                .leaving = "z");
    expect_plan(
        "refused; waits for c d.\ncycle: b -> c -> d -> b",
        .loaded = {"a 1.0.0; needs b *", "b 1.0.0", "c 1.0.0; needs d *", "d 1.0.0; needs b *"},
        .incoming = {"b 1.0.0; needs c *"});
    expect_plan("refused.\ncycle: a -> a", .incoming = {"a 1.0.0; needs a *"});
}

Test(plan, orders_systems)
{
    const char *a = "a 1.0.0; system draw 4; system a1 2; system a2 2";
    expect_plan("systems early a1 a2 b1 draw.",
                .loaded = {"b 1.0.0; system b1 2; system early 1"},
                .incoming = {a});
    expect_plan("systems b1 a1 a2 draw.", .incoming = {a, "b 1.0.0; system b1 2 <a"});
    expect_plan("systems a1 b1 a2 draw.", .incoming = {a, "b 1.0.0; system b1 2 <a:a2 >a:a1"});
    expect_plan("systems a1 a2 b1 draw.",
                .incoming = {a, "b 1.0.0; system b1 2 <z <a:none >a:draw"});
    expect_plan("systems two three one.",
                .incoming = {"a 1.0.0; system one 2 >a; system two 2; system three 2"});
    expect_plan("refused; waits for b.\nphase tick has a cycle: a:x -> b:y -> c:z -> a:x",
                .loaded = {"b 1.0.0; system y 2 >a"},
                .incoming = {"a 1.0.0; system x 2", "c 1.0.0; system z 2 >b:y <a"});
}

static const PluginDecl *link_of_chain(int number, const char *fields)
{
    Text text = {0};
    text_format(&text,
                "p%03d 1.0.0; wants p%03d *; system s%d 2 <p%03d",
                number,
                number + 1,
                number,
                number + 1);
    for (int i = 0; i < 22; i++)
        text_format(&text, "; component p%03d:k%02d %s", i < 21 ? number : 200, i, fields);
    const PluginDecl *plugin = plugin_of(text.bytes);
    text_free(&text);
    return plugin;
}

Test(plan, handles_hundreds_of_plugins_and_thousands_of_keys)
{
    const PluginDecl *plugins[201];
    for (int i = 0; i <= 200; i++)
        plugins[i] = link_of_chain(i, "x:f32");
    const char *summary = summary_of(&(PlanInput){.incoming = plugins, .incoming_count = 201});
    assert_contains(summary, "safe, p000:k00 new");
    assert_contains(summary, "plugins p200 p199 p198");
    assert_contains(summary, "systems s0 s1 s2");
    const PluginDecl *changed = link_of_chain(200, "x:f64");
    summary = summary_of(&(PlanInput){.loaded = plugins,
                                      .loaded_count = 201,
                                      .incoming = &changed,
                                      .incoming_count = 1});
    assert_contains(summary, "'p198' and 'p199' are bound to the old layout");
    const PluginDecl *twice[] = {link_of_chain(1, "x:f64"), link_of_chain(2, "x:f64")};
    summary = summary_of(&(PlanInput){.loaded = plugins,
                                      .loaded_count = 201,
                                      .incoming = twice,
                                      .incoming_count = 2,
                                      .policy = POLICY_REFUSE});
    assert_contains(summary, "\n  and 11 more\n");
}

Test(plan, limits_the_pairs_of_ordered_systems)
{
    Text text = {0};
    text_add(&text, "a 1.0.0");
    for (int i = 0; i < 2049; i++)
        text_add(&text, "; system s 2 <a:none");
    const PluginDecl *plugin = plugin_of(text.bytes);
    assert_contains(summary_of(&(PlanInput){.incoming = &plugin, .incoming_count = 1}),
                    "more than 4194304 pairs");
    text_free(&text);
}

Test(plan, shortens_a_long_diff_without_forgetting_its_loss)
{
    const char *inner = "{a:u8 b:u8 c:u8 d:u8 e:u8 f:u8 g:u8 h:u8 i:u8 j:u8}";
    Text from = {0};
    Text to = {0};
    for (int i = 0; i < 11; i++) {
        text_format(&from, "f%d:{z:u8} ", i);
        text_format(&to, "f%d:{z:u8 %s ", i, inner + 1);
    }
    text_add(&from, "last:u8");
    text_add(&to, "last:bool");
    Arena arena = {0};
    Diff diff;
    cr_assert(diff_layouts(layout_of(from.bytes), layout_of(to.bytes), false, &arena, &diff));
    cr_assert(diff.loses && diff.line_count == MAX_DIFF_LINES + 1);
    cr_assert_str_eq(diff.lines[MAX_DIFF_LINES], "~ and 22 more changes");
    arena_free(&arena);
    text_free(&from);
    text_free(&to);
}
