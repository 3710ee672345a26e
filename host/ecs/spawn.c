// Spawning entities, also under given handles.
#include "ecs/changes.h"
#include "ecs/entity.h"
#include "ecs/flush.h"
#include "ecs/journal.h"
#include "ecs/names.h"
#include "ecs/relation.h"

// A dump's handles may be this far beyond the slots that there are.
enum {
    MAX_CLAIM_GAP = 1 << 25
};

typedef struct Initials {
    const Initial *items;
    uint32_t count;
} Initials;

static bool fail_in_index(Ecs *ecs, rh_error error)
{
    return error == RH_ERROR_LIMIT ? ecs_fail_at_limit(ecs, LIMIT_OF_ENTITIES)
                                   : ecs_fail(ecs, error);
}

bool entity_reserve(Ecs *ecs, const World *world, uint32_t count)
{
    rh_error error = world->open ? entity_index_reserve(&ecs->index, count) : RH_ERROR_NOT_FOUND;
    return !error || fail_in_index(ecs, error);
}

static Table *table_for(Ecs *ecs, World *world, const Initial *initials, uint32_t count)
{
    Component *few[32];
    Component **components = count <= LENGTH(few) ? few : calloc(count, sizeof(Component *));
    if (!components) {
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++)
        components[i] = initials[i].component;
    Table *table = count ? table_find(ecs, world, components, count) : world->root;
    if (components != few)
        free(components);
    return table;
}

// Fills the table's first spare rows, and issues their handles.
static void
fill_rows(Ecs *ecs, const Table *table, Initials initials, uint32_t count, rh_entity *entities)
{
    uint32_t first = table_first_spare_row(table);
    for (uint32_t i = 0; i < initials.count; i++) {
        const Column *column = table_column(table, initials.items[i].component->id);
        if (initials.items[i].values)
            memcpy(column_at(column, first),
                   initials.items[i].values,
                   (size_t)count * column->size);
        else
            column_fill(column, first, count, column->component->layout->defaults);
    }
    rh_entity *handles = table_entities(table) + first;
    entity_index_issue_many(&ecs->index, table->id, first, count, handles);
    if (entities)
        memcpy(entities, handles, count * sizeof *handles);
}

static bool
spawn_queued(Ecs *ecs, Table *table, Initials initials, uint32_t count, rh_entity *entities)
{
    if (!table->relations && queue_can_spawn_in_place(ecs, table, count)) {
        fill_rows(ecs, table, initials, count, entities);
        queue_spawn_in_place(ecs, table, count);
        return true;
    }
    if (!queue_reserve(ecs, count))
        return false;
    unsigned char *rows = queue_take(ecs, (size_t)count * table->row_size, table->row_align);
    if (!rows)
        return false;
    size_t row_size = table->row_size;
    for (uint32_t i = 0; i < initials.count; i++) {
        const Component *component = initials.items[i].component;
        uint32_t size = component->size;
        unsigned char *to = rows + table_column(table, component->id)->row_offset;
        const unsigned char *from =
            initials.items[i].values ? initials.items[i].values : component->layout->defaults;
        size_t step = initials.items[i].values ? size : 0;
        for (size_t k = 0; size && k < count; k++)
            copy_value(to + k * row_size, from + k * step, size);
    }
    for (size_t k = 0; k < count; k++) {
        rh_entity entity = queue_spawn(ecs, table, rows + k * row_size, RH_CAUSE_SPAWNED);
        if (entities)
            entities[k] = entity;
        if (UNLIKELY(table->relations) &&
            !relations_link_spawn(ecs, table, rows + k * row_size, entity, false))
            return false;
    }
    return true;
}

static bool
spawn_now(Ecs *ecs, Table *table, Initials initials, uint32_t count, rh_entity *entities)
{
    NewRows new_rows;
    if (!rows_open(ecs, table, count, &new_rows))
        return false;
    fill_rows(ecs, table, initials, count, entities);
    rows_close(ecs, &new_rows, RH_CAUSE_SPAWNED);
    return true;
}

// Whether a value lies in the table itself, whose columns may be reallocated as it grows.
static bool come_from_table(const Table *table, Initials initials)
{
    for (uint32_t i = 0; i < initials.count; i++) {
        const Block *block = &table_column(table, initials.items[i].component->id)->block;
        if ((uintptr_t)initials.items[i].values - (uintptr_t)block->data < block->bytes)
            return true;
    }
    return false;
}

