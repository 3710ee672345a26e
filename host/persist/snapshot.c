#include "persist/snapshot.h"

#include "base/sort.h"
#include "ecs/component.h"
#include "ecs/table.h"
#include "plan/keys.h"
#include "types/layout_json.h"
#include "json/json_text.h"

#include <sys/param.h>

enum {
    // Following the free list misses the cache at each step. If more than one slot in this many is
    // on it, copying the index for snapshot_finish to follow pauses the tick less.
    LONG_FREE_LIST = 32
};

typedef struct SavedColumn {
    uint32_t key; // Its number in the file.
    const Column *column;
} SavedColumn;

// What taking a snapshot needs meanwhile.
typedef struct Taking {
    Snapshot *snapshot;
    const Ecs *ecs;
    uint32_t *key_numbers;   // By component id.
    uint32_t *world_numbers; // By world index.
    TableList tables;
    ARRAY(SavedColumn) columns;
} Taking;

static void put_u32(Text *section, uint32_t number)
{
    text_add_bytes(section, &number, sizeof number);
}

static void put_u64(Text *section, uint64_t number)
{
    text_add_bytes(section, &number, sizeof number);
}

static void put_string(Text *section, const char *string)
{
    text_add_bytes(section, string, strlen(string) + 1);
}

static int compare_tables(const void *a, const void *b)
{
    const Table *left = *(Table *const *)a;
    const Table *right = *(Table *const *)b;
    int by_world = strcmp(left->world->name, right->world->name);
    return by_world ? by_world : table_compare(a, b);
}

static int compare_columns(const void *a, const void *b)
{
    return COMPARE(((const SavedColumn *)a)->key, ((const SavedColumn *)b)->key);
}

static int compare_names(const void *a, const void *b)
{
    return COMPARE(entity_slot_number(((const SnapshotName *)a)->entity),
                   entity_slot_number(((const SnapshotName *)b)->entity));
}

static void take_host(Snapshot *snapshot, const State *state)
{
    Text *section = &snapshot->sections[SECTION_HOST];
    snapshot->tick = state->tick;
    put_u64(section, state->tick);
    for (uint32_t i = 0; i < state->known_plugins.count; i++) {
        const KnownPlugin *known = &state->known_plugins.items[i];
        if (known->reason != RH_LOAD_FIRST)
            put_string(section, known->plugin);
    }
}

// A component's layout is saved even without values, since a plan sees no row counts.
static bool is_saved(const Component *component)
{
    if (!component->layout || component->options.transient)
        return false;
    return !key_is_string_tag(component->key) || component_count(component) > 0;
}

static bool take_keys(Taking *taking)
{
    Snapshot *snapshot = taking->snapshot;
    for (uint32_t id = 1; id < taking->ecs->components.count; id++) {
        const Component *component = taking->ecs->components.items[id];
        if (!is_saved(component))
            continue;
        const char *key = arena_string(&snapshot->arena, component->key);
        if (!key || !array_push(&snapshot->keys, (SnapshotKey){key, component->layout, id}))
            return false;
        layout_retain(component->layout);
    }
    sort_by(key, snapshot->keys.items, snapshot->keys.count);
    for (uint32_t i = 0; i < snapshot->keys.count; i++)
        taking->key_numbers[snapshot->keys.items[i].component] = i;
    return true;
}

static bool take_names(Snapshot *snapshot, const World *world)
{
    for (uint32_t i = 0; i < world->names.capacity; i++) {
        const MapEntry *entry = &world->names.entries[i];
        if (!entry->key)
            continue;
        const char *name = arena_string(&snapshot->arena, entry->text);
        if (!name || !array_push(&snapshot->names, (SnapshotName){entry->number, name}))
            return false;
    }
    return true;
}

static bool take_worlds(Taking *taking)
{
    uint32_t number = 0;
    for (const World *world = taking->ecs->main; world; world = world->next) {
        if (!world->open)
            continue;
        taking->world_numbers[world->index] = number++;
        put_string(&taking->snapshot->sections[SECTION_WORLDS], world->name);
        if (!take_names(taking->snapshot, world))
            return false;
    }
    return true;
}

static size_t saved_row_size(const Table *table)
{
    size_t size = sizeof(rh_entity);
    for (uint32_t i = 0; i < table->column_count; i++)
        size += table->columns[i].component->options.transient ? 0 : table->columns[i].size;
    return size;
}

