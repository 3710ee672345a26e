#include "support/examples.h"
#include "support/inject.h"
#include "types/array_hash.h"
#include "types/value.h"
#include "types/value_json.h"
#include "json/parse.h"
#include "json/write.h"

#include <xxhash.h>

static uint64_t hash_as_array(const Layout *layout, const void *values, size_t count)
{
    uint64_t hash = 0;
    cr_assert(array_hash(&example_heap, layout->type, values, count, &hash));
    return hash;
}

Test(values, are_equal_whatever_does_not_count)
{
    static const struct {
        const char *fields;
        const char *a;
        const char *b;
        bool equal;
    } cases[] = {
        {"a:u8 b:u16", "\1X\2\3", "\1Y\2\3", true},
        {"a:u8 b:u16", "\1X\2\3", "\1X\2\4", false},
        {"s:char[4]", "a\0XX", "a\0YY", true},
        {"s:char[4]", "abcd", "abce", false},
        {"s:char[2][2]", "a\0\0X", "\0Xa\0", false},
        {"b:bool[2]", "\1\0", "\2\0", true},
        {"b:bool[2]", "\1\0", "\0\0", false},
        {"x:f32", "\0\0\xc0\x7f", "\1\0\x80\xff", true},
        {"x:f32 n:u32", "\0\0\xc0\x7f....", "\1\0\x80\xff....", true},
        {"x:f32", "\0\0\xc0\x7f", "\0\0\x80\x7f", false},
        {"x:f32", "\0\0\0\0", "\0\0\0\x80", false},
        {"n:u32", "\0\0\xc0\x7f", "\1\0\xc0\x7f", false},
        {"", NULL, NULL, true},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const Layout *layout = layout_of(cases[i].fields);
        cr_expect_eq(value_equal(&example_heap, layout, cases[i].a, cases[i].b),
                     cases[i].equal,
                     "case %zu",
                     i);
        cr_expect_eq(value_hash(&example_heap, layout, cases[i].a, 1) ==
                         value_hash(&example_heap, layout, cases[i].b, 1),
                     cases[i].equal,
                     "case %zu",
                     i);
        cr_expect_eq(hash_as_array(layout, cases[i].a, 1) == hash_as_array(layout, cases[i].b, 1),
                     cases[i].equal,
                     "case %zu",
                     i);
        cr_expect_neq(value_hash(&example_heap, layout, cases[i].a, 1),
                      value_hash(&example_heap, layout, cases[i].a, 2));
    }
}

// Recordings hold these hashes. If this fails, they no longer replay.
Test(values, are_hashed_in_blocks_as_the_recording_format_says)
{
    static uint32_t numbers[5000];
    for (uint32_t i = 0; i < LENGTH(numbers); i++)
        numbers[i] = i;
    // 682 values of 12 bytes fit in a block.
    uint64_t first = XXH3_64bits_withSeed(numbers, 8184, 0);
    cr_assert_eq(hash_as_array(layout_of("a:f32 b:u32[2]"), numbers, 683),
                 XXH3_64bits_withSeed(numbers + 2046, 12, first));
    first = XXH3_64bits_withSeed(numbers, 10000, 0);
    cr_assert_eq(hash_as_array(layout_of("a:f32[2500]"), numbers, 2),
                 XXH3_64bits_withSeed(numbers + 2500, 10000, first));

    const Layout *layout = layout_of("a:text b:*u8 c:f64");
    uint64_t block[] = {XXH3_64bits("hi", 2), XXH3_64bits_withSeed("\1\2\3", 3, 3), UINT64_MAX};
    const void *value = value_of(layout, "{'a': 'hi', 'b': [1, 2, 3], 'c': 'NaN'}");
    cr_assert_eq(hash_as_array(layout, value, 1), XXH3_64bits(block, sizeof block));
}

