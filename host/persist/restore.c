// Nothing in the file is trusted, right checksums or not. No record's count is believed beyond the
// bytes that stand for it: each entity and free slot takes eight, each value its size, and each
// layout is followed by as many bytes as its defaults need.
#include "persist/restore.h"

#include "base/limits.h"
#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/journal.h"
#include "ecs/names.h"
#include "ecs/tables.h"
#include "ecs/world.h"
#include "os/files.h"
#include "persist/container.h"
#include "persist/save_file.h"
#include "plan/keys.h"
#include "types/layout_json.h"
#include "json/json_text.h"

#include <unistd.h>

// Far enough from the end of the numbers that no due tick ever wraps around.
#define MAX_SAVED_TICK (UINT64_C(1) << 62)

// Rows of the file, and where they go. Tables that differed only in transient components are
// several parts of one table.
typedef struct Part {
    Table *table;
    uint32_t first;
    uint32_t count;
    uint32_t first_column; // In Restore.columns.
} Part;

typedef struct Restore {
    State *state;
    Ecs *ecs;
    Diag *diag;
    ContainerReader reader;
    Text section;
    size_t at;    // In the section.
    bool overrun; // A record needed more bytes than the section has.

    ComponentList keys;
    ARRAY(World *) worlds;
    ARRAY(Part) parts;
    ComponentList columns; // Of each part in turn, in the file's order.
    ComponentList sorted;
    uint64_t entity_count;
    uint64_t row_bytes;
} Restore;

// Words the message that is there already as a fault of the current section.
static bool blame_section(Restore *restore)
{
    if (restore->diag->code == RH_ERROR_NO_MEMORY)
        return false;
    restore->diag->code = RH_ERROR_BAD_SAVE;
    diag_prefix(restore->diag, "the save is damaged: in section %s, ", restore->reader.tag);
    return false;
}

#define damaged(restore, ...) \
    (diag_set((restore)->diag, RH_ERROR_BAD_SAVE, __VA_ARGS__), blame_section(restore))

static bool ecs_failed(Restore *restore)
{
    diag_set(restore->diag, restore->ecs->error, "%s", error_meaning(restore->ecs->error));
    return blame_section(restore);
}

static size_t bytes_left(const Restore *restore)
{
    return restore->section.length - restore->at;
}

static const char *take_bytes(Restore *restore, size_t size)
{
    restore->overrun |= size > bytes_left(restore);
    if (restore->overrun)
        return NULL;
    restore->at += size;
    return restore->section.bytes + restore->at - size;
}

// A little-endian number of `size` bytes, or zero past the end.
static uint64_t take_number(Restore *restore, size_t size)
{
    uint64_t number = 0;
    const char *bytes = take_bytes(restore, size);
    if (bytes)
        memcpy(&number, bytes, size);
    return number;
}

static const char *take_string(Restore *restore)
{
    const char *string = take_bytes(restore, strlen(restore->section.bytes + restore->at) + 1);
    return string ? string : "";
}

// Whether all that was taken was there.
static bool record_is_whole(Restore *restore)
{
    return !restore->overrun || damaged(restore, "a record is cut short");
}

static bool begin_section(Restore *restore, SectionKind kind)
{
    restore->at = 0;
    return container_read_section(&restore->reader, kind, &restore->section);
}

static bool read_records(Restore *restore, bool (*read_record)(Restore *))
{
    while (bytes_left(restore)) {
        if (!read_record(restore))
            return false;
    }
    return true;
}

static bool read_section(Restore *restore, SectionKind kind, bool (*read_record)(Restore *))
{
    return begin_section(restore, kind) && read_records(restore, read_record);
}

static bool read_plugin(Restore *restore)
{
    KnownPlugins *known_plugins = &restore->state->known_plugins;
    const char *name = take_string(restore);
    if (!record_is_whole(restore))
        return false;
    if (!plugin_name_check(name, restore->diag))
        return blame_section(restore);
    uint32_t count = known_plugins->count;
    if (count && strcmp(known_plugins->items[count - 1].plugin, name) >= 0)
        return damaged(restore, "plugin '%s' is out of order", name);
    KnownPlugin *known = known_plugins_get(known_plugins, name);
    if (!known)
        return diag_no_memory(restore->diag);
    known->reason = RH_LOAD_RESTORED;
    return true;
}

