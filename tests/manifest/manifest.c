// What a manifest says, whichever toolchain made its file.
#include "base/array.h"
#include "image/image.h"
#include "support/build_fixtures.h"

#include <dlfcn.h>

TestSuite(manifest, .init = builds_enter, .fini = builds_leave);

static const char *terms_text(Terms terms)
{
    const char *text = "";
    for (uint32_t i = 0; i < terms.count; i++) {
        const Term *term = &terms.items[i];
        text = formatted("%s%s%u%s", text, i ? " " : "", term->kind, term->key ? term->key : "");
    }
    return text;
}

static void check_mana(const KeyDecl *key)
{
    cr_assert(key->owned && key->migrate && key->converts && key->owner_writes && !key->transient);
    cr_assert_eq(key->layout->version, 2);
    const Type *type = key->layout->type;
    const Field *titles = type_find_field(type, "titles");
    cr_assert(titles->dimension_count == 2 && titles->dimensions[0] == 2);
    cr_assert_eq(titles->dimensions[1], 5);
    cr_assert_str_eq(type->fields[0].old_names[0], "amount");
    const Field *aims = type_find_field(type, "aims");
    cr_assert_str_eq(aims->type->fields[1].old_names[0], "up");
    cr_assert(!aims->has_default && titles->has_default);
    const Field *school = type_find_field(type, "school");
    cr_assert(school->type->is_signed && school->type->constants[0].value == -3);

    const char *defaults = key->layout->defaults;
    const float nested[] = {0, -1, 0, -1};
    cr_assert_eq(*(const float *)defaults, 20);
    cr_assert_str_eq(defaults + titles->offset, "a");
    cr_assert_arr_eq(defaults + aims->offset, nested, sizeof nested);
    cr_assert_eq(defaults[school->offset], 5);
}

Test(manifest, every_statement_is_read)
{
    Build *build = good_build(compile_plugin("mana", every_statement));
    const PluginDecl *plugin = build->plugin;
    cr_assert_str_eq(plugin->name, "mana");
    cr_assert_str_eq(plugin->version, "1.2.3");
    cr_assert(plugin->dependency_count == 2 && plugin->dependencies[0].soft);
    cr_assert_str_eq(plugin->dependencies[1].range, "^1.0");

    cr_assert_eq(plugin->key_count, 5);
    check_mana(&plugin->keys[1]);
    const KeyDecl *bound = &plugin->keys[4];
    cr_assert_str_eq(bound->key, "motion:position");
    cr_assert(!bound->owned && !bound->migrate && !bound->layout->type->has_old_names);
    cr_assert_eq(bound->layout->version, 7);

    const char *names = "";
    for (uint32_t i = 0; i < plugin->callback_count; i++)
        names = formatted("%s %s", names, plugin->callbacks[i].name);
    cr_assert_str_eq(names,
                     " step hit cast-at job ring see see moved pay convert start stop visit");
    const CallbackDecl *step = &plugin->callbacks[0];
    cr_assert(step->parallel && step->phase == RH_PHASE_POST_TICK && step->order_count == 2);
    cr_assert(!step->orders[0].before && !step->orders[0].system && step->orders[1].before);
    cr_assert_str_eq(step->orders[1].system, "draw");
    cr_assert_str_eq(step->file, "mana.c");
    cr_assert_str_eq(terms_text(step->terms), "2mana:mana 4motion:position");
    cr_assert_eq(plugin->callbacks[1].priority, -3);
    cr_assert_str_eq(plugin->callbacks[2].arguments->type->name, "Aim");
    cr_assert_eq(plugin->callbacks[3].payload_size, sizeof(double));
    cr_assert_str_eq(terms_text(plugin->queries[0].terms),
                     "1mana:mana 8 1tag:boss 9 1mana:silenced 10 10");
    cr_assert_str_eq(plugin->data[0].path, "data/tuning.json");
    build_release(build);
}

// Each compiler meets each linker in some row, or shares a back end with one that does.
static const char *const toolchains[][7] = {
    {"gcc", "-xc", "-fuse-ld=gold", "-O2", "-flto", "-s", "-Wl,--hash-style=sysv"},
    {"gcc", "-xc", "-fuse-ld=mold", "-O0", "-fdata-sections", "-Wl,--gc-sections", "-g"},
    {"clang", "-xc", "-fuse-ld=lld", "-O2", "-flto", "-Wl,--gc-sections", "-s"},
    {"clang", "-xc", "-fuse-ld=bfd", "-O0", "-fdata-sections", "-Wl,--gc-sections", "-Wl,-z,now"},
    {"g++", "-xc++", "-fuse-ld=lld", "-O2", "-std=c++17", "-Wl,--pack-dyn-relocs=relr", "-g"},
    {"g++", "-xc++", "-fuse-ld=bfd", "-O2", "-std=c++17", "-flto", "-fvisibility=hidden"},
    {"clang++", "-xc++", "-fuse-ld=mold", "-O2", "-std=c++17", "-Wl,--icf=all", "-s"},
    {"clang++", "-xc++", "-fuse-ld=gold", "-O0", "-std=c++17", "-Wl,--gc-sections", "-g"},
};

