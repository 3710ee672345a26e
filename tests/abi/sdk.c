// The SDK compiles cleanly in each language and compiler that it supports, and misuse does not.
#include "abi/levels.h"
#include "base/array.h"

TestSuite(sdk, .init = scratch_enter, .fini = scratch_leave);

enum {
    VERSIONS_AHEAD = 16
};

typedef struct Dialect {
    const char *compiler;
    const char *language;
    const char *standard;
} Dialect;

static const Dialect dialects[] = {
    {"gcc", "-xc", "-std=c17"},
    {"clang", "-xc", "-std=c17"},
    {"g++", "-xc++", "-std=c++17"},
    {"clang++", "-xc++", "-std=c++17"},
};

#define compile_as(dialect, ...)                \
    run_program((dialect)->compiler,            \
                (dialect)->language,            \
                (dialect)->standard,            \
                "-I" SOURCE_DIR "/sdk/include", \
                __VA_ARGS__)

// Distributions offer later compilers beside their own, under names such as clang-19.
static const char *newer_than(const char *compiler)
{
    long own = strtol(must_run(compiler, "-dumpversion"), NULL, 10);
    for (long version = own + VERSIONS_AHEAD; version > own; version--) {
        const char *name = formatted("%s-%ld", compiler, version);
        if (program_exists(name))
            return name;
    }
    return NULL;
}

static void assert_clean_as(const Dialect *dialect, const char *source, const char *flag)
{
    Outcome outcome = compile_as(dialect,
                                 "-Wall",
                                 "-Wextra",
                                 "-Wshadow",
                                 "-Wundef",
                                 "-Wpedantic",
                                 flag,
                                 "-O1",
                                 "-c",
                                 source,
                                 "-o/dev/null");
    cr_expect(outcome.status == 0 && !*outcome.err, "%s:\n%s", dialect->compiler, outcome.err);
}

static void assert_clean(const char *source, const char *flag)
{
    static Dialect newest[LENGTH(dialects)];
    for (size_t i = 0; i < LENGTH(dialects); i++) {
        assert_clean_as(&dialects[i], source, flag);
        if (!newest[i].language) {
            newest[i] = dialects[i];
            newest[i].compiler = newer_than(dialects[i].compiler);
        }
        if (newest[i].compiler)
            assert_clean_as(&newest[i], source, flag);
    }
}

Test(sdk, each_header_stands_alone)
{
    skip_under_sanitizers();
    const char *const headers[] = {"abi", "plugin", "host"};
    for (size_t i = 0; i < LENGTH(headers); i++) {
        write_file("alone.c", formatted("#include <rehull/%s.h>\n", headers[i]));
        assert_clean("alone.c", "-DALONE");
    }
}

// The frozen plugins use all of the SDK, so this also shows that old sources still compile.
Test(sdk, every_statement_and_call_compiles_without_a_warning)
{
    skip_under_sanitizers();
    EACH_LEVEL (level) {
        for (size_t i = 0; level->builds[i][0]; i++)
            assert_clean(formatted("%s/%s", level->folder, level->builds[i][0]),
                         level->builds[i][2]);
    }
}

Test(sdk, the_first_error_about_a_field_type_says_what_to_write)
{
    static const char *const cases[][2] = {
        {"const char *", "For a string write rh_text"},
        {"Vec", "RH_DESCRIBE"},
        {"struct Vec", "the bare name"},
        {"long double", "float, double"},
    };
    skip_under_sanitizers();
    for (const Dialect *dialect = dialects; dialect < dialects + LENGTH(dialects); dialect++) {
        for (size_t i = 0; i < LENGTH(cases); i++) {
            write_file("use.c",
                       formatted("#include <rehull/plugin.h>\ntypedef struct Vec { int x; } Vec;\n"
                                 "RH_STRUCT(S, (%s, x));\n",
                                 cases[i][0]));
            const char *errors = compile_as(dialect, "-fsyntax-only", "use.c").err;
            const char *first = search_all(errors, "error: (.*)$")[0];
            assert_contains(first ? first : errors, cases[i][1]);
        }
    }
}

static const char prelude[] =
    "#include <rehull/plugin.h>\n"
    "RH_COMPONENT(Mana, \"a:mana\", (float, value));\n"
    "RH_COMPONENT(Heat, \"a:heat\", (float, value));\n"
    "RH_TAG(Quiet, \"a:quiet\");\n"
    "RH_EVENT(Hit, \"a:hit\", (float, value));\n"
    "RH_SERVICE(Pay, \"a:pay\", (float, value));\n"
    "#define IN(...) void use(rh_world *w, rh_entity e) { __VA_ARGS__; }\n";

