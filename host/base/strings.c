#include "base/strings.h"

#include "base/sort.h"
#include "base/text.h"

#include <ctype.h>

void strings_add_bytes(Strings *strings, const char *bytes, size_t length)
{
    const char *copy = arena_substring(&strings->arena, bytes, length);
    if (!copy || !array_reserve(&strings->list, 2)) {
        strings->failed = true;
        return;
    }
    strings->list.items[strings->list.count++] = copy;
    strings->list.items[strings->list.count] = NULL;
}

void strings_add(Strings *strings, const char *string)
{
    strings_add_bytes(strings, string, strlen(string));
}

static void add_and_free(Strings *strings, Text *text)
{
    strings->failed |= text->failed;
    strings_add(strings, text_string(text));
    text_free(text);
}

void strings_format(Strings *strings, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    add_and_free(strings, &text);
}

void strings_add_list(Strings *strings, const char *const *list)
{
    for (; list && *list; list++)
        strings_add(strings, *list);
}

void strings_add_all(Strings *strings, const Strings *more)
{
    strings->failed |= more->failed;
    for (uint32_t i = 0; i < more->list.count; i++)
        strings_add(strings, more->list.items[i]);
}

void strings_add_split(Strings *strings, const char *line)
{
    while (*(line += strspn(line, " \t\n\v\f\r"))) {
        Text string = {0};
        for (char quote = '\0'; *line && (quote || !isspace((unsigned char)*line)); line++) {
            if (*line == quote)
                quote = '\0';
            else if (!quote && (*line == '"' || *line == '\''))
                quote = *line;
            else
                text_add_bytes(&string, line, 1);
        }
        add_and_free(strings, &string);
    }
}

void strings_sort(Strings *strings)
{
    if (!strings->list.count)
        return;
    strings->list.count = sort_without_repeats(strings->list.items, strings->list.count);
    strings->list.items[strings->list.count] = NULL;
}

void strings_free(Strings *strings)
{
    array_free(&strings->list);
    arena_free(&strings->arena);
    strings->failed = false;
}