static void copy_rows(Snapshot *snapshot, const void *rows, size_t size)
{
    memcpy(snapshot->rows.data + snapshot->row_bytes, rows, size);
    snapshot->row_bytes += size;
}

static bool take_column(Snapshot *snapshot, const Column *column, uint32_t count)
{
    if (!column->size)
        return true;
    const Layout *layout = column->component->layout;
    PaddedColumn padded = {layout, snapshot->row_bytes, count};
    copy_rows(snapshot, column->block.data, (size_t)count * column->size);
    return layout->type->is_plain || layout->type->float_size ||
           array_push(&snapshot->padded, padded);
}

static bool take_table(Taking *taking, const Table *table)
{
    taking->columns.count = 0;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Component *component = table->columns[i].component;
        SavedColumn saved = {taking->key_numbers[component->id], &table->columns[i]};
        if (!component->options.transient && !array_push(&taking->columns, saved))
            return false;
    }
    array_sort(&taking->columns, compare_columns);
    Text *section = &taking->snapshot->sections[SECTION_TABLES];
    put_u32(section, taking->world_numbers[table->world->index]);
    put_u32(section, table->count);
    put_u32(section, taking->columns.count);
    copy_rows(taking->snapshot, table_entities(table), table->count * sizeof(rh_entity));
    for (uint32_t i = 0; i < taking->columns.count; i++) {
        put_u32(section, taking->columns.items[i].key);
        if (!take_column(taking->snapshot, taking->columns.items[i].column, table->count))
            return false;
    }
    return true;
}

static bool take_tables(Taking *taking)
{
    const Ecs *ecs = taking->ecs;
    size_t bytes = 0;
    taking->snapshot->dead_slots = ecs->index.count;
    for (uint32_t id = 1; id < ecs->tables.count; id++) {
        Table *table = ecs->tables.items[id];
        if (!table->count)
            continue;
        if (!array_push(&taking->tables, table))
            return false;
        bytes += table->count * saved_row_size(table);
        taking->snapshot->dead_slots -= table->count;
    }
    array_sort(&taking->tables, compare_tables);
    if (bytes && !block_resize(&taking->snapshot->rows, bytes, 0, false))
        return false;
    for (uint32_t i = 0; i < taking->tables.count; i++) {
        if (!take_table(taking, taking->tables.items[i]))
            return false;
    }
    return true;
}

static void list_dead_slots(Snapshot *snapshot, const EntityIndex *index)
{
    Text *section = &snapshot->sections[SECTION_FREE];
    text_reserve(section, snapshot->dead_slots * sizeof(rh_entity));
    for (uint32_t at = index->first_free; at != NO_SLOT; at = index->slots[at].row)
        put_u64(section, entity_make(at, index->slots[at].generation));
    if (index->free_count == snapshot->dead_slots)
        return;
    for (uint32_t at = 0; at < index->count; at++) {
        if (index->slots[at].generation == LAST_GENERATION)
            put_u64(section, entity_make(at, LAST_GENERATION));
    }
}

static bool take_dead_slots(Snapshot *snapshot, const EntityIndex *index)
{
    if (index->free_count <= index->count / LONG_FREE_LIST) {
        list_dead_slots(snapshot, index);
        return true;
    }
    Block copy = {0};
    size_t bytes = index->count * sizeof *index->slots;
    if (!block_resize(&copy, bytes, 0, false))
        return false;
    snapshot->index = *index;
    snapshot->index.block = copy;
    snapshot->index.slots = memcpy(copy.data, index->slots, bytes);
    return true;
}

static bool take_timers(Taking *taking, const Timers *timers)
{
    Text *section = &taking->snapshot->sections[SECTION_TIMERS];
    TimerList list = {0};
    bool listed = timers_list(timers, taking->ecs, &list);
    for (uint32_t i = 0; listed && i < list.count; i++) {
        const Timer *timer = list.items[i];
        put_u32(section, taking->world_numbers[timer->world->index]);
        put_u32(section, timer->period);
        put_u64(section, timer->due);
        put_u64(section, timer->entity);
        put_string(section, timer->kind->label);
    }
    array_free(&list);
    return listed;
}

