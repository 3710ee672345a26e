// JSON text without memory, in files of many chunks, and in the locale of an embedding program.
#include "base/array.h"
#include "plan/terms.h"
#include "support/examples.h"
#include "support/inject.h"
#include "json/parse.h"
#include "json/write.h"

#include <locale.h>
#include <math.h>
#include <unistd.h>

TestSuite(text, .init = scratch_enter, .fini = scratch_leave);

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

Test(text, a_lack_of_memory_is_never_taken_for_a_mistake)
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
    for (int length = 10; length < 100000; length *= 9) {
        const char *digits = formatted("%0*d", length, 1);
        for (size_t i = 0; i < LENGTH(patterns); i++)
            starve(parse_text, formatted(patterns[i], digits));
        starve(parse_query, formatted("\"tag:%s\" a:b", digits));
    }
}

Test(text, the_end_of_a_lone_value_is_checked)
{
    static const char *const cases[][2] = {
        {"1, 2", "column 2: invalid JSON: end of file expected near ','"},
        {"1]", "column 2: invalid JSON: end of file expected near ']'"},
        {"1x", "column 1: invalid JSON: end of file expected near '1x'"},
        {"\"a\\\"", "column 5: invalid JSON: premature end of input"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Diag diag;
        cr_assert_not(parse_text(cases[i][0], &diag));
        cr_expect_str_eq(diag.message, cases[i][1]);
    }
}

static json_t *parse_file(const char *text, Diag *diag)
{
    write_file("f", text);
    JsonSource source;
    cr_assert(json_source_open(&source, "f", diag));
    JsonTree tree = {0};
    json_t *json = json_scan(&source, json_tree_add, &tree, diag) ? json_tree_take(&tree) : NULL;
    json_tree_free(&tree);
    close(source.descriptor);
    return json;
}

// A file is read 64 KiB at a time, and each byte of these has its turn at the end of the first.
Test(text, a_file_reads_as_its_text_does_wherever_a_chunk_ends)
{
    static const char *const tails[] = {
        "{\"k\\u00e9\": \"\xc3\xa9\\ud83d\\ude00\"}, -12.5e3, true, null]",
        "\"caf\xe9\"]",
        "\"\\ud83d!\"]",
        "{\"a\": 1,\r\n \"a\": 2}]",
        "123 ,\n]",
        "1] x",
    };
    for (size_t i = 0; i < LENGTH(tails); i++) {
        for (int shift = 0; shift <= (int)strlen(tails[i]); shift++) {
            const char *text = formatted("[%*s%s", 65535 - shift, "", tails[i]);
            Diag wanted;
            Diag found;
            json_t *whole = json_text_parse("f", text, strlen(text), &wanted);
            json_t *chunked = parse_file(text, &found);
            cr_assert_eq(whole != NULL, i == 0);
            cr_assert(whole ? json_equal(whole, chunked)
                            : !chunked && !strcmp(wanted.message, found.message),
                      "%s, at %d",
                      tails[i],
                      shift);
            json_decref(whole);
            json_decref(chunked);
        }
    }
}

Test(text, a_real_is_written_with_the_fewest_digits_that_read_back)
{
    uint64_t seed = 1;
    Text text = {0};
    for (int round = 0; round < 20000; round++) {
        bool is_float = round % 2;
        double real =
            random_below(&seed, 1 << random_below(&seed, 31)) / pow(10, random_below(&seed, 13));
        real = is_float ? (float)real : real;
        char shortest[40];
        for (int digits = 1; digits <= 17; digits++) {
            snprintf(shortest, sizeof shortest, "%.*g", digits, real);
            if ((is_float ? (float)strtod(shortest, NULL) : strtod(shortest, NULL)) == real)
                break;
        }
        text_clear(&text);
        json_write_real(&(JsonWriter){.text = &text}, real, is_float);
        cr_assert(strtod(text.bytes, NULL) == strtod(shortest, NULL), "%s", shortest);
        Diag diag;
        json_t *json = json_text_parse(NULL, text.bytes, text.length, &diag);
        cr_assert(json_real_value(json) == strtod(shortest, NULL), "%s", shortest);
        json_decref(json);
    }
    text_free(&text);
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

Test(text, reals_come_back_in_a_turkish_locale)
{
    enter_locale("<U002C>");
    assert_reals_come_back();
    cr_assert_str_eq(formatted("%.1f", 0.5), "0,5");
}

Test(text, reals_come_back_where_the_decimal_point_has_two_bytes)
{
    enter_locale("<U066B>");
    assert_reals_come_back();
    cr_assert_str_eq(formatted("%.1f", 0.5), "0\u066b5");
}
