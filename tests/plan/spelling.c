#include "base/limits.h"
#include "plan/keys.h"
#include "plan/versions.h"
#include "support/examples.h"

Test(keys, are_checked)
{
    static const char *const good[] = {"a:b",
                                       "my-game_2:Hit.points/max",
                                       "tag:red team",
                                       "tag:\xc3\xa9:x"};
    static const char *const bad[][2] = {
        {"", "spelt plugin:name"},
        {"mana", "spelt plugin:name"},
        {":x", "spelt plugin:name"},
        {"x:", "spelt plugin:name"},
        {"a:b:c", "after its colon"},
        {"a:b c", "after its colon"},
        {"Mana:x", "lower-case"},
        {"-a:x", "start with '-'"},
        {"tag:", "1 to 200 bytes"},
        {"tag:\xff", "must be UTF-8"},
    };
    Diag diag;
    for (size_t i = 0; i < LENGTH(good); i++)
        cr_assert(key_check(good[i], &diag), "%s", diag.message);
    for (size_t i = 0; i < LENGTH(bad); i++) {
        cr_assert_not(key_check(bad[i][0], &diag), "%s", bad[i][0]);
        assert_contains(diag.message, bad[i][1]);
    }
    cr_assert(key_check(formatted("a:%0*d", MAX_KEY - 2, 0), &diag));
    cr_assert_not(key_check(formatted("a:%0*d", MAX_KEY - 1, 0), &diag));
    cr_assert(key_is_owned_by("mana:x", "mana"));
    cr_assert_not(key_is_owned_by("mana:x", "man") || key_is_owned_by("mana:x", "manager"));
}

Test(keys, names_are_checked)
{
    Diag diag;
    cr_assert(plugin_name_check(formatted("%0*d", MAX_PLUGIN_NAME, 0), &diag));
    cr_assert_not(plugin_name_check(formatted("%0*d", MAX_PLUGIN_NAME + 1, 0), &diag));
    cr_assert_not(plugin_name_check("tag", &diag) || plugin_name_check("", &diag));
    cr_assert(name_check("Zo\xc3\xab the <b>", &diag));
    cr_assert_not(name_check("", &diag) || name_check("@1.1", &diag) || name_check("\xff", &diag));
    cr_assert_not(name_check(formatted("%0*d", MAX_NAME + 1, 0), &diag));
}

// The query as it is described, or the error.
static const char *reread(const char *query)
{
    Arena arena = {0};
    Text text = {0};
    Terms terms;
    Diag diag;
    if (terms_parse(&arena, query, &terms, &diag))
        terms_describe(terms, &text);
    else
        text_add(&text, diag.message);
    const char *result = formatted("%s", text_string(&text));
    text_free(&text);
    arena_free(&arena);
    return result;
}

