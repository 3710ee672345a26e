// The two gates of the ABI: pins.c, and the programs of each level's folder, which are built
// against that release's headers and run on today's host. Each gate is shown to be complete, and
// able to fail.
#include "abi/levels.h"
#include "base/array.h"
#include "base/text.h"

#include <rehull/abi.h>
#include <unistd.h>

#define PINS SOURCE_DIR "/tests/abi/pins.c"
#define TODAY SOURCE_DIR "/sdk/include"

TestSuite(pins, .init = scratch_enter, .fini = scratch_leave);
TestSuite(frozen, .init = scratch_enter, .fini = scratch_leave);

// clang-format off
static const Edit appendices[] = {
    {"abi/api.h", {{"} rh_api;", "void (*appended)(void); } rh_api;"}}, NULL},
    {"abi/types.h", {{"} rh_batch;", "uint64_t appended; } rh_batch;"},
                     {"RH_PHASE_DRAW = 4,", "RH_PHASE_DRAW = 4, RH_PHASE_APPENDED = 99,"},
                     {"#define RH_ABI_LEVEL ", "#define RH_ABI_LEVEL 1 + "}}, NULL},
    {"host.h", {{"} rh_host_options;", "void *appended; } rh_host_options;"}}, NULL},
};
// clang-format on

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

static void assert_pins_hold(const char *headers)
{
    for (int i = 0; i < 2; i++) {
        Outcome outcome = compile_pins(i ? "clang" : "gcc", headers);
        cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    }
}

Test(pins, hold_for_today_and_for_each_level_under_both_compilers)
{
    skip_under_sanitizers();
    assert_pins_hold(TODAY);
    EACH_LEVEL (level)
        assert_pins_hold(level->headers);
}

Test(pins, fail_when_the_abi_is_broken)
{
    skip_under_sanitizers();
    EACH_LEVEL (level) {
        for (const Edit *edit = level->breaks; edit->header; edit++)
            assert_pins_fail(edit);
        for (const Edit *edit = level->subtle_breaks; edit->header; edit++)
            assert_pins_fail(edit);
    }
}

Test(pins, hold_when_the_abi_is_appended_to)
{
    skip_under_sanitizers();
    for (size_t i = 0; i < LENGTH(appendices); i++) {
        Outcome outcome = compile_pins("cc", edited_copy(TODAY, &appendices[i]));
        cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    }
}

