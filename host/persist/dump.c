#include "persist/dump.h"

#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/names.h"
#include "ecs/table.h"
#include "os/files.h"
#include "persist/summary.h"
#include "plan/keys.h"
#include "types/layout_json.h"
#include "types/value_json.h"

#include <errno.h>

enum {
    WRITE_SIZE = 1 << 16
};

typedef struct Dump {
    Ecs *ecs;
    JsonWriter writer;
    int descriptor; // Or -1, to leave all in the writer's text.
    uint64_t bytes; // That were written to it.
    int error;      // The errno of a write that failed.
    ComponentList components;
    ARRAY(uint32_t) slots; // Of one world's entities.
} Dump;

static bool is_sound(const Dump *dump)
{
    return !dump->error && !dump->writer.text->failed;
}

// Writes out the text, if there are at least `least` bytes.
static void drain(Dump *dump, size_t least)
{
    Text *text = dump->writer.text;
    if (dump->descriptor < 0 || text->length < least || !is_sound(dump))
        return;
    if (!file_write_all(dump->descriptor, text->bytes, text->length))
        dump->error = errno;
    dump->bytes += text->length;
    text_clear(text);
}

static void write_tags(JsonWriter *writer, ComponentList components)
{
    json_write_key(writer, "tags");
    json_write_open(writer, '[');
    for (uint32_t i = 0; i < components.count; i++) {
        if (key_is_string_tag(components.items[i]->key))
            json_write_string(writer, components.items[i]->key + strlen(TAG_PREFIX));
    }
    json_write_close(writer, ']');
}

// With its order, which JSON leaves out elsewhere.
static void write_link(JsonWriter *writer, const Component *component, const void *value)
{
    Type plain = *component->layout->type;
    plain.relation = 0;
    value_write_json(writer, NULL, &plain, value);
}

static void write_entity(Dump *dump, const World *world, rh_entity entity)
{
    JsonWriter *writer = &dump->writer;
    const char *name = name_of(dump->ecs, entity);
    json_write_open(writer, '{');
    json_write_key(writer, "handle");
    handle_write_json(writer, entity);
    if (name) {
        json_write_key(writer, "name");
        json_write_string(writer, name);
    }
    dump->components.count = 0;
    writer->text->failed |= !entity_components(dump->ecs, entity, true, &dump->components);
    bool has_tags = false;
    for (uint32_t i = 0; i < dump->components.count; i++) {
        const Component *component = dump->components.items[i];
        has_tags |= key_is_string_tag(component->key);
        if (key_is_string_tag(component->key) || component->options.transient)
            continue;
        const void *value = entity_get(dump->ecs, world, entity, component);
        writer->text->failed |= !value;
        json_write_key(writer, component->key);
        if (value && component->relation_rule)
            write_link(writer, component, value);
        else if (value)
            value_write_json(writer, &dump->ecs->heap, component->layout->type, value);
    }
    if (has_tags)
        write_tags(writer, dump->components);
    json_write_close(writer, '}');
}

static int compare_slots(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static bool list_slots(Dump *dump, const World *world)
{
    dump->slots.count = 0;
    for (uint32_t i = 0; i < world->tables.count; i++) {
        const Table *table = world->tables.items[i];
        if (!array_reserve(&dump->slots, table->count))
            return false;
        for (uint32_t row = 0; row < table->count; row++)
            dump->slots.items[dump->slots.count++] = entity_slot_number(table_entities(table)[row]);
    }
    array_sort(&dump->slots, compare_slots);
    return true;
}

static void write_world(Dump *dump, const World *world)
{
    dump->writer.text->failed |= !list_slots(dump, world);
    json_write_key(&dump->writer, world->name);
    json_write_open(&dump->writer, '[');
    for (uint32_t i = 0; i < dump->slots.count && is_sound(dump); i++) {
        uint32_t at = dump->slots.items[i];
        write_entity(dump, world, entity_make(at, dump->ecs->index.slots[at].generation));
        drain(dump, WRITE_SIZE);
    }
    json_write_close(&dump->writer, ']');
}

static void write_layouts(Dump *dump)
{
    const Ecs *ecs = dump->ecs;
    ComponentList *used = &dump->components;
    used->count = 0;
    for (uint32_t id = 1; id < ecs->components.count; id++) {
        Component *component = ecs->components.items[id];
        if (component_count(component) && !component->options.transient &&
            !key_is_string_tag(component->key))
            dump->writer.text->failed |= !array_push(used, component);
    }
    array_sort(used, component_compare_keys);
    for (uint32_t i = 0; i < used->count && is_sound(dump); i++) {
        json_t *layout = layout_to_json(used->items[i]->layout);
        json_write_key(&dump->writer, used->items[i]->key);
        json_write_tree(&dump->writer, layout);
        json_decref(layout);
        drain(dump, WRITE_SIZE);
    }
}

static void write_dump(Dump *dump)
{
    JsonWriter *writer = &dump->writer;
    json_write_open(writer, '{');
    json_write_key(writer, "replace");
    json_write_literal(writer, "true");
    json_write_key(writer, "worlds");
    json_write_open(writer, '{');
    for (const World *world = dump->ecs->main; world; world = world->next) {
        if (world->open)
            write_world(dump, world);
    }
    json_write_close(writer, '}');
    json_write_key(writer, "layouts");
    json_write_open(writer, '{');
    write_layouts(dump);
    json_write_close(writer, '}');
    json_write_close(writer, '}');
    array_free(&dump->components);
    array_free(&dump->slots);
}

void dump_to_text(Ecs *ecs, Text *text)
{
    write_dump(&(Dump){.ecs = ecs, .writer.text = text, .descriptor = -1});
}

bool dump_to_descriptor(Ecs *ecs, int descriptor, uint64_t *bytes)
{
    Text text = {0};
    Dump dump = {.ecs = ecs, .writer = {.text = &text, .indent = 2}, .descriptor = descriptor};
    write_dump(&dump);
    text_add(&text, "\n");
    drain(&dump, 0);
    int error = text.failed ? ENOMEM : dump.error;
    text_free(&text);
    *bytes = dump.bytes;
    errno = error;
    return !error;
}

typedef struct FileDump {
    Ecs *ecs;
    uint64_t bytes;
} FileDump;

static bool fill_file(void *user, int descriptor)
{
    FileDump *dump = user;
    return dump_to_descriptor(dump->ecs, descriptor, &dump->bytes);
}

bool dump_to_file(Ecs *ecs, const char *path, uint64_t *bytes, Diag *diag)
{
    if (file_is_save(path))
        return diag_fail(diag, RH_ERROR_TAKEN, "%s is a save, which a dump never replaces", path);
    FileDump dump = {.ecs = ecs};
    bool done = file_replace_by(path, fill_file, &dump, diag);
    *bytes = dump.bytes;
    return done;
}