static bool read_host(Restore *restore)
{
    if (!begin_section(restore, SECTION_HOST))
        return false;
    restore->state->tick = take_number(restore, 8);
    if (restore->state->tick > MAX_SAVED_TICK)
        return damaged(restore, "the tick count is too large");
    return record_is_whole(restore) && read_records(restore, read_plugin);
}

static Layout *read_layout(Restore *restore, const char *key)
{
    const char *text = take_string(restore);
    uint32_t size = take_number(restore, 4);
    take_bytes(restore, size);
    if (!record_is_whole(restore))
        return NULL;
    json_t *json = json_text_parse(NULL, text, strlen(text), restore->diag);
    Layout *layout = NULL;
    if (json && json_integer_value(json_object_get(json, "size")) != size)
        diag_set(restore->diag, RH_ERROR_BAD_SAVE, "its size is not that of its default value");
    else if (json)
        layout = layout_from_json(json, restore->diag);
    json_decref(json);
    if (!layout) {
        diag_prefix(restore->diag, "the layout of %s: ", key);
        blame_section(restore);
    }
    return layout;
}

static bool define_orphan(Restore *restore, Component *component)
{
    Layout *layout = read_layout(restore, component->key);
    if (!layout)
        return false;
    ecs_begin(restore->ecs);
    ComponentOptions options = {.orphan = true};
    bool defined = component_define(restore->ecs, component, layout, options);
    ecs_commit(restore->ecs);
    layout_release(layout);
    return defined || ecs_failed(restore);
}

static bool read_key(Restore *restore)
{
    const char *key = take_string(restore);
    if (!record_is_whole(restore))
        return false;
    if (!key_check(key, restore->diag))
        return blame_section(restore);
    uint32_t count = restore->keys.count;
    if (count && strcmp(restore->keys.items[count - 1]->key, key) >= 0)
        return damaged(restore, "key %s is out of order", key);
    Component *component = component_intern(restore->ecs, key);
    if (!component)
        return ecs_failed(restore);
    if (!array_push(&restore->keys, component))
        return diag_no_memory(restore->diag);
    return key_is_string_tag(key) || define_orphan(restore, component);
}

static bool read_world(Restore *restore)
{
    const char *name = take_string(restore);
    if (!record_is_whole(restore))
        return false;
    if (!name_check(name, restore->diag))
        return blame_section(restore);
    World *world = world_named(restore->ecs, name);
    if (!world)
        return ecs_failed(restore);
    world->announced = true;
    return array_push(&restore->worlds, world) || diag_no_memory(restore->diag);
}

static World *take_world(Restore *restore)
{
    uint32_t number = take_number(restore, 4);
    return number < restore->worlds.count ? restore->worlds.items[number] : NULL;
}

// Adds the part's components to `columns`, and puts them in `sorted`.
static bool read_columns(Restore *restore, uint32_t count, uint64_t *row_size)
{
    restore->sorted.count = 0;
    for (uint32_t i = 0, least = 0; i < count; i++) {
        uint32_t number = take_number(restore, 4);
        if (!record_is_whole(restore))
            return false;
        if (number < least || number >= restore->keys.count)
            return damaged(restore, "a table's keys are unknown or out of order");
        least = number + 1;
        Component *component = restore->keys.items[number];
        if (!array_push(&restore->columns, component) || !array_push(&restore->sorted, component))
            return diag_no_memory(restore->diag);
        *row_size += component->size;
    }
    return true;
}