// All the files under a folder whose paths match, one after the other.
static const char *text_of_files(const char *folder, const char *pattern)
{
    const char *text = "";
    for (const char *const *file = search_files(folder, pattern); *file; file++)
        text = formatted("%s%s", text, read_file(formatted("%s/%s", folder, *file), NULL));
    return text;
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

// The structs, constants and functions of abi.h and host.h, without comments.
static const char *declarations_in(const char *headers)
{
    return must_run("cc", "-E", "-P", formatted("%s/rehull/host.h", headers));
}

static void assert_all_pinned(const Level *level)
{
    const char *pins = read_file(PINS, NULL);
    const char *headers = declarations_in(level->headers);
    const char *macros = text_of_files(level->headers, "abi/|host");
    assert_each_in(pins, "\\(", search_all(macros, "^#define (RH_[A-Z_]+) [0-9\"U]"), "[, ]");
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

Test(pins, leave_nothing_of_any_level_out)
{
    EACH_LEVEL (level)
        assert_all_pinned(level);
}

static const char *without_spaces(const char *text)
{
    Text kept = {0};
    for (; *text; text++)
        if (*text != ' ' && *text != '\n')
            text_add_bytes(&kept, text, 1);
    return keep_text(&kept);
}

// Otherwise a plugin could call a slot that the released host of its level lacks.
Test(frozen, level_is_raised_when_the_abi_grows)
{
    if (RH_ABI_LEVEL > LEVEL_COUNT)
        cr_skip_test("today's level is not frozen yet");
    const char *today = without_spaces(declarations_in(TODAY));
    const char *frozen = without_spaces(declarations_in(levels[LEVEL_COUNT - 1].headers));
    size_t same = 0;
    while (today[same] && today[same] == frozen[same])
        same++;
    cr_assert_eq(today[same], frozen[same], "raise RH_ABI_LEVEL for: %.80s", today + same);
}

Test(frozen, files_are_as_they_were_released)
{
    EACH_LEVEL (level) {
        cr_assert(chdir(level->folder) == 0);
        const char *checked = must_run("sha256sum", "--check", "SHA256SUMS");
        assert_each_in(checked, "^include/", search_files("include", "."), ": OK$");
    }
}

Test(frozen, plugins_run_on_this_host)
{
    EACH_LEVEL (level) {
        level_build(level, level->headers, "-O1");
        must_run(REHULL_PROGRAM, "test", "plugins.rh");
    }
}

Test(frozen, programs_run_with_this_library)
{
    EACH_LEVEL (level) {
        level_build(level, level->headers, "-g");
        level_build_program(level);
        must_run("./embed", REHULL_PROGRAM, level->headers);
    }
}

// A plugin that was built against edited headers meets today's host just as a frozen plugin would
// meet a host that was built against them.
Test(frozen, plugins_fail_when_the_abi_is_broken)
{
    skip_under_sanitizers();
    EACH_LEVEL (level) {
        for (const Edit *edit = level->breaks; edit->header; edit++) {
            level_build(level, edited_copy(level->headers, edit), "-g0");
            Outcome outcome = run_program(REHULL_PROGRAM, "test", "plugins.rh");
            cr_assert_eq(outcome.status, 1, "%s gave %d", edit->pin, outcome.status);
        }
    }
}

static const char *const *slots_of(const Level *level)
{
    return search_all(text_of_files(level->headers, "abi/api"),
                      "^    [a-z][^(]*\\(\\*([a-z_]+)\\)\\(");
}

// A macro with the name of each slot turns `api->slot(first, ...)` into a call that says so.
static void assert_calls_each(const Level *level, const char *const *slots)
{
    Text tracer = {0};
    text_add(&tracer, "#include <rehull/abi.h>\n#include <stdio.h>\n#include <stdlib.h>\n");
    for (const char *const *slot = slots; *slot; slot++) {
        text_format(&tracer, "#define %s(first, ...) %s((", *slot, *slot);
        text_format(&tracer, "dprintf(2, \"called %s\\n\"), first), ##__VA_ARGS__)\n", *slot);
    }
    write_file("tracer.h", keep_text(&tracer));

    level_build(level, level->headers, "--include=tracer.h");
    Outcome outcome = run_program(REHULL_PROGRAM, "test", "plugins.rh");
    cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
    assert_each_in(outcome.err, "called ", slots, "$");
}

Test(frozen, plugins_call_every_slot)
{
    skip_under_sanitizers();
    size_t earlier = 0;
    EACH_LEVEL (level) {
        const char *const *slots = slots_of(level);
        size_t last = search_count(slots) - 1;
        assert_contains(read_file(PINS, NULL), formatted("SLOT(%zu, %s,", last, slots[last]));
        assert_calls_each(level, slots + earlier);
        earlier = last + 1;
    }
}

// What an earlier level's sources use need not be used again.
Test(frozen, sources_use_every_statement_call_and_function)
{
    const char *sources = "";
    EACH_LEVEL (level) {
        sources = formatted("%s%s", sources, text_of_files(level->folder, "^[a-z]+\\.[ch]$"));
        const char *sugar = text_of_files(level->headers, "plugin/");
        const char *host = text_of_files(level->headers, "host");
        assert_each_in(sources, "\\<", search_all(sugar, "^#define (RH_[A-Z_]*[A-Z])\\>"), "\\>");
        assert_each_in(sources, "\\<", search_all(sugar, "\\<(rh_[a-z_]*[a-z])\\("), "\\(");
        assert_each_in(sources, "\\<", search_all(host, "(rh_host_[a-z_]+)\\("), "\\(");
    }
}