// Each has a good spelling and a bad one for its %s, which shows that nothing else is at fault.
// clang-format off
static const char *const misuses[][3] = {
    {"RH_STRUCT(S, (float, %s));", "x", "*x"},
    {"RH_STRUCT(S, (%s, x));", "char", "char *"},
    {"typedef char *Text; RH_STRUCT(S, (%s, x));", "char", "Text"},
    {"RH_STRUCT(S, (int, %s));", "x", "x : 3"},
    {"RH_STRUCT(S, (%s, x));", "unsigned long", "long double"},
    {"RH_STRUCT(S, (%s));", "int, x", "int x"},
    {"RH_STRUCT(S, (%s, x));", "Mana", "Quiet"},
    {"RH_ENUM(E, uint8_t, (BIG, %s));", "255", "256"},
    {"typedef struct { int x; %s } S; RH_DESCRIBE(S, (int, x));", "", "int y;"},
    {"typedef struct { %s x; } S; RH_DESCRIBE(S, (int, x));", "int", "float"},
    {"typedef float V[4]; RH_DESCRIBE_AS(V, (float, x[%s]));", "4", "3"},
    {"RH_LIST(L, %s);", "Mana", "Quiet"},
    {"RH_LIST(L, Mana); IN(L l = {0}; %s v = {1}; rh_push(w, &l, v))", "Mana", "Heat"},
    {"RH_LIST(L, int); IN(L l = {0}; %s[0] = 1)", "rh_items_mut(w, &l)", "rh_items(w, l)"},
    {"RH_LIST(L, char); IN(%s l = {0}; rh_resize(w, &l, 1))", "L", "rh_text"},
    {"RH_STRUCT(S, (rh_text, t)); IN(S s = {%s}; (void)s)", "rh_text_from(w, \"a\")", "\"a\""},
    {"RH_RENAMED(Mana, amount, %s);", "value", "valeu"},
    {"void f(%s *); RH_SYSTEM(f, RH_PHASE_TICK);", "rh_batch", "rh_world"},
    {"%s f(rh_world *, rh_load_reason); RH_ON_LOAD(f);", "bool", "void"},
    {"void f(rh_world *%s); RH_TIMER(f);", ", rh_entity", ""},
    {"bool f(rh_world *, rh_entity, %s *); RH_ON_EVENT(f, Hit);", "Hit", "Mana"},
    {"void f(rh_world *, rh_entity, const Mana *, %s Mana *); RH_ON_CHANGE(f, Mana);", "const", ""},
    {"RH_QUERY(q, RH_READ(%s));", "Quiet", "Hit"},
    {"RH_MIGRATE(%s);", "Mana", "Pay"},
    {"IN((void)rh_get(w, e, %s))", "Mana", "Quiet"},
    {"IN(rh_set(w, e, %s, {0}))", "Mana", "Quiet"},
    {"IN(rh_add(w, e, %s))", "Quiet", "Hit"},
    {"IN(%s(w, e, Mana)->value = 1)", "rh_get_mut", "rh_get"},
    {"IN(%s v = {1}; rh_set(w, e, Mana, v))", "Mana", "Heat"},
    {"IN(%s v; rh_get_copy(w, e, Mana, &v))", "Mana", "Heat"},
    {"IN(%s v = {1}; rh_emit(w, e, Hit, &v))", "Hit", "Mana"},
    {"IN(Hit v = {1}; %s Hit, &v))", "rh_emit(w, e,", "rh_call(w,"},
};
// clang-format on

static Outcome compile_spelling(const Dialect *dialect, const char *pattern, const char *spelling)
{
    write_file("use.c", formatted("%s%s\n", prelude, pattern));
    replace_in_file("use.c", "%s", spelling);
    return compile_as(dialect, "-fsyntax-only", "use.c");
}

Test(sdk, a_member_in_a_described_structs_padding_does_not_compile)
{
    skip_under_sanitizers();
    static const char *const members[] = {"", "uint8_t boss : 1;", "uint16_t rank;"};
    for (const Dialect *dialect = dialects; dialect < dialects + LENGTH(dialects); dialect++) {
        for (size_t i = 0; i < LENGTH(members); i++) {
            write_file("use.c",
                       formatted("#include <rehull/plugin.h>\n"
                                 "typedef struct { int hp[90]; uint8_t level; %s float x; } S;\n"
                                 "RH_DESCRIBE(S, (int, hp[90]), (uint8_t, level), (float, x));\n",
                                 members[i]));
            Outcome outcome = compile_as(dialect, "-Wall", "-Werror", "-c", "use.c", "-o/dev/null");
            cr_expect_eq(outcome.status != 0, i != 0, "%s: %s", dialect->compiler, outcome.err);
        }
    }
}

Test(sdk, misuse_does_not_compile)
{
    skip_under_sanitizers();
    for (const Dialect *dialect = dialects; dialect < dialects + LENGTH(dialects); dialect++) {
        for (size_t i = 0; i < LENGTH(misuses); i++) {
            const char *const *misuse = misuses[i];
            Outcome good = compile_spelling(dialect, misuse[0], misuse[1]);
            cr_expect_eq(good.status, 0, "%s: %s\n%s", dialect->compiler, misuse[0], good.err);
            Outcome bad = compile_spelling(dialect, misuse[0], misuse[2]);
            cr_expect_neq(bad.status,
                          0,
                          "%s takes %s in %s",
                          dialect->compiler,
                          misuse[2],
                          misuse[0]);
        }
    }
}
