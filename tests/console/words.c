#include "console/words.h"
#include "base/array.h"
#include "support/scratch.h"

// The words, each in angle brackets; or the failure.
static const char *split_bytes(const char *line, size_t length)
{
    Arena arena = {0};
    Words words;
    Diag diag;
    const char *shown = "";
    if (!words_split(&arena, line, length, &words, &diag))
        shown = formatted("%s: %s", error_name(diag.code), diag.message);
    for (uint32_t i = 0; i < words.count; i++)
        shown = formatted("%s<%s>", shown, words.items[i].text);
    arena_free(&arena);
    return shown;
}

static const char *split(const char *line)
{
    return split_bytes(line, strlen(line));
}

static const char *join(const char *const *arguments, size_t count)
{
    Text line = {0};
    words_join(arguments, count, &line);
    const char *joined = formatted("%s", text_string(&line));
    text_free(&line);
    return joined;
}

#define JOIN(...) \
    join((const char *const[]){__VA_ARGS__}, LENGTH(((const char *const[]){__VA_ARGS__})))

Test(words, lines_split_as_people_type_them)
{
    static const char *const cases[][2] = {
        {"  get\twizard  ", "<get><wizard>"},
        {"\xef\xbb\xbftick 5\r\n", "<tick><5>"},
        {"spawn \"a \\\"b\\\" \\u00e9\"", "<spawn><a \"b\" \xc3\xa9>"},
        {"spawn \"\"", "<spawn><>"},
        {"set a b {\"t\": \"} # {\", \"u\": [1, 2]} # why",
         "<set><a><b><{\"t\": \"} # {\", \"u\": [1, 2]}>"},
        {"set a b {}# why", "<set><a><b><{}>"},
        {"get \"a # b\"# why", "<get><a # b>"},
        {"load build#2/a.so #2", "<load><build#2/a.so>"},
        {"set a b {\"open\": 1 ", "<set><a><b><{\"open\": 1 >"},
        {"say it's 5\" long", "<say><it's><5\"><long>"},
        {"# only \"a comment", ""},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_assert_str_eq(split(cases[i][0]), cases[i][1]);
}

Test(words, a_malformed_line_is_refused_with_its_column)
{
    assert_contains(split("get \"wizard"), "column 5: the quote is never closed");
    assert_contains(split("get \"a\\"), "never closed");
    assert_contains(split("get \"a\"b"), "column 8: a space must follow");
    assert_contains(split("get \"a\\qb\""), "quoted word at column 5");
    assert_contains(split("get \"a\\u0000b\""), "\\u0000");
    assert_contains(split("get \"\xff\""), "UTF-8");
    assert_contains(split("pause\nquit"), "column 6: a command must be on one line");
    assert_contains(split_bytes("t\0i\0c\0k\0", 8), "UTF-16");
}

Test(words, the_size_of_a_line_is_limited)
{
    char *line = malloc(MAX_CONSOLE_LINE + 1);
    memset(line, ' ', MAX_CONSOLE_LINE + 1);
    cr_assert_str_empty(split_bytes(line, MAX_CONSOLE_LINE));
    assert_contains(split_bytes(line, MAX_CONSOLE_LINE + 1), "limit: the line is longer");
    for (size_t i = 0; i <= MAX_WORDS; i++)
        line[2 * i] = 'a';
    assert_contains(split_bytes(line, 2 * MAX_WORDS + 1), "limit: the line has more than");
    free(line);
}

Test(words, blank_lines_are_known)
{
    cr_assert(line_is_blank("", 0));
    cr_assert(line_is_blank("\xef\xbb\xbf \t# tick\r\n", 13));
    cr_assert(!line_is_blank(" \"\"", 3));
}

Test(words, arguments_join_into_the_line_that_they_mean)
{
    cr_assert_str_eq(JOIN("count a:x # all of it"), "count a:x # all of it");
    cr_assert_str_eq(JOIN("set", "w", "m:m", "{\"value\": 5}"), "set w m:m {\"value\": 5}");
    cr_assert_str_eq(JOIN("set", "w", "m:m", "{\n\"v\": 5\n}"), "set w m:m {\t\"v\": 5\t}");
    cr_assert_str_eq(JOIN("count", "a:x", "!a:y"), "count a:x !a:y");
    cr_assert_str_eq(JOIN("spawn", "name with spaces"), "spawn \"name with spaces\"");
    cr_assert_str_eq(JOIN("spawn", "\"quoted already\""), "spawn \"quoted already\"");
    cr_assert_str_eq(split(JOIN("spawn", "[boss ogre", "#1", "\"a", "", "a\nquit")),
                     "<spawn><[boss ogre><#1><\"a><><a\nquit>");
}

static void random_text(uint64_t *seed, char *text, uint32_t size)
{
    static const char alphabet[] = "ab1 \t\r\n\"\\#{}[]:,!\x01\x7f";
    uint32_t length = random_below(seed, size);
    for (uint32_t i = 0; i < length; i++)
        text[i] = alphabet[random_below(seed, sizeof alphabet - 1)];
    text[length] = '\0';
}

Test(words, any_quoted_word_reads_back)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char word[10];
        random_text(&seed, word, sizeof word);
        Text line = {0};
        word_quote(word, &line);
        text_add(&line, " end");
        cr_assert_str_eq(split(text_string(&line)), formatted("<%s><end>", word));
        text_free(&line);
    }
}
