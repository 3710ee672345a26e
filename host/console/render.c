#include "console/render.h"

#include "console/commands.h"
#include "json/write.h"

void render_pattern(const char *pattern, const json_t *object, Text *text)
{
    for (const char *open; (open = strchr(pattern, '{'));) {
        size_t length = strcspn(open + 1, "}");
        text_add_bytes(text, pattern, (size_t)(open - pattern));
        grid_add_cell(json_object_getn(object, open + 1, length), text);
        pattern = open + length + 2;
    }
    text_add(text, pattern);
}

void render_json(const json_t *result, Text *text)
{
    json_text_write(result, 0, text);
    text_add(text, "\n");
}

void render_document(const json_t *result, Text *text)
{
    json_text_write(result, 2, text);
    text_add(text, "\n");
}

void render_plain(const json_t *result, Text *text)
{
    if (json_is_string(result)) {
        text_add_printable(text, json_string_value(result));
        text_add(text, "\n");
    } else if (!json_is_null(result)) {
        render_json(result, text);
    }
}

void render_result(const char *line, size_t length, const json_t *result, Text *text)
{
    Arena arena = {0};
    Words words = words_of_command(&arena, line, length);
    while (words.count > 2 && (words_have(words, 0, "at") || words_have(words, 0, "in")))
        words = (Words){words.items + 2, words.count - 2};
    const Builtin *builtin = words.count ? builtin_find(words.items[0].text) : NULL;
    arena_free(&arena);
    if (builtin && builtin->render)
        builtin->render(result, text);
    else if (builtin && builtin->pattern)
        render_pattern(builtin->pattern, result, text);
    else
        render_plain(result, text);
}