Test(manifest, is_the_same_from_every_toolchain)
{
    Build *first = good_build(compile_plugin("mana", every_statement));
    const char *expected = declared_text(first->plugin);
    build_release(first);
    for (size_t i = 0; i < LENGTH(toolchains); i++) {
        const char *const *with = toolchains[i];
        require_success(run_program(with[0],
                                    with[1],
                                    with[2],
                                    with[3],
                                    with[4],
                                    with[5],
                                    with[6],
                                    SDK_FLAG,
                                    "-shared",
                                    "-fPIC",
                                    "mana.c",
                                    "-o",
                                    "other.so"));
        Build *build = good_build("other.so");
        cr_assert_str_eq(declared_text(build->plugin), expected, "%s %s", with[0], with[2]);
        build_release(build);
    }
}

static const char *compile_units(const char *first, const char *second)
{
    write_file("second.c", formatted("#include <rehull/plugin.h>\n%s", second));
    return compile_plugin("first", formatted(PLUGIN_P "%s", first), "second.c");
}

Test(manifest, each_unit_has_its_slots_filled_and_shares_its_options)
{
    write_file("shared.h",
               "RH_STRUCT(Inner, (int, now));\n"
               "RH_COMPONENT(B, \"p:b\", (Inner, inner)); RH_TAG(A, \"p:a\");\n"
               "RH_QUERY(all, RH_READ(B)); RH_DATA(table, Inner, \"t.json\");\n"
               "RH_DEPENDS(\"q\", \"^1\");\n");
    Build *build = good_build(compile_units(
        "#include \"shared.h\"\n"
        "int first(void) { return 100 * rh_id_of_A + 10 * rh_id_of_B + all; }\n",
        "#include \"shared.h\"\n"
        "RH_MIGRATE(B); RH_LAYOUT_VERSION(B, 3); RH_RENAMED(Inner, then, now);\n"
        "RH_QUERY(tagged, RH_READ(A));\n"
        "int second(void) { return 1000 * tagged + 100 * rh_id_of_A + 10 * rh_id_of_B + all; }\n"));
    const PluginDecl *plugin = build->plugin;
    cr_assert(plugin->key_count == 2 && plugin->query_count == 2);
    cr_assert(plugin->data_count == 1 && plugin->dependency_count == 1);
    const KeyDecl *b = &plugin->keys[1];
    cr_assert(b->migrate && b->layout->version == 3 && b->layout->type->has_old_names);

    Diag diag;
    Image *image = image_open(build, NULL, &(Log){0}, &diag);
    cr_assert(image, "%s", diag.message);
    cr_assert_eq(((int (*)(void))dlsym(image->handle, "first"))(), 121);
    cr_assert_eq(((int (*)(void))dlsym(image->handle, "second"))(), 2121);
    image_close(image, &(Log){0});
    build_release(build);
}

Test(manifest, units_that_disagree_are_named_with_the_difference)
{
    write_file("shared.h", "RH_COMPONENT(A, \"p:a\", (REAL, speed));\n");
    const char *message = refusal_of(compile_units("#define REAL float\n#include \"shared.h\"\n",
                                                   "#define REAL double\n#include \"shared.h\"\n"));
    assert_contains(message, "disagree about the layout of p:a");
    assert_contains(message, "first.c (");
    assert_contains(message, "second.c (");
    assert_contains(message, "shared.h:1)"); // To clang it is ./shared.h.
    assert_contains(message, "speed");
    assert_contains(message, "f64");
}