bool snapshot_take(Snapshot *snapshot, const State *state)
{
    const Ecs *ecs = &state->ecs;
    *snapshot = (Snapshot){0};
    Taking taking = {
        .snapshot = snapshot,
        .ecs = ecs,
        .key_numbers = arena_new(&snapshot->arena, uint32_t, ecs->components.count),
        .world_numbers = arena_new(&snapshot->arena, uint32_t, ecs->worlds.count),
    };
    take_host(snapshot, state);
    bool taken = taking.key_numbers && taking.world_numbers && take_keys(&taking) &&
                 take_worlds(&taking) && take_tables(&taking) &&
                 take_dead_slots(snapshot, &ecs->index) && take_timers(&taking, &state->timers);
    array_free(&taking.tables);
    array_free(&taking.columns);
    return taken;
}

static void finish_key(Text *section, const SnapshotKey *key)
{
    put_string(section, key->key);
    if (key_is_string_tag(key->key))
        return;
    json_t *json = layout_to_json(key->layout);
    json_text_write(json, 0, section);
    json_decref(json);
    put_string(section, "");
    put_u32(section, key->layout->type->size);
    text_add_bytes(section, key->layout->defaults, key->layout->type->size);
}

// Clears the holes of `count` values of the type, which lie `stride` bytes apart.
static void clear_padding(const Type *type, unsigned char *first, size_t stride, uint32_t count)
{
    if (type->kind != RH_KIND_STRUCT || type->is_plain || type->float_size)
        return;
    for (uint32_t i = 0; i <= type->field_count; i++) {
        Hole hole = type_hole(type, i);
        for (uint32_t row = 0; hole.size && row < count; row++)
            memset(first + row * stride + hole.offset, 0, hole.size);
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        for (uint32_t at = 0; field->type->kind == RH_KIND_STRUCT && at < field->count; at++)
            clear_padding(field->type,
                          first + field->offset + at * field->type->size,
                          stride,
                          count);
    }
}

// Padding holds whatever was on a plugin's stack, which has no business in a file.
static void finish_column(Snapshot *snapshot, const PaddedColumn *column)
{
    const Type *type = column->layout->type;
    const uint32_t step = 256; // Rows, which stay in the cache from one hole to the next.
    for (uint32_t row = 0; row < column->count; row += step) {
        unsigned char *first = snapshot->rows.data + column->offset + (size_t)row * type->size;
        clear_padding(type, first, type->size, MIN(step, column->count - row));
    }
}

bool snapshot_finish(Snapshot *snapshot, Bytes sections[SECTION_COUNT])
{
    for (uint32_t i = 0; i < snapshot->keys.count; i++)
        finish_key(&snapshot->sections[SECTION_KEYS], &snapshot->keys.items[i]);
    for (uint32_t i = 0; i < snapshot->padded.count; i++)
        finish_column(snapshot, &snapshot->padded.items[i]);
    if (snapshot->index.slots)
        list_dead_slots(snapshot, &snapshot->index);
    array_sort(&snapshot->names, compare_names);
    for (uint32_t i = 0; i < snapshot->names.count; i++) {
        put_u64(&snapshot->sections[SECTION_NAMES], snapshot->names.items[i].entity);
        put_string(&snapshot->sections[SECTION_NAMES], snapshot->names.items[i].name);
    }
    for (SectionKind kind = 0; kind < SECTION_COUNT; kind++) {
        if (snapshot->sections[kind].failed)
            return false;
        sections[kind] = (Bytes){snapshot->sections[kind].bytes, snapshot->sections[kind].length};
    }
    sections[SECTION_ROWS] = (Bytes){snapshot->rows.data, snapshot->row_bytes};
    return true;
}

void snapshot_free(Snapshot *snapshot)
{
    for (SectionKind kind = 0; kind < SECTION_COUNT; kind++)
        text_free(&snapshot->sections[kind]);
    for (uint32_t i = 0; i < snapshot->keys.count; i++)
        layout_release(snapshot->keys.items[i].layout);
    block_free(&snapshot->rows);
    block_free(&snapshot->index.block);
    array_free(&snapshot->keys);
    array_free(&snapshot->padded);
    array_free(&snapshot->names);
    arena_free(&snapshot->arena);
    *snapshot = (Snapshot){0};
}
