// Where Jansson and libc need help: without memory, and in the locale of an embedding program.
#include "base/array.h"
#include "plan/terms.h"
#include "support/examples.h"
#include "support/inject.h"
#include "json/json_text.h"

#include <locale.h>

TestSuite(jansson, .init = scratch_enter, .fini = scratch_leave);

static bool parse_text(const char *text, Diag *diag)
{
    json_t *json = json_text_parse(NULL, text, strlen(text), diag);
    json_decref(json);
    return json != NULL;
}

static bool parse_query(const char *text, Diag *diag)
{
    Arena arena = {0};
    Terms terms;
    bool done = terms_parse(&arena, text, &terms, diag);
    arena_free(&arena);
    return done;
}

static void starve(bool (*parse)(const char *, Diag *), const char *text)
{
    Diag expected;
    bool is_good = parse(text, &expected);
    for (uint64_t n = 1, injected = true; injected; n++) {
        Diag diag;
        inject_failure(INJECT_MEMORY, n);
        bool done = parse(text, &diag);
        injected = inject_stop();
        if (injected && !done && diag.code == RH_ERROR_NO_MEMORY)
            continue;
        cr_assert_eq(done, is_good, "allocation %u of %s", (unsigned)n, text);
        if (!done)
            cr_assert_str_eq(diag.message, expected.message);
    }
}

// The lexer's buffer grows at 16 and 32 bytes, so each byte of a token has its turn at that.
Test(jansson, a_token_that_outgrows_the_buffer_is_never_misread)
{
    static const char *const patterns[] = {
        "[0.%s, ]",
        "{\"%s\": 1,}",
        "[\"%s\" 1]",
        "\"%s\" x",
        "\"%s",
        "0.%sx",
        "{} \"%s\"",
        "[0.%s]",
    };
    for (int length = 10; length < 34; length++) {
        const char *digits = formatted("%0*d", length, 1);
        for (size_t i = 0; i < LENGTH(patterns); i++)
            starve(parse_text, formatted(patterns[i], digits));
        starve(parse_query, formatted("\"tag:%s\" a:b", digits));
    }
}

Test(jansson, the_end_of_a_lone_value_is_checked)
{
    static const char *const cases[][2] = {
        {"1, 2", "column 2: invalid JSON: end of file expected near ','"},
        {"1]", "column 2: invalid JSON: end of file expected near ']'"},
        {"1x", "column 1: invalid JSON: invalid token"},
        {"\"a\\\"", "column 5: invalid JSON: premature end of input near '\"a\\\"'"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Diag diag;
        cr_assert_not(parse_text(cases[i][0], &diag));
        cr_expect_str_eq(diag.message, cases[i][1]);
    }
}

// localedef complains of the categories that are left out, but writes them all.
static void enter_locale(const char *point)
{
    write_file("source",
               formatted("LC_CTYPE\n"
                         "upper <U0041>..<U005A>;<U0130>\n"
                         "lower <U0061>..<U007A>;<U0131>\n"
                         "toupper (<U0069>,<U0130>);(<U0131>,<U0049>)\n"
                         "END LC_CTYPE\n"
                         "LC_NUMERIC\n"
                         "decimal_point \"%s\"\n"
                         "thousands_sep \"\"\n"
                         "grouping -1\n"
                         "END LC_NUMERIC\n",
                         point));
    Outcome outcome = run_program("localedef", "-c", "-f", "UTF-8", "-i", "./source", "./odd");
    setenv("LOCPATH", ".", true);
    cr_assert(setlocale(LC_ALL, "odd"), "%s", outcome.err);
}

static void assert_reals_come_back(void)
{
    const char *text = "{'a': [0.1, -2.5e-7, 'Infinity', '-Infinity', 'NaN'], 'b': 0.3}";
    const Layout *layout = layout_of("a:f64[5] b:f32");
    cr_assert_str_eq(value_text(layout, value_of(layout, text)), text);
}

Test(jansson, reals_come_back_in_a_turkish_locale)
{
    enter_locale("<U002C>");
    assert_reals_come_back();
    cr_assert_str_eq(formatted("%.1f", 0.5), "0,5");
}

Test(jansson, reals_come_back_where_the_decimal_point_has_two_bytes)
{
    enter_locale("<U066B>");
    assert_reals_come_back();
    cr_assert_str_eq(formatted("%.1f", 0.5), "0\u066b5");
}
