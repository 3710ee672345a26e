// A plugin is bound only to the keys that it uses.
#include "base/array.h"
#include "image/build.h"
#include "support/host.h"

TestSuite(binding, .init = scratch_enter, .fini = scratch_leave);

// The helper is never called, and the options are no use either.
static const char header[] =
    "#include <rehull/plugin.h>\n"
    "RH_COMPONENT(Unused, \"game:unused\", (int, value) MORE);\n"
    "RH_MIGRATE(Unused);\n"
    "RH_LAYOUT_VERSION(Unused, 2);\n"
    "RH_TAG(Idle, \"game:idle\");\n"
    "RH_EVENT(Unheard, \"game:unheard\", (int, value) MORE);\n"
    "static inline bool helper(rh_world *w) { return rh_has(w, 1, Unused); }\n"
    "RH_COMPONENT(Called, \"game:called\", (int, value) OTHER);\n"
    "RH_COMPONENT(Elsewhere, \"game:elsewhere\", (int, value));\n"
    "RH_COMPONENT(Defaults, \"game:defaults\", (int, value));\n"
    "RH_COMPONENT(Spawned, \"game:spawned\", (int, value));\n"
    "RH_TAG(Term, \"game:term\");\n"
    "RH_EVENT(Heard, \"game:heard\", (int, value));\n"
    "RH_SERVICE(Asked, \"game:asked\", (int, value));\n";

static void write_sources(void)
{
    write_file(
        "game.h",
        formatted("#ifndef MORE\n#define MORE\n#endif\n#ifndef OTHER\n#define OTHER\n#endif\n%s",
                  header));
    write_file("mod.c",
               "#include \"game.h\"\n"
               "RH_PLUGIN(\"mod\", \"1.0.0\");\n"
               "bool other(rh_world *w);\n"
               "static void run(rh_batch *b) {\n"
               "    Asked asked = {rh_defaults(b->world, Defaults)->value};\n"
               "    if (rh_get(b->world, 1, Called) && other(b->world))\n"
               "        rh_spawn_with(b->world, (Spawned));\n"
               "    rh_call(b->world, Asked, &asked);\n"
               "}\n"
               "RH_SYSTEM(run, RH_PHASE_TICK, RH_NONE(Term), RH_TAGGED(\"never\"));\n"
               "static bool hear(rh_world *w, rh_entity e, Heard *h) { return w && e && h; }\n"
               "RH_ON_EVENT(hear, Heard);\n"
               "static bool by_name(rh_world *w) {\n"
               "    return rh_merge_json(w, rh_named(w, \"e\"), \"{\\\"game:unused\\\": "
               "{\\\"value\\\": 7}}\") &&\n"
               "           rh_count(w, rh_parse_query(w, \"game:unused !game:idle\")) < 2;\n"
               "}\n"
               "RH_COMMAND(by_name, \"by-name\", \"\");\n"
               "static bool count(rh_world *w) { return rh_count(w, rh_parse_query(w, "
               "\"game:unused\")) == 1; }\n"
               "RH_COMMAND(count, \"count\", \"\");\n");
    write_file(
        "other.c",
        "#include \"game.h\"\nbool other(rh_world *w) { return rh_has(w, 1, Elsewhere); }\n");
}

static const char *unused_keys(const char *file)
{
    Diag diag;
    Build *build = build_create(NULL, (BuildSource){.file = file}, &diag);
    cr_assert(build, "%s", diag.message);
    const char *keys = "";
    for (uint32_t i = 0; i < build->plugin->key_count; i++)
        if (build->plugin->keys[i].unused)
            keys = formatted("%s %s", keys, build->plugin->keys[i].key);
    build_release(build);
    return keys;
}

static void build_mod(const char *command, const char *sdk)
{
    const char *script = formatted("%s -shared -fPIC -I\"$0\" mod.c other.c -o mod.so", command);
    Outcome outcome = run_program("sh", "-c", script, sdk);
    cr_assert(outcome.status == 0, "%s\n%s", command, outcome.err);
}

Test(binding, uses_are_found_however_the_plugin_is_built)
{
    static const char *const commands[] = {
        "gcc -O0",
        "gcc -O2 -flto -s -ffunction-sections -fdata-sections -Wl,--gc-sections",
        "g++ -O2 -fuse-ld=gold -Wl,--gc-sections",
        "clang -O0",
        "clang++ -xc++ -O2 -flto -fuse-ld=lld -Wl,--gc-sections",
    };
    write_sources();
    for (size_t i = 0; i < LENGTH(commands); i++) {
        build_mod(commands[i], SOURCE_DIR "/sdk/include");
        cr_expect_str_eq(unused_keys("mod.so"),
                         " game:idle game:unheard game:unused",
                         "%s",
                         commands[i]);
    }
}

Test(binding, an_object_of_release_1_uses_all_that_it_declares)
{
    write_sources();
    const char *frozen = "-I" SOURCE_DIR "/tests/abi/level1/include";
    cr_assert(run_program("cc", "-c", "-fPIC", frozen, "other.c").status == 0);
    const char *today = "-I" SOURCE_DIR "/sdk/include";
    cr_assert(
        run_program("cc", "-shared", "-fPIC", today, "mod.c", "other.o", "-o", "mod.so").status ==
        0);
    cr_assert_str_eq(unused_keys("mod.so"), "");
}

Test(binding, only_a_change_to_a_used_key_holds_back_the_owner)
{
    write_sources();
    build_mod("cc", SOURCE_DIR "/sdk/include");
    const char *game = "#include \"game.h\"\nRH_PLUGIN(\"game\", \"1.0.0\");";
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, compile_plugin("game", game), "mod.so");
    test_load(host, compile_plugin("wider", game, "-DMORE=,(int, more, 3)"));
    test_run(host, "mod:by-name");
    test_run(host, "mod:count");
    assert_result(host, "get e game:unused", "{'value': 7, 'more': 3}");
    const char *other = compile_plugin("other_game", game, "-DOTHER=,(int, more)");
    assert_contains(test_fail(host, "refused", "load %s", other), "game:called changed");

    // A baseline says so too.
    write_file("mod.json", run_program(REHULL_PROGRAM, "inspect", "--json", "mod.so").out);
    assert_contains(run_program(REHULL_PROGRAM, "inspect", "mod.json").out,
                    "game:unused, not used");
    test_host_destroy(host);
}