Test(values, survive_json_text)
{
    uint64_t seed = 2;
    for (int round = 0; round < 1500; round++) {
        const Layout *layout = layout_of_type(random_type(&seed), 0);
        const void *value = random_value(&seed, layout->type, false);
        json_t *json = value_to_json(&example_heap, layout->type, value);
        Text text = {0};
        json_text_write(json, round % 3, &text);
        Diag diag;
        json_t *parsed = json_text_parse(NULL, text.bytes, text.length, &diag);
        unsigned char *back = random_value(&seed, layout->type, false);
        cr_assert(parsed && value_from_json(layout->type, parsed, back, NULL, &diag),
                  "%s\n%s",
                  diag.message,
                  text.bytes);
        cr_assert(value_equal(&example_heap, layout, value, back), "%s", text.bytes);
        cr_assert_eq(value_hash(&example_heap, layout, value, 5),
                     value_hash(&example_heap, layout, back, 5));

        // After any change, equality, the hash and the JSON must tell the same story.
        back[random_below(&seed, layout->type->size)] ^= 1 << random_below(&seed, 8);
        bool equal = value_equal(&example_heap, layout, value, back);
        cr_assert_eq(value_hash(&example_heap, layout, value, 5) ==
                         value_hash(&example_heap, layout, back, 5),
                     equal);
        cr_assert_eq(strcmp(value_text(layout, value), value_text(layout, back)) == 0, equal);
        json_decref(parsed);
        json_decref(json);
        text_free(&text);
    }
}

// What a field of the type shows after it is set, or the error.
static const char *after_set(const char *type, const char *json, ValueReader *reader)
{
    const Layout *layout = layout_of(formatted("x:%s", type));
    void *value = lasting(layout->type->size);
    Diag diag;
    if (!value_from_json(layout->type, json_of(formatted("{'x': %s}", json)), value, reader, &diag))
        return formatted("%s", diag.message);
    const char *text = value_text(layout, value) + strlen("{'x': ");
    return formatted("%.*s", (int)strlen(text) - 1, text);
}