bool entity_spawn_many(Ecs *ecs,
                       World *world,
                       const Initial *initials,
                       uint32_t initial_count,
                       uint32_t count,
                       rh_entity *entities)
{
    Table *table =
        entity_reserve(ecs, world, count) ? table_for(ecs, world, initials, initial_count) : NULL;
    if (!table || !count)
        return table != NULL;
    Initials all = {initials, initial_count};
    if (ecs->deferring && !table->relations)
        return spawn_queued(ecs, table, all, count, entities);
    if (!table->relations && !come_from_table(table, all))
        return spawn_now(ecs, table, all, count, entities);
    EcsMark mark = ecs_begin_batch(ecs);
    return ecs_end_batch(ecs, mark, spawn_queued(ecs, table, all, count, entities));
}

rh_entity entity_spawn(Ecs *ecs, World *world, const Initial *initials, uint32_t initial_count)
{
    rh_entity entity = 0;
    return entity_spawn_many(ecs, world, initials, initial_count, 1, &entity) ? entity : 0;
}

rh_entity entity_named(Ecs *ecs, World *world, const char *name)
{
    rh_entity entity = name_find(ecs, world, name);
    if (entity)
        return entity;
    EcsMark mark = ecs_begin(ecs);
    entity = entity_spawn(ecs, world, NULL, 0);
    if (!entity || !name_give(ecs, world, entity, name)) {
        ecs_undo(ecs, mark);
        return 0;
    }
    ecs_commit(ecs);
    return entity;
}

// ---- Given handles ----

static void undo_adding_slots(Ecs *ecs, void *data)
{
    (void)data;
    ecs->index.needs_trim = true;
}

static bool add_free_slots(Ecs *ecs, uint64_t needed)
{
    static const JournalKind kind = {.undo = undo_adding_slots};
    EntityIndex *index = &ecs->index;
    if (ecs->recording && !journal_add(ecs, &kind, 0))
        return false;
    rh_error error = entity_index_grow(index, needed);
    if (error)
        return fail_in_index(ecs, error);
    for (uint32_t at = (uint32_t)needed; at-- > index->count;) {
        index->slots[at] = (EntitySlot){.generation = index->first_generation};
        entity_index_recycle(index, at);
    }
    index->count = (uint32_t)needed;
    return true;
}

static bool extend_index(Ecs *ecs, const rh_entity *entities, uint32_t count)
{
    const EntityIndex *index = &ecs->index;
    uint64_t needed = index->count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t generation = entity_generation(entities[i]);
        if (!generation || generation == LAST_GENERATION)
            return ecs_fail(ecs, RH_ERROR_BAD_VALUE);
        if (entity_slot_number(entities[i]) >= needed)
            needed = (uint64_t)entity_slot_number(entities[i]) + 1;
    }
    bool too_far = needed - index->count > (uint64_t)MAX_CLAIM_GAP + count;
    return too_far ? ecs_fail_at_limit(ecs, LIMIT_OF_CLAIM_GAP) : add_free_slots(ecs, needed);
}

static bool has_bit(const uint8_t *bits, uint32_t at)
{
    return bits[at / 8] >> at % 8 & 1;
}

// Takes the slots off the free list, if all `count` are on it. `wanted` has a bit for each slot.
static bool take_slots(EntityIndex *index, const uint8_t *wanted, uint32_t count)
{
    uint32_t found = 0;
    for (uint32_t at = index->first_free; at != NO_SLOT; at = index->slots[at].row)
        found += has_bit(wanted, at);
    if (found != count)
        return false;
    for (uint32_t *link = &index->first_free; *link != NO_SLOT;) {
        if (has_bit(wanted, *link))
            *link = index->slots[*link].row;
        else
            link = &index->slots[*link].row;
    }
    index->free_count -= found;
    return true;
}

static bool reserve_slots(Ecs *ecs, const rh_entity *entities, uint32_t count)
{
    uint8_t *wanted = calloc(ecs->index.count / 8 + 1, 1);
    if (!wanted)
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    for (uint32_t i = 0; i < count; i++)
        wanted[entity_slot_number(entities[i]) / 8] |= 1U << entity_slot_number(entities[i]) % 8;
    bool taken = take_slots(&ecs->index, wanted, count);
    free(wanted);
    return taken || ecs_fail(ecs, RH_ERROR_TAKEN);
}