Test(terms, are_read)
{
    static const char *const cases[][2] = {
        {" \t", ""},
        {"a:x a:y !a:z (b:p | b:q)", "a:x a:y !a:z (b:p | b:q)"},
        {"a:x|a:y a:z", "(a:x | (a:y a:z))"},
        {"!(a:x|a:y)!(a:x a:y)", "!(a:x | a:y) !((a:x a:y))"},
        {"((a:x)) !!a:y !(!a:z)", "a:x a:y !(!a:z)"},
        {"tag:boss !\"tag:red team\"", "tag:boss !\"tag:red team\""},
        {"a:x (a:y", "column 5: this '(' is never closed"},
        {"a:x )", "column 5: this ')' closes nothing"},
        {"()", "column 2: expected a key before ')'"},
        {"a:x |", "column 6: expected a key, but the query ends"},
        {"a:x !", "column 6: expected a key, but the query ends"},
        {"tag:\xc3\xa9 y", "column 7: malformed key 'y': a key is spelt plugin:name"},
        {"\"tag:x", "column 1: a quoted key must be a JSON string"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_expect_str_eq(reread(cases[i][0]), cases[i][1]);
}

Test(terms, are_limited)
{
    Text text = {0};
    for (int i = 0; i < MAX_TERMS; i++)
        text_add(&text, "a:x ");
    cr_assert_eq(strlen(reread(text.bytes)), text.length - 1);
    text_add(&text, "a:x");
    assert_contains(reread(text.bytes), "at most 4096 terms");
    memset(text.bytes, '(', text.length);
    assert_contains(reread(text.bytes), "nest at most 32 deep");
    text_free(&text);
}

Test(terms, must_be_balanced)
{
    const Term any = {RH_TERM_ANY, NULL};
    const Term end = {RH_TERM_END, NULL};
    const Term optional = {RH_TERM_OPTIONAL_WRITE, "a:x"};
    const struct {
        Term items[3];
        uint32_t count;
        const char *message;
    } cases[] = {
        {{end}, 1, "never began"},
        {{any, {RH_TERM_READ, "a:x"}}, 2, "never ends"},
        {{any, end}, 2, "is empty"},
        {{any, optional, end}, 3, "optional term a:x is inside a group"},
        {{{RH_TERM_BEFORE, "a"}}, 1, "cannot be matched"},
        {{{RH_TERM_READ, NULL}}, 1, "has no key"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Diag diag;
        cr_assert_not(terms_check((Terms){cases[i].items, cases[i].count}, &diag));
        assert_contains(diag.message, cases[i].message);
    }
}

Test(versions, ranges_hold_what_they_should)
{
    // A range, the versions at its edges, and those just outside.
    static const char *const cases[][5] = {
        {"*", "0.0.0-a", "99.0.0+build", "1.0", "1.0.0.0"},
        {"1.2.3", "1.2.3", "1.2.3+b.7", "1.2.4", "1.2.3-rc"},
        {"1.2", "1.2.0", "1.2.99", "1.1.9", "1.3.0"},
        {"=1.x", "1.0.0", "1.10.0", "0.9.0", "2.0.0"},
        {"^1.2", "1.2.0", "1.10.0", "1.1.9", "2.0.0-beta"},
        {"^0.2.3", "0.2.3", "0.2.10", "0.2.2", "0.3.0"},
        {"^0.0.3", "0.0.3", "0.0.3+b", "0.0.2", "0.0.4"},
        {"^0", "0.0.0", "0.9.9", "1.0.0", "1.0.0-a"},
        {"~1.2.3", "1.2.3", "1.2.10", "1.2.2", "1.3.0"},
        {"~1", "1.0.0", "1.9.0", "0.9.0", "2.0.0"},
        {">=1.0 <3", "1.0.0", "2.99.0", "0.9.9", "3.0.0-a"},
        {"> 1.2, <= 2.1", "1.3.0", "2.1.9", "1.2.9", "2.2.0"},
        {"1 || >=3 <4||5", "1.5.0", "5.0.0", "2.0.0", "4.0.0"},
        {">1.0.0-beta.2 <1.0.0", "1.0.0-beta.11", "1.0.0-rc", "1.0.0-beta", "1.0.0"},
        {">1.0.0-a.1 <1.0.0-ab", "1.0.0-a.b", "1.0.0-a.1.0", "1.0.0-9", "1.0.0-b"},
    };
    Diag diag;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        cr_assert(range_check(cases[i][0], &diag), "%s", diag.message);
        for (size_t j = 1; j < 5; j++)
            cr_expect_eq(range_matches(cases[i][0], cases[i][j]),
                         j < 3,
                         "%s, %s",
                         cases[i][0],
                         cases[i][j]);
    }
}

Test(versions, malformed_ones_are_named)
{
    static const char *const versions[] = {"",
                                           "1",
                                           "1.2",
                                           "1.2.x",
                                           "v1.2.3",
                                           "1.2.3 ",
                                           "1.2.3-",
                                           "1.2.3-a..b",
                                           "1.2.9999999999999999999"};
    static const char *const ranges[] =
        {"", ">", "1.", "1.x.3", "1 ||", "|| 1", "1 | 2", "1,", "^^1", "1.2-a", "1 - 2", "latest"};
    Diag diag;
    for (size_t i = 0; i < LENGTH(versions); i++) {
        cr_assert_not(version_check(versions[i], &diag), "%s", versions[i]);
        assert_contains(diag.message, formatted("'%s': write MAJOR.MINOR.PATCH", versions[i]));
    }
    for (size_t i = 0; i < LENGTH(ranges); i++)
        cr_assert_not(range_check(ranges[i], &diag) || range_matches(ranges[i], "1.0.0"),
                      "%s",
                      ranges[i]);
    cr_assert_not(range_check(formatted("%*s", MAX_VERSION_TEXT + 1, "1"), &diag));
}