// Makes the table, but no room for its rows.
static bool read_table(Restore *restore)
{
    World *world = take_world(restore);
    Part part = {.count = take_number(restore, 4), .first_column = restore->columns.count};
    uint32_t column_count = take_number(restore, 4);
    uint64_t row_size = sizeof(rh_entity);
    if (!record_is_whole(restore) || !read_columns(restore, column_count, &row_size))
        return false;
    if (!world || !part.count)
        return damaged(restore, "a table has no world or no rows");
    if (part.count > (restore->reader.size - restore->row_bytes) / row_size)
        return damaged(restore, "the tables have more rows than the file could hold");
    restore->row_bytes += part.count * row_size;
    restore->entity_count += part.count;
    if (restore->entity_count > MAX_ENTITIES)
        return damaged(restore, "there are more than %d entities", MAX_ENTITIES);
    part.table = table_find(restore->ecs, world, restore->sorted.items, column_count);
    if (!part.table)
        return ecs_failed(restore);
    return array_push(&restore->parts, part) || diag_no_memory(restore->diag);
}

static bool read_part(Restore *restore, Part *part)
{
    Table *table = part->table;
    if (!table_reserve(restore->ecs, table, part->count))
        return ecs_failed(restore);
    part->first = table->count;
    rh_entity *entities = table_entities(table) + part->first;
    if (!container_read(&restore->reader, entities, part->count * sizeof *entities))
        return false;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Component *component = restore->columns.items[part->first_column + i];
        void *values = column_at(table_column(table, component->id), part->first);
        if (!container_read(&restore->reader, values, (size_t)part->count * component->size))
            return false;
    }
    table->count += part->count;
    return true;
}

static bool read_rows(Restore *restore)
{
    if (!container_enter(&restore->reader, SECTION_ROWS))
        return false;
    if (restore->reader.left != restore->row_bytes)
        return damaged(restore, "the size is not that of the tables' rows");
    for (uint32_t i = 0; i < restore->parts.count; i++) {
        if (!read_part(restore, &restore->parts.items[i]))
            return false;
    }
    return container_leave(&restore->reader);
}

// Every slot starts with generation zero, and there are as many as handles: so if each handle finds
// its slot unused, each slot is filled exactly once.
ALWAYS_INLINE bool fill_slot(EntityIndex *index, rh_entity entity, uint32_t table, uint32_t row)
{
    uint32_t at = entity_slot_number(entity);
    if (at >= index->count || index->slots[at].generation || !entity_generation(entity))
        return false;
    index->slots[at] = (EntitySlot){entity_generation(entity), table, row};
    return true;
}

static bool bad_handle(Restore *restore, rh_entity entity)
{
    return diag_fail(restore->diag,
                     RH_ERROR_BAD_SAVE,
                     "the save is damaged: handle @%u.%u is out of range, or shares its slot",
                     entity_slot_number(entity),
                     entity_generation(entity));
}

static bool index_part(Restore *restore, const Part *part)
{
    EntityIndex index = restore->ecs->index;
    const rh_entity *entities = table_entities(part->table);
    uint32_t table = part->table->id;
    for (uint32_t row = part->first, end = row + part->count; row < end; row++) {
        if (UNLIKELY(entity_generation(entities[row]) == LAST_GENERATION ||
                     !fill_slot(&index, entities[row], table, row)))
            return bad_handle(restore, entities[row]);
    }
    return true;
}

static bool read_index(Restore *restore)
{
    EntityIndex *index = &restore->ecs->index;
    if (!begin_section(restore, SECTION_FREE))
        return false;
    size_t dead = bytes_left(restore) / sizeof(rh_entity);
    restore->overrun = bytes_left(restore) % sizeof(rh_entity) != 0;
    if (!record_is_whole(restore))
        return false;
    uint64_t count = restore->entity_count + dead;
    if (!count)
        return true;
    restore->ecs->error = entity_index_grow(index, count);
    if (restore->ecs->error)
        return ecs_failed(restore);
    memset(index->slots, 0, count * sizeof *index->slots);
    index->count = count;
    for (uint32_t i = 0; i < restore->parts.count; i++) {
        if (!index_part(restore, &restore->parts.items[i]))
            return false;
    }
    // The slot that is recycled last is reused first.
    while (dead--) {
        rh_entity next;
        memcpy(&next, restore->section.bytes + dead * sizeof next, sizeof next);
        if (!fill_slot(index, next, 0, NO_SLOT))
            return bad_handle(restore, next);
        entity_index_recycle(index, entity_slot_number(next));
    }
    return true;
}