typedef struct Claim {
    uint32_t count;
    rh_entity were[]; // Each slot with the generation that it had.
} Claim;

// The slots are free again by now, but must not go back to a generation that was issued.
static void undo_claim(Ecs *ecs, void *data)
{
    const Claim *claim = data;
    for (uint32_t i = 0; i < claim->count; i++) {
        EntitySlot *slot = &ecs->index.slots[entity_slot_number(claim->were[i])];
        if (slot->generation < entity_generation(claim->were[i]))
            slot->generation = entity_generation(claim->were[i]);
    }
}

static bool queue_claims(Ecs *ecs, World *const *worlds, const rh_entity *entities, uint32_t count)
{
    static const JournalKind kind = {.undo = undo_claim};
    if (!queue_reserve(ecs, count) || !extend_index(ecs, entities, count))
        return false;
    Claim *claim = journal_add(ecs, &kind, sizeof *claim + count * sizeof(rh_entity));
    if (!claim)
        return false;
    claim->count = 0;
    if (!reserve_slots(ecs, entities, count))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = entity_slot_number(entities[i]);
        claim->were[claim->count++] = entity_make(at, ecs->index.slots[at].generation);
        ecs->index.slots[at].generation = entity_generation(entities[i]);
        entity_index_recycle(&ecs->index, at);
        queue_spawn(ecs, worlds[i]->root, claim, RH_CAUSE_SPAWNED);
    }
    return true;
}

bool entity_claim(Ecs *ecs, World *const *worlds, const rh_entity *entities, uint32_t count)
{
    EcsMark mark = ecs_begin_batch(ecs);
    return ecs_end_batch(ecs, mark, queue_claims(ecs, worlds, entities, count));
}

typedef struct Eviction {
    uint32_t count;
    uint32_t slots[];
} Eviction;

// The slots are about to have their entities again, and may be anywhere on the free list by now.
static void undo_eviction(Ecs *ecs, void *data)
{
    const Eviction *eviction = data;
    EntityIndex *index = &ecs->index;
    for (uint32_t i = 0; i < eviction->count; i++)
        index->slots[eviction->slots[i]].table = SLOT_TABLE;
    for (uint32_t *link = &index->first_free; *link != NO_SLOT;) {
        EntitySlot *slot = &index->slots[*link];
        index->free_count -= slot->table != 0;
        if (slot->table)
            *link = slot->row;
        else
            link = &slot->row;
    }
    for (uint32_t i = 0; i < eviction->count; i++)
        index->slots[eviction->slots[i]].table = 0;
}

bool entity_evict(Ecs *ecs, const rh_entity *entities, uint32_t count)
{
    static const JournalKind kind = {.undo = undo_eviction};
    EcsMark mark = ecs_mark(ecs);
    bool evicted = true;
    for (uint32_t i = 0; evicted && i < count; i++) {
        EntitySlot *slot = &ecs->index.slots[entity_slot_number(entities[i])];
        evicted = rows_evict(ecs, slot, slot_table(ecs, slot));
    }
    size_t size = sizeof(Eviction) + count * sizeof(uint32_t);
    Eviction *eviction = evicted ? journal_add(ecs, &kind, size) : NULL;
    if (!eviction) {
        ecs_rewind(ecs, mark);
        return false;
    }
    eviction->count = count;
    for (uint32_t i = count; i-- > 0;) {
        eviction->slots[i] = entity_slot_number(entities[i]);
        entity_index_recycle(&ecs->index, eviction->slots[i]);
    }
    return true;
}

// A free slot's generation may always be raised, so this needs no undo.
bool entity_never_issue(Ecs *ecs, const rh_entity *entities, uint32_t count)
{
    EntityIndex *index = &ecs->index;
    uint64_t reach = (uint64_t)index->count + MAX_CLAIM_GAP;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = entity_slot_number(entities[i]);
        uint32_t generation = entity_generation(entities[i]);
        if (at >= reach || !generation || generation >= LAST_GENERATION - 1)
            continue;
        if (at >= index->count && !add_free_slots(ecs, (uint64_t)at + 1))
            return false;
        if (!index->slots[at].table && index->slots[at].generation <= generation)
            index->slots[at].generation = generation + 1;
    }
    return true;
}
