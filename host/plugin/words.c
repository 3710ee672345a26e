#include "plugin/words.h"

#include "base/sort.h"
#include "base/text.h"

#include <ctype.h>

void words_add_bytes(Words *words, const char *bytes, size_t length)
{
    const char *copy = arena_substring(&words->arena, bytes, length);
    if (!copy || !array_reserve(&words->list, 2)) {
        words->failed = true;
        return;
    }
    words->list.items[words->list.count++] = copy;
    words->list.items[words->list.count] = NULL;
}

void words_add(Words *words, const char *word)
{
    words_add_bytes(words, word, strlen(word));
}

static void add_and_free(Words *words, Text *text)
{
    words->failed |= text->failed;
    words_add(words, text_string(text));
    text_free(text);
}

void words_format(Words *words, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    add_and_free(words, &text);
}

void words_add_list(Words *words, const char *const *list)
{
    for (; list && *list; list++)
        words_add(words, *list);
}

void words_add_all(Words *words, const Words *more)
{
    words->failed |= more->failed;
    for (uint32_t i = 0; i < more->list.count; i++)
        words_add(words, more->list.items[i]);
}

void words_add_split(Words *words, const char *line)
{
    while (*(line += strspn(line, " \t\n\v\f\r"))) {
        Text word = {0};
        for (char quote = '\0'; *line && (quote || !isspace((unsigned char)*line)); line++) {
            if (*line == quote)
                quote = '\0';
            else if (!quote && (*line == '"' || *line == '\''))
                quote = *line;
            else
                text_add_bytes(&word, line, 1);
        }
        add_and_free(words, &word);
    }
}

void words_sort(Words *words)
{
    if (!words->list.count)
        return;
    words->list.count = sort_without_repeats(words->list.items, words->list.count);
    words->list.items[words->list.count] = NULL;
}

void words_free(Words *words)
{
    array_free(&words->list);
    arena_free(&words->arena);
    words->failed = false;
}