static bool read_name(Restore *restore)
{
    Ecs *ecs = restore->ecs;
    rh_entity entity = take_number(restore, 8);
    const char *name = take_string(restore);
    if (!record_is_whole(restore))
        return false;
    if (!name_check(name, restore->diag))
        return blame_section(restore);
    World *world = entity_table(ecs, entity)->world;
    if (!world || name_of(ecs, entity))
        return damaged(restore, "'%s' names an entity that is dead or has a name", name);
    return name_give(ecs, world, entity, name) || ecs_failed(restore);
}

static bool check_label(Restore *restore, const char *label)
{
    const char *colon = strchr(label, ':');
    size_t length = strlen(label);
    if (!colon || length > MAX_PLUGIN_NAME + 1 + MAX_NAME || !utf8_is_valid(label, length))
        return damaged(restore, "a timer's callback is not spelt plugin:name");
    return true;
}

static bool read_timer(Restore *restore)
{
    Timers *timers = &restore->state->timers;
    World *world = take_world(restore);
    uint32_t period = take_number(restore, 4);
    uint64_t due = take_number(restore, 8);
    rh_entity entity = take_number(restore, 8);
    const char *label = take_string(restore);
    if (!record_is_whole(restore) || !check_label(restore, label))
        return false;
    if (!world || (entity && !entity_alive(restore->ecs, world, entity)))
        return damaged(restore, "a timer of %s has no world, or a dead entity", label);
    TimerKind *kind = timers_kind(timers, label);
    if (!kind)
        return diag_no_memory(restore->diag);
    if (timers_find(timers, kind, world, entity))
        return damaged(restore, "a timer of %s is there twice", label);
    return timers_start(timers, restore->ecs, kind, world, entity, due, period) ||
           ecs_failed(restore);
}

static bool read_sections(Restore *restore)
{
    return read_host(restore) && read_section(restore, SECTION_KEYS, read_key) &&
           read_section(restore, SECTION_WORLDS, read_world) &&
           read_section(restore, SECTION_TABLES, read_table) && read_rows(restore) &&
           read_index(restore) && read_section(restore, SECTION_NAMES, read_name) &&
           read_section(restore, SECTION_TIMERS, read_timer) && container_finish(&restore->reader);
}

// Finishes what `opened` began, and frees what that needed.
static bool run(Restore *restore, bool opened)
{
    bool done = opened && read_sections(restore);
    if (done) {
        restore->ecs->has_new_world = false;
        restore->state->restored = true;
    }
    container_close(&restore->reader);
    text_free(&restore->section);
    array_free(&restore->keys);
    array_free(&restore->worlds);
    array_free(&restore->parts);
    array_free(&restore->columns);
    array_free(&restore->sorted);
    return done;
}

bool restore_bytes(State *state, const void *bytes, size_t size, Diag *diag)
{
    Restore restore = {.state = state, .ecs = &state->ecs, .diag = diag};
    return run(&restore, container_open_bytes(&restore.reader, bytes, size, diag));
}

static void point_to_previous(const char *path, Diag *diag)
{
    char previous[PATH_MAX];
    diag_append(diag, "\n  the file is left as it is; ");
    if (save_file_find_previous(path, previous))
        diag_append(diag,
                    "the previous save is %s\n"
                    "  to go back to that one, move this file away and copy that in its place",
                    previous);
    else
        diag_append(diag, "there is no previous save beside it");
}

bool restore_descriptor(State *state, int descriptor, const char *path, Diag *diag)
{
    Restore restore = {.state = state, .ecs = &state->ecs, .diag = diag};
    if (run(&restore, container_open_descriptor(&restore.reader, descriptor, diag)))
        return true;
    diag_prefix(diag, "%s: ", path);
    if (diag->code == RH_ERROR_BAD_SAVE)
        point_to_previous(path, diag);
    return false;
}

bool restore_file(State *state, const char *path, Diag *diag)
{
    int descriptor = file_open(path);
    if (descriptor < 0)
        return diag_errno(diag, "%s", path);
    bool done = restore_descriptor(state, descriptor, path, diag);
    close(descriptor);
    return done;
}
