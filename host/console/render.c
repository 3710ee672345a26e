#include "console/render.h"

#include "base/array.h"
#include "console/grid.h"
#include "console/words.h"
#include "json/json_text.h"

// Each {key} in the pattern stands for that member of the object.
static void add_filled(const char *pattern, const json_t *object, Text *text)
{
    for (const char *open; (open = strchr(pattern, '{'));) {
        size_t length = strcspn(open + 1, "}");
        text_add_bytes(text, pattern, (size_t)(open - pattern));
        grid_add_cell(json_object_getn(object, open + 1, length), text);
        pattern = open + length + 2;
    }
    text_add(text, pattern);
}

static void render_json(const json_t *result, Text *text)
{
    json_text_write(result, 0, text);
    text_add(text, "\n");
}

static void render_document(const json_t *result, Text *text)
{
    json_text_write(result, 2, text);
    text_add(text, "\n");
}

static void render_plain(const json_t *result, Text *text)
{
    if (json_is_string(result)) {
        text_add_printable(text, json_string_value(result));
        text_add(text, "\n");
    } else if (!json_is_null(result)) {
        render_json(result, text);
    }
}

static void render_plugins(const json_t *result, Text *text)
{
    grid_add(result,
             text,
             "name",
             "version",
             "build",
             "state",
             "on_probation",
             "can_roll_back",
             "origin");
}

static void render_report(const json_t *result, Text *text)
{
    const json_t *components = json_object_get(result, "components");
    if (json_object_get(json_array_get(components, 0), "restored"))
        grid_add(components, text, "key", "verdict", "values", "restored");
    else
        grid_add(components, text, "key", "verdict", "values");
    for (size_t i = 0; i < json_array_size(components); i++) {
        const json_t *component = json_array_get(components, i);
        const json_t *changes = json_object_get(component, "changes");
        if (json_array_size(changes))
            add_filled("{key} changed:\n", component, text);
        for (size_t k = 0; k < json_array_size(changes); k++) {
            text_add(text, "  ");
            grid_add_cell(json_array_get(changes, k), text);
            text_add(text, "\n");
        }
    }
}

static void render_history(const json_t *result, Text *text)
{
    for (size_t i = 0; i < json_array_size(result); i++) {
        const json_t *event = json_array_get(result, i);
        add_filled("{id}. {kind} at tick {tick}\n  ", event, text);
        const char *message = json_string_value(json_object_get(event, "message"));
        text_add_printable(text, message ? message : "");
        text_add(text, "\n");
    }
}

static void render_entities(const json_t *result, Text *text)
{
    grid_add(result, text, "entity", "name", "components");
}

static void render_page(const json_t *result, Text *text)
{
    const json_t *entities = json_object_get(result, "entities");
    render_entities(entities, text);
    text_format(text, "%zu", json_array_size(entities));
    add_filled(" of {total}\n", result, text);
}

static void render_sample(const json_t *result, Text *text)
{
    const json_t *points = json_object_get(result, "points");
    grid_add(points, text, "entity", "x", "y");
    text_format(text, "%zu", json_array_size(points));
    add_filled(" of {total}\n", result, text);
}

static void render_worlds(const json_t *result, Text *text)
{
    grid_add(result, text, "name", "entities");
}

static void render_components(const json_t *result, Text *text)
{
    grid_add(result, text, "key", "owner", "orphan", "count", "bytes");
}

static void render_dump(const json_t *result, Text *text)
{
    if (json_object_get(result, "path"))
        add_filled("wrote {bytes} bytes to {path}\n", result, text);
    else
        render_document(result, text);
}

static void render_status(const json_t *result, Text *text)
{
    add_filled("tick {tick}, ", result, text);
    if (json_is_true(json_object_get(result, "paused")))
        text_add(text, "paused\n");
    else if (json_number_value(json_object_get(result, "rate")) > 0)
        text_format(text, "running at %g Hz\n", json_number_value(json_object_get(result, "rate")));
    else
        text_add(text, "running\n");
}

static const json_t *begin_section(const json_t *result, const char *key, Text *text)
{
    const json_t *rows = json_object_get(result, key);
    if (json_array_size(rows))
        text_format(text, "\n%s\n", key);
    return rows;
}

static void render_stats(const json_t *result, Text *text)
{
    add_filled("tick {tick}; ", result, text);
    add_filled("the last {samples}: median {median_us} us, p95 {p95_us} us, max {max_us} us\n",
               json_object_get(result, "tick_time"),
               text);
    if (json_is_string(json_object_get(result, "slowest")))
        add_filled("slowest system: {slowest}\n", result, text);
    grid_add(begin_section(result, "systems", text), text, "name", "phase", "time_us", "entities");
    grid_add(begin_section(result, "plugins", text), text, "name", "time_us", "entities");
    grid_add(begin_section(result, "components", text), text, "key", "count", "bytes");
    grid_add(begin_section(result, "reloads", text), text, "tick", "kind", "pause_us", "plugins");
}

static void render_completions(const json_t *result, Text *text)
{
    const json_t *matches = json_object_get(result, "matches");
    for (size_t i = 0; i < json_array_size(matches); i++)
        render_plain(json_array_get(matches, i), text);
}

static void render_help(const json_t *result, Text *text)
{
    grid_add_rows(result, (const char *const[]){"usage", "help", NULL}, false, text);
}

// A command has a function or a pattern. One that is not here has a plain result.
static const struct {
    const char *command;
    void (*render)(const json_t *result, Text *text);
    const char *pattern;
} renderings[] = {
    {"plugins", .render = render_plugins},
    {"load", .render = render_report},
    {"unload", .render = render_report},
    {"rollback", .render = render_report},
    {"history", .render = render_history},
    {"tick", .pattern = "tick {tick}\n"},
    {"status", .render = render_status},
    {"get", .render = render_json},
    {"query", .render = render_entities},
    {"page", .render = render_page},
    {"sample", .render = render_sample},
    {"worlds", .render = render_worlds},
    {"save", .pattern = "saved tick {tick} to {path}, {bytes} bytes\n"},
    {"scene", .pattern = "{spawned} spawned, {merged} merged, {destroyed} destroyed\n"},
    {"dump", .render = render_dump},
    {"components", .render = render_components},
    {"declarations", .render = render_document},
    {"stats", .render = render_stats},
    {"complete", .render = render_completions},
    {"help", .render = render_help},
};

void render_result(const char *line, size_t length, const json_t *result, Text *text)
{
    Arena arena = {0};
    Words words = words_of_command(&arena, line, length);
    size_t at = 0;
    while (at < LENGTH(renderings) && !words_have(words, 0, renderings[at].command))
        at++;
    arena_free(&arena);
    if (at == LENGTH(renderings))
        render_plain(result, text);
    else if (renderings[at].render)
        renderings[at].render(result, text);
    else
        add_filled(renderings[at].pattern, result, text);
}
