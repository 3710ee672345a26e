// The two gates of the ABI: pins.c, and the programs of level1/, which are built against that
// release's headers and run on today's host. Each gate is shown to be complete, and able to fail.
#include "base/array.h"
#include "base/text.h"
#include "support/search.h"

#include <unistd.h>

#define PINS SOURCE_DIR "/tests/abi/pins.c"
#define TODAY SOURCE_DIR "/sdk/include"
#define LEVEL1 SOURCE_DIR "/tests/abi/level1"
#define FROZEN LEVEL1 "/include"

TestSuite(pins, .init = scratch_enter, .fini = scratch_leave);
TestSuite(frozen, .init = scratch_enter, .fini = scratch_leave);

// Each step replaces its first text with its second.
typedef struct Edit {
    const char *header;
    const char *steps[3][2];
    const char *pin; // That the compiler names.
} Edit;

// clang-format off
static const Edit breaks[] = {
    {"abi/api.h", {{"bool (*alive)", "void (*inserted)(void); bool (*alive)"}}, "rh_api.alive"},
    {"abi/api.h", {{"(*has)", "(*_)"}, {"(*add)", "(*has)"}, {"(*_)", "(*add)"}}, "rh_api.has"},
    {"abi/api.h", {{"rh_entity (*spawn)", "uint32_t (*spawn)"}}, "rh_api.spawn"},
    {"abi/types.h", {{"RH_LOAD_RELOAD = 2", "RH_LOAD_RELOAD = 9"}}, "RH_LOAD_RELOAD"},
    {"abi/types.h", {{"float dt;", "uint32_t dt;"}}, "rh_batch.dt"},
    {"abi/types.h", {{"\"holder\"", "\"limbo\""}}, "RH_HOLDER_WORLD"},
    {"abi/manifest.h", {{"RH_TERM_NONE = 3", "RH_TERM_NONE = 4"}}, "RH_TERM_NONE"},
};

// Only the pins can tell that these would hurt somebody.
static const Edit subtle_breaks[] = {
    {"abi/api.h", {{"const void *(*get)", "void *(*get)"}}, "rh_api.get"},
    {"abi/types.h", {{"} rh_ref;", "uint64_t more; } rh_ref;"}}, "rh_ref"},
    {"abi/types.h", {{"} rh_batch;", "uint32_t half; } rh_batch;"}}, "padded"},
    {"host.h", {{"rh_host_tick(rh_host *host", "rh_host_tick(rh_host *host, int n"}}, "rh_host_tick"},
};

static const Edit appendices[] = {
    {"abi/api.h", {{"} rh_api;", "void (*appended)(void); } rh_api;"}}, NULL},
    {"abi/types.h", {{"} rh_batch;", "uint64_t appended; } rh_batch;"},
                     {"RH_PHASE_DRAW = 4,", "RH_PHASE_DRAW = 4, RH_PHASE_APPENDED = 99,"},
                     {"#define RH_ABI_LEVEL ", "#define RH_ABI_LEVEL 1 + "}}, NULL},
    {"host.h", {{"} rh_host_options;", "void *appended; } rh_host_options;"}}, NULL},
};
// clang-format on

static const char *edited_copy(const char *headers, const Edit *edit)
{
    must_run("rm", "-rf", "include");
    must_run("cp", "-r", "--no-preserve=mode", headers, "include");
    const char *path = formatted("include/rehull/%s", edit->header);
    for (size_t i = 0; i < LENGTH(edit->steps) && edit->steps[i][0]; i++)
        replace_in_file(path, edit->steps[i][0], edit->steps[i][1]);
    return "include";
}

static Outcome compile_pins(const char *compiler, const char *headers)
{
    return run_program(compiler, "-fsyntax-only", "-I", headers, PINS);
}

static void assert_pins_fail(const Edit *edit)
{
    Outcome outcome = compile_pins("cc", edited_copy(TODAY, edit));
    cr_assert_neq(outcome.status, 0, "%s went unnoticed", edit->pin);
    assert_contains(outcome.err, edit->pin);
}

Test(pins, hold_for_today_and_for_level_1_under_both_compilers)
{
    skip_under_sanitizers();
    for (int i = 0; i < 4; i++) {
        Outcome outcome = compile_pins(i & 1 ? "clang" : "gcc", i & 2 ? FROZEN : TODAY);
        cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    }
}

Test(pins, fail_when_the_abi_is_broken)
{
    skip_under_sanitizers();
    for (size_t i = 0; i < LENGTH(breaks); i++)
        assert_pins_fail(&breaks[i]);
    for (size_t i = 0; i < LENGTH(subtle_breaks); i++)
        assert_pins_fail(&subtle_breaks[i]);
}

Test(pins, hold_when_the_abi_is_appended_to)
{
    skip_under_sanitizers();
    for (size_t i = 0; i < LENGTH(appendices); i++) {
        Outcome outcome = compile_pins("cc", edited_copy(TODAY, &appendices[i]));
        cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    }
}

static const char *frozen_header(const char *name)
{
    return read_file(formatted("%s/rehull/%s", FROZEN, name), NULL);
}

// For each name, `text` must match the pattern that has it between `before` and `after`.
static void
assert_each_in(const char *text, const char *before, const char *const *names, const char *after)
{
    cr_assert(names[0]);
    for (; *names; names++) {
        const char *pattern = formatted("%s%s%s", before, *names, after);
        cr_expect(search_has(text, pattern), "nothing matches %s", pattern);
    }
}

static const char *const *frozen_slots(void)
{
    return search_all(frozen_header("abi/api.h"), "^    [a-z][^(]*\\(\\*([a-z_]+)\\)\\(");
}