Test(manifest, units_must_agree_on_all_else_too)
{
    static const char *const cases[][3] = {
        {SOURCE(RH_COMPONENT(A, "p:a", (int, x, 1));),
         SOURCE(RH_COMPONENT(A, "p:a", (int, x, 2));),
         "the defaults of p:a"},
        {SOURCE(RH_COMPONENT(A, "p:a", (int, x));),
         SOURCE(RH_EVENT(A, "p:a", (int, x));),
         "the role of p:a"},
        {SOURCE(RH_TAG(A, "p:a"); RH_LAYOUT_VERSION(A, 1);),
         SOURCE(RH_TAG(A, "p:a"); RH_LAYOUT_VERSION(A, 2);),
         "the layout version of p:a"},
        {SOURCE(static void f(rh_world * w) {} RH_ON_UNLOAD(f);),
         SOURCE(static void g(rh_world * w) {} RH_ON_UNLOAD(g);),
         "a second unload hook; the first is at first.c:3"},
        {SOURCE(static void f(rh_world * w, rh_entity e) {} RH_TIMER(f);),
         SOURCE(static void f(rh_world * w, rh_entity e) {} RH_TIMER(f);),
         "a second timer named f"},
        {SOURCE(RH_STRUCT(S, (int, x)); RH_DATA(d, S, "a.json");),
         SOURCE(RH_STRUCT(S, (int, x)); RH_DATA(d, S, "b.json");),
         "two different data files are named d"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_contains(refusal_of(compile_units(cases[i][0], cases[i][1])), cases[i][2]);
}

Test(manifest, statements_that_compile_but_mean_nothing_are_refused_at_their_line)
{
    static const char *const cases[][2] = {
        {SOURCE(RH_TAG(B, "nocolon");), "nocolon"},
        {SOURCE(RH_TAG(B, "tag:b");), "belong to string tags"},
        {SOURCE(RH_DEPENDS("q", "soon");), "soon"},
        {SOURCE(RH_DEPENDS("p", "*");), "cannot depend on itself"},
        {SOURCE(RH_SYSTEM(run, RH_PHASE_TICK, RH_PARALLEL);), "system run: RH_PARALLEL needs"},
        {SOURCE(RH_SYSTEM(run, RH_PHASE_TICK, RH_PRIORITY(1));), "RH_PRIORITY is for a"},
        {SOURCE(RH_SYSTEM(run, RH_PHASE_TICK, RH_ANY(RH_READ(A), RH_AFTER("q")));), "in a group"},
        {SOURCE(RH_SYSTEM(run, RH_PHASE_TICK, RH_BEFORE("q:"));), "\"plugin:system\""},
        {SOURCE(RH_SYSTEM(run, RH_PHASE_TICK, RH_ANY(RH_OPTIONAL_READ(A)));), "optional"},
        {SOURCE(RH_SYSTEM(run, 9);), "unknown phase 9"},
        {SOURCE(RH_QUERY(q, RH_READ(A), RH_AFTER("q"));), "query q: RH_AFTER is for a system"},
        {SOURCE(RH_COMMAND(say, "two words", "");), "one console word"},
        {SOURCE(RH_COMMAND(say, "a", "");
                static bool g(rh_world * w) { return 1; } RH_COMMAND(g, "a", "");),
         "a second command named a"},
        {SOURCE(
             static bool g(rh_world * w, const int *n) { return 1; } RH_COMMAND(g, "a", "", int);),
         "must be a struct"},
        {SOURCE(RH_DATA(d, A, "/etc/d.json");), "not a file's path from the plugin's folder"},
        {SOURCE(RH_DATA(d, float, "d.json");), "must be a struct"},
        {SOURCE(
             typedef struct { char c[65537]; } Big;
             static void g(rh_world * w, const Big *b) {} RH_TASK(g, Big);),
         "the limit is 65536"},
        {SOURCE(RH_SERVICE(S, "q:s", (int, x));
                static bool g(rh_world * w, S * s) { return 1; } RH_PROVIDE(g, S);),
         "only the plugin that owns q:s"},
        {SOURCE(
             static bool f(const rh_old *o, A *a) { return 1; } RH_CONVERT(f, A);
             static bool g(const rh_old *o, A *a) { return 1; } RH_CONVERT(g, A);),
         "for p:a; the first is at"},
        {SOURCE(RH_COMPONENT(B, "p:b", (char, c[1048577]));), "the limit is 1048576"},
        {SOURCE(enum {N = 2}; RH_COMPONENT(B, "p:b", (char, c[N][N]));), "B.c: the length of its"},
    };
    static const char prelude[] = PLUGIN_P SOURCE(
        RH_COMPONENT(A, "p:a", (int, x));
        static void run(rh_batch * b) {} static bool say(rh_world * w) { return 1; });
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *source = formatted("%s\n%s", prelude, cases[i][0]);
        const char *message = refusal_of(compile_plugin("p", source));
        assert_contains(message, "p.c:4: ");
        assert_contains(message, cases[i][1]);
    }
}
