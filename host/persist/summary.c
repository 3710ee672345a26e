// A summary is a host's data with no host: the save is opened exactly as it would be to run it.
#include "persist/summary.h"

#include "ecs/component.h"
#include "ecs/world_hash.h"
#include "persist/restore.h"
#include "persist/save_file.h"
#include "plan/keys.h"
#include "types/layout_json.h"
#include "types/layout_print.h"
#include "json/build.h"

#include <inttypes.h>
#include <sys/stat.h>

bool file_is_save(const char *path)
{
    return container_file_is(&save_container, path);
}

bool summary_read(SaveSummary *summary, const char *path, Diag *diag)
{
    *summary = (SaveSummary){.state = state_create(false)};
    if (!summary->state)
        return diag_no_memory(diag);
    if (!restore_file(summary->state, path, diag))
        return false;
    struct stat status;
    summary->bytes = stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    // A file's keys are sorted, and were given their ids in that order.
    for (uint32_t id = 1; id < summary->state->ecs.components.count; id++) {
        const Component *component = summary->state->ecs.components.items[id];
        StoredKey stored = {component->key, component->layout};
        if (component->options.orphan && !array_push(&summary->keys, stored))
            return diag_no_memory(diag);
    }
    return true;
}

void summary_free(SaveSummary *summary)
{
    array_free(&summary->keys);
    state_destroy(summary->state);
}

uint64_t summary_values(const SaveSummary *summary, const char *key)
{
    const Component *component = component_find(&summary->state->ecs, key);
    return component ? component_count(component) : 0;
}

static json_int_t entities_in(const World *world)
{
    json_int_t count = 0;
    for (uint32_t i = 0; i < world->tables.count; i++)
        count += world->tables.items[i]->count;
    return count;
}

static json_t *plugins_to_json(const KnownPlugins *known_plugins)
{
    json_t *plugins = json_array();
    for (uint32_t i = 0; i < known_plugins->count; i++)
        json_push(&plugins, json_string(known_plugins->items[i].plugin));
    return plugins;
}

static json_t *worlds_to_json(const Ecs *ecs, json_int_t *total)
{
    json_t *worlds = json_array();
    for (const World *world = ecs->main; world; world = world->next) {
        json_int_t count = entities_in(world);
        json_int_t names = world->names.count;
        *total += count;
        json_t *item =
            json_pack("{sssIsI}", "name", world->name, "entities", count, "names", names);
        json_push(&worlds, item);
    }
    return worlds;
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp((*(Timer *const *)a)->kind->label, (*(Timer *const *)b)->kind->label);
}

json_t *summary_timers_to_json(const State *state)
{
    TimerList list = {0};
    json_t *timers = timers_list(&state->timers, &state->ecs, &list) ? json_array() : NULL;
    array_sort(&list, compare_labels);
    for (uint32_t first = 0, end = 0; first < list.count; first = end) {
        const TimerKind *kind = list.items[first]->kind;
        while (end < list.count && list.items[end]->kind == kind)
            end++;
        json_int_t count = end - first;
        json_push(&timers, json_pack("{sssI}", "callback", kind->label, "count", count));
    }
    array_free(&list);
    return timers;
}

static json_t *component_to_json(const Component *component)
{
    json_int_t values = (json_int_t)component_count(component);
    json_t *json = json_pack("{sssI}", "key", component->key, "values", values);
    if (component->options.orphan)
        json_merge(&json, layout_to_json(component->layout));
    return json;
}

static json_t *keys_to_json(const Ecs *ecs, bool string_tags)
{
    json_t *keys = json_array();
    for (uint32_t id = 1; id < ecs->components.count; id++) {
        const Component *component = ecs->components.items[id];
        if (key_is_string_tag(component->key) == string_tags)
            json_push(&keys, component_to_json(component));
    }
    return keys;
}

json_t *summary_to_json(const SaveSummary *summary)
{
    const State *state = summary->state;
    json_int_t entities = 0;
    json_t *worlds = worlds_to_json(&summary->state->ecs, &entities);
    // clang-format off
    return json_pack("{ss si sI sI sI so so so so so so}",
                     "kind", "save",
                     "save_format", SAVE_FORMAT,
                     "bytes", (json_int_t)summary->bytes,
                     "tick", (json_int_t)state->tick,
                     "entities", entities,
                     "hash", hash_to_json(world_hash(&summary->state->ecs)),
                     "plugins", plugins_to_json(&state->known_plugins),
                     "worlds", worlds,
                     "timers", summary_timers_to_json(state),
                     "tags", keys_to_json(&summary->state->ecs, true),
                     "components", keys_to_json(&summary->state->ecs, false));
    // clang-format on
}

// A line for each item of the array: its member `name`, its member `count` and the noun.
static void describe_counts(const json_t *array,
                            const char *heading,
                            const char *name,
                            const char *count,
                            const char *const nouns[2],
                            Text *text)
{
    if (json_array_size(array))
        text_format(text, "\n%s\n", heading);
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        json_int_t number = json_integer_value(json_object_get(item, count));
        text_add(text, "  ");
        text_add_printable(text, json_string_value(json_object_get(item, name)));
        text_format(text, "  %" JSON_INTEGER_FORMAT " %s\n", number, nouns[number != 1]);
    }
}

static void describe_head(const SaveSummary *summary, Text *text)
{
    const KnownPlugins *plugins = &summary->state->known_plugins;
    text_format(text,
                "a save of format %d, %" PRIu64 " bytes\n  tick %" PRIu64 "\n  hash %016" PRIx64
                "\n  plugins:",
                SAVE_FORMAT,
                summary->bytes,
                summary->state->tick,
                world_hash(&summary->state->ecs));
    for (uint32_t i = 0; i < plugins->count; i++)
        text_format(text, " %s", plugins->items[i].plugin);
    text_add(text, plugins->count ? "\n" : " none\n");
}

void summary_describe(const SaveSummary *summary, Text *text)
{
    static const char *const entities[] = {"entity", "entities"};
    static const char *const pending[] = {"pending", "pending"};
    json_int_t total = 0;
    json_t *worlds = worlds_to_json(&summary->state->ecs, &total);
    json_t *tags = keys_to_json(&summary->state->ecs, true);
    json_t *timers = summary_timers_to_json(summary->state);
    text->failed |= !worlds || !tags || !timers;
    describe_head(summary, text);
    describe_counts(worlds, "worlds", "name", "entities", entities, text);
    describe_counts(tags, "string tags", "key", "values", entities, text);
    describe_counts(timers, "timers", "callback", "count", pending, text);
    json_decref(worlds);
    json_decref(tags);
    json_decref(timers);
    for (uint32_t i = 0; i < summary->keys.count; i++) {
        const StoredKey *stored = &summary->keys.items[i];
        uint64_t values = summary_values(summary, stored->key);
        text_format(text,
                    "\ncomponent %s  %" PRIu64 " value%s\n",
                    stored->key,
                    values,
                    plural(values));
        layout_print(stored->layout, 2, text);
    }
}