Test(pins, leave_nothing_of_level_1_out)
{
    const char *pins = read_file(PINS, NULL);
    const char *headers = must_run("cc", "-E", "-P", FROZEN "/rehull/host.h");
    assert_each_in(pins, "^CONSTANT\\(", search_all(headers, "^ +(RH_[A-Z_]+) ="), ",");
    assert_each_in(pins, "^TYPEDEF\\(", search_all(headers, "^typedef uint.* (rh_.+);"), ",");
    assert_each_in(pins, "^FUNCTION\\(", search_all(headers, "(rh_host_[a-z_]+)\\("), ",");

    // A struct has a semicolon for each member, and a pin.
    for (const char *const *name = search_all(headers, "^} (rh_.+);"); *name; name++) {
        const char *start = strstr(headers, formatted("struct %s {", *name));
        const char *body = formatted("%.*s", (int)strcspn(start, "}"), start);
        const char *or_slot = strcmp(*name, "rh_api") == 0 ? "|^SLOT" : "";
        const char *pattern = formatted("^MEMBER\\(%s,%s", *name, or_slot);
        size_t pinned = search_count(search_all(pins, pattern));
        cr_expect_geq(pinned, search_count(search_all(body, ";")), "%s lacks pins", *name);
        cr_expect(search_has(pins, formatted("^(FIXED|GROWING)\\(%s,", *name)), "%s", *name);
    }
}

static void build_plugins(const char *headers, const char *flag)
{
    static const char *const builds[][3] = {
        {"bank.c", "bank.so", "-DFIRST"},
        {"calls.c", "calls.so", "-DFIRST"},
        {"callbacks.c", "callbacks.so", "-DFIRST"},
        {"layouts.c", "layouts.so", "-DFIRST"},
        {"layouts.c", "layouts_second.so", "-DSECOND"},
    };
    for (size_t i = 0; i < LENGTH(builds); i++) {
        const char *source = formatted("%s/%s", LEVEL1, builds[i][0]);
        must_run("cc",
                 "-shared",
                 "-fPIC",
                 flag,
                 builds[i][2],
                 "-I",
                 headers,
                 source,
                 "-o",
                 builds[i][1]);
    }
    write_file("plugins.rh", read_file(LEVEL1 "/plugins.rh", NULL));
    write_file("settings.json", read_file(LEVEL1 "/settings.json", NULL));
}

Test(frozen, headers_are_as_they_were_released)
{
    cr_assert(chdir(LEVEL1) == 0);
    const char *checked = must_run("sha256sum", "--check", "SHA256SUMS");
    cr_assert_eq(search_count(search_lines(checked)), search_count(search_files("include", ".")));
}

Test(frozen, plugins_run_on_this_host)
{
    build_plugins(FROZEN, "-O1");
    must_run(REHULL_PROGRAM, "test", "plugins.rh");
}

Test(frozen, program_runs_with_this_library)
{
    build_plugins(FROZEN, "-g");
    must_run("cc",
             *SANITIZERS ? "-fsanitize=" SANITIZERS : "-g",
             "-I" FROZEN,
             LEVEL1 "/embed.c",
             "-L" BINARY_DIR "/lib",
             "-lrehull",
             "-o",
             "embed");
    must_run("env", "LD_LIBRARY_PATH=" BINARY_DIR "/lib", "./embed", REHULL_PROGRAM, FROZEN);
}

// A plugin that was built against edited headers meets today's host just as a frozen plugin would
// meet a host that was built against them.
Test(frozen, plugins_fail_when_the_abi_is_broken)
{
    skip_under_sanitizers();
    for (size_t i = 0; i < LENGTH(breaks); i++) {
        build_plugins(edited_copy(FROZEN, &breaks[i]), "-g");
        Outcome outcome = run_program(REHULL_PROGRAM, "test", "plugins.rh");
        cr_assert_eq(outcome.status, 1, "%s gave %d", breaks[i].pin, outcome.status);
    }
}

// A macro with the name of each slot turns `api->slot(first, ...)` into a call that says so.
Test(frozen, plugins_call_every_slot)
{
    skip_under_sanitizers();
    const char *const *slots = frozen_slots();
    size_t last = search_count(slots) - 1;
    assert_contains(read_file(PINS, NULL), formatted("SLOT(%zu, %s,", last, slots[last]));

    Text tracer = {0};
    text_add(&tracer, "#include <rehull/abi.h>\n#include <stdio.h>\n");
    for (const char *const *slot = slots; *slot; slot++) {
        text_format(&tracer, "#define %s(first, ...) %s((", *slot, *slot);
        text_format(&tracer, "dprintf(2, \"called %s\\n\"), first), ##__VA_ARGS__)\n", *slot);
    }
    write_file("tracer.h", text_string(&tracer));
    text_free(&tracer);

    build_plugins(FROZEN, "--include=tracer.h");
    Outcome outcome = run_program(REHULL_PROGRAM, "test", "plugins.rh");
    cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
    assert_each_in(outcome.err, "called ", slots, "$");
}

Test(frozen, sources_use_every_statement_call_and_function)
{
    const char *sources = "";
    for (const char *const *file = search_files(LEVEL1, "^[a-z]+\\.[ch]$"); *file; file++)
        sources = formatted("%s%s", sources, read_file(formatted("%s/%s", LEVEL1, *file), NULL));
    const char *statements = frozen_header("plugin/statements.h");
    const char *calls = frozen_header("plugin/calls.h");
    assert_each_in(sources, "\\<", search_all(statements, "^#define (RH_[A-Z_]+)"), "\\>");
    assert_each_in(sources, "\\<", search_all(calls, "\\<(rh_[a-z_]*[a-z])\\("), "\\(");
    assert_each_in(sources,
                   "\\<",
                   search_all(frozen_header("host.h"), "(rh_host_[a-z_]+)\\("),
                   "\\(");
}