Test(values, are_spelt_as_documented)
{
    static const char *const cases[][3] = {
        {"f32", "0.1", "0.1"},
        {"f32", "20", "20.0"},
        {"f32", "-0.0", "-0.0"},
        {"f32", "16777217", "16777216.0"},
        {"f32", "3.4028235e38", "3.4028235e38"},
        {"f32", "1e-45", "1e-45"},
        {"f32", "0.00012", "0.00012"},
        {"f64", "0.30000000000000004", "0.30000000000000004"},
        {"f64", "100000000000000000000", "1e20"},
        {"f64[3]", "['nan', 'inf', '-Infinity']", "['NaN', 'Infinity', '-Infinity']"},
        {"i32", "3.0", "3"},
        {"i64", "9007199254740992", "9007199254740992"},
        {"i64", "9007199254740993", "'9007199254740993'"},
        {"i64", "'-9223372036854775808'", "'-9223372036854775808'"},
        {"u64", "9223372036854775808", "'9223372036854775808'"},
        {"entity[2]", "['@7.4294967295', null]", "['@7.4294967295', null]"},
        {"(u8 A=1 B=1)[3]", "['B', 1, 9]", "['A', 'A', 9]"},
        {"char[4]", "'abcd'", "'abcd'"},
        {"char[2][4]", "[[255, 65], 'a\\u001b\\n']", "[[255, 65], 'a\\u001b\\n']"},
        {"char[4]", "'\\u009b\\u007f'", "'\\u009b\\u007f'"},
        {"char", "65", "'A'"},
        {"u8[2][2]", "[[1], [2, 3]]", "[[1, 0], [2, 3]]"},
        {"{a:u8 b:bool}", "{'b': true}", "{'a': 0, 'b': true}"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_expect_str_eq(after_set(cases[i][0], cases[i][1], NULL), cases[i][2]);
}

Test(values, bad_ones_are_explained)
{
    static const char *const cases[][4] = {
        {"u8", "256", "field 'x': 256 is out of range for u8 (0 to 255)", "/x"},
        {"u64", "-1", "out of range for u64", "/x"},
        {"u64", "18446744073709551616", "out of range for u64", "/x"},
        {"i64", "9223372036854775808.0", "out of range for i64", "/x"},
        {"i64", "1e18", "plain digits", "/x"},
        {"i32", "1.5", "expected a whole number, got 1.5", "/x"},
        {"i32", "'many'", "expected a whole number, got \"many\"", "/x"},
        {"f32", "1e39", "1e39 is out of range for f32", "/x"},
        {"f32", "null", "expected a number, got null", "/x"},
        {"bool", "1", "expected true or false, got 1", "/x"},
        {"entity", "'wizard'", "expected a handle", "/x"},
        {"entity", "'@1.4294967296'", "expected a handle", "/x"},
        {"char[4]", "'abcde'", "it has 5 bytes, and there is room for 4", "/x"},
        {"char[4]", "[1, 300]", "field 'x[1]': 300 is out of range", "/x/1"},
        {"u8[2]", "[1, 2, 3]", "it has 3 items, and there is room for 2", "/x"},
        {"u8[2]", "{}", "expected an array, got an object", "/x"},
        {"(u8 FIRE=1 ICE=2)", "'FIER'", "unknown constant 'FIER'; did you mean 'FIRE'?", "/x"},
        {"(u8 FIRE=1 ICE=2)", "'WATER'", "expected one of FIRE, ICE", "/x"},
        {"{speed:f32}[2]",
         "[{}, {'sped': 1}]",
         "field 'x[1]': unknown field 'sped'; did you mean 'speed'?",
         "/x/1/sped"},
        {"{a:{b:u8}}", "{'a': {'b': []}}", "field 'x.a.b': expected", "/x/a/b"},
        {"{a:u8}", "{'~/': 1}", "unknown field '~/'", "/x/~0~1"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        ValueReader reader = {0};
        assert_contains(after_set(cases[i][0], cases[i][1], &reader), cases[i][2]);
        cr_expect_str_eq(reader.path, cases[i][3]);
    }
    assert_contains(after_set("char[4]", "'abcd'", &(ValueReader){.needs_nul = true}),
                    "room for 3");
    assert_contains(after_set("{a:u8}", formatted("{'%03000d': 1}", 0), NULL), "unknown field");
}

static bool find_wizard(void *user, const char *text, rh_entity *entity, Diag *diag)
{
    *entity = *(rh_entity *)user;
    return strcmp(text, "wizard") == 0 || diag_fail(diag, RH_ERROR_NOT_FOUND, "nobody");
}

Test(values, resolve_names_of_entities)
{
    ValueReader reader = {.resolve = find_wizard, .user = &(rh_entity){(rh_entity)2 << 32 | 5}};
    cr_assert_str_eq(after_set("entity", "'wizard'", &reader), "'@5.2'");
    cr_assert_str_eq(after_set("entity", "'witch'", &reader), "field 'x': nobody");
}

static const char *parse_error(const char *origin, const char *bytes, size_t length)
{
    Diag diag;
    cr_assert_null(json_text_parse(origin, bytes, length, &diag), "%s", bytes);
    return formatted("%s", diag.message);
}

Test(json_text, names_the_place_and_cause)
{
    static const char *const cases[][2] = {
        {" \n", "f:1:1: expected JSON, but the text is empty"},
        {"{\r\n  // note\r\n}", "f:2:3: JSON does not allow a comment"},
        {"[1 /* one */]", "f:1:4: JSON does not allow a comment"},
        {"{}\r# end", "f:2:1: JSON does not allow a comment"},
        {"\xef\xbb\xbf[\"\xc3\xa9\",\n]", "f:1:5: JSON does not allow a trailing comma"},
        {"{\"a\": 1, }", "f:1:8: JSON does not allow a trailing comma"},
        {"{\"a\": 1,\n \"a\": 2}", "f:2:2: repeated key \"a\""},
        {"{'a': 1}", "f:1:2: a JSON string takes double quotes"},
        {"[\xc2\xa0]", "f:1:2: a no-break space"},
        {"[\"caf\xe9\"]", "f:1:6: the text is not UTF-8"},
        {"\"\\u0000\"", "f:1:1: a string cannot hold \\u0000"},
        {"\xff\xfe{", "f:1:1: the text is UTF-16"},
        {"[-Infinity]", "f:1:2: NaN and the infinities are strings"},
        {"[1 2]", "f:1:4: invalid JSON: after array element, I expect ',' or ']' near '2'"},
        {"[99999999999999999999 2]", "f:1:23: invalid JSON: after array element"},
        {"[1e999]", "f:1:2: invalid JSON: real number overflow"},
        {"{\"a\": [1\n", "f:2:1: invalid JSON: premature end of input"},
        {"[1, 0x10]", "f:1:5: invalid JSON: invalid char in json text near '0x10'"},
        {"[\"\xc0\x80\"]", "f:1:3: the text is not UTF-8"},
        {"[1, \"\\ud800 a\"]", "f:1:5: invalid JSON: \\ud800 is half of a surrogate pair"},
        {"{\"\\udc00\": 1}", "f:1:2: invalid JSON: \\udc00 is half of a surrogate pair"},
        {"{} \"x", "f:1:4: invalid JSON: end of file expected"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_contains(parse_error("f", cases[i][0], strlen(cases[i][0])), cases[i][1]);
    assert_contains(parse_error("f", "{\0}\0", 4), "UTF-16");
    assert_contains(parse_error("f", NULL, 0), "empty");
    assert_contains(parse_error("f", memset(lasting(99999), '[', 99998), 99998), "nest too deep");
    cr_assert_str_eq(parse_error(NULL, "[1,]", 4),
                     "column 3: JSON does not allow a trailing comma");
}

Test(json_text, finds_the_place_of_a_pointer)
{
    const char *text = "\xef\xbb\xbf {\"s\": \"\\\"],\", \"a\": [[1, 2], {},\r\n"
                       "  {\"\\u0062/\": 3, \"e\": []}]}";
    static const char *const cases[][2] = {
        {"", "1:2"},
        {"/a", "1:16"},
        {"/a/0/1", "1:26"},
        {"/a/2/b~1", "2:4"},
        {"/a/9", "1:16"},
        {"/a/1/x", "1:30"},
        {"/a/2/e/0", "2:18"},
        {"/s/x/y", "1:3"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        Diag diag = {.message = "bad"};
        json_text_blame("f", text, strlen(text), cases[i][0], &diag);
        cr_expect_str_eq(diag.message,
                         formatted("f:%s: bad", cases[i][1]),
                         "%s: %s",
                         cases[i][0],
                         diag.message);
    }
}

Test(json_text, indents)
{
    Text text = {0};
    json_text_write(json_of("{'a': [1, {}], 'b': []}"), 2, &text);
    cr_assert_str_eq(text.bytes, "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": []\n}");
    text_free(&text);
}

Test(json_text, a_token_of_any_length_survives_the_failure_of_any_allocation)
{
    for (int length = 1; length < 70; length++) {
        const char *text = formatted("[\"%0*d\\n\", 0.%0*d]", length, 1, length, 1);
        json_t *expected = json_loads(text, 0, NULL);
        for (uint64_t n = 1, failed = true; failed; n++) {
            Diag diag;
            inject_failure(INJECT_MEMORY, n);
            json_t *json = json_text_parse(NULL, text, strlen(text), &diag);
            failed = inject_stop();
            cr_assert(json ? json_equal(json, expected)
                           : failed && diag.code == RH_ERROR_NO_MEMORY);
            json_decref(json);
        }
        json_decref(expected);
    }
}
