// The sections that give the entity index its free slots: FREE, GENS and a checkpoint's SLOT.
//
// Following the free list misses the cache at each step. So when the list is long, a checkpoint
// copies the whole index as SLOT and leaves FREE empty. The list is followed when it is opened.
#include "ecs/table.h"
#include "persist/restore_steps.h"
#include "persist/snapshot.h"

enum {
    LONG_FREE_LIST = 32 // It is long if more than one slot in this many is on it.
};

static bool copies_index(const Snapshot *snapshot)
{
    const EntityIndex *index = &snapshot->ecs->index;
    return snapshot->for_checkpoint && index->free_count > index->count / LONG_FREE_LIST;
}

// An entity that came and went without entering a table has still changed the head of the list.
static uint64_t index_version(const Snapshot *snapshot)
{
    const EntityIndex *index = &snapshot->ecs->index;
    uint32_t head = index->first_free;
    uint64_t next = head == NO_SLOT ? 0 : entity_make(head, index->slots[head].generation);
    uint64_t counts = (uint64_t)index->count << 32 | index->free_count;
    return version_mix(version_mix(snapshot->tables_version, counts), next);
}

// A list that leaves the index, or that loops, comes out with the wrong length.
static void list_dead_slots(Text *list, const EntityIndex *index, uint64_t live)
{
    uint64_t left = index->count - live;
    text_reserve(list, left * sizeof(rh_entity));
    for (uint32_t at = index->first_free; left && at < index->count; at = index->slots[at].row) {
        put_u64(list, entity_make(at, index->slots[at].generation));
        left--;
    }
    for (uint32_t at = 0; left && at < index->count; at++) {
        if (index->slots[at].generation == LAST_GENERATION)
            put_u64(list, entity_make(at, LAST_GENERATION));
    }
}

// ---- SLOT ----

bool write_slots(Snapshot *snapshot)
{
    const EntityIndex *index = &snapshot->ecs->index;
    if (!copies_index(snapshot))
        return true;
    put_u32(snapshot->text, index->first_free);
    Bytes slots = {index->slots, index->count * sizeof *index->slots};
    return snapshot_add(snapshot, 0, index_version(snapshot), slots);
}

bool read_slots(Restore *restore)
{
    if (!restore->left)
        return true;
    if (!restore_load(restore))
        return false;
    EntityIndex index = {.count = restore->in.left / sizeof(EntitySlot)};
    index.slots = (EntitySlot *)take_bytes(&restore->in, index.count * sizeof(EntitySlot));
    index.first_free = take_u32(&restore->in);
    if (restore->in.overrun || index.count < restore->entity_count)
        return restore_damaged(restore, "there are too few slots");
    list_dead_slots(&restore->dead_slots, &index, restore->entity_count);
    return !restore->dead_slots.failed || diag_no_memory(restore->diag);
}

// ---- FREE ----

bool write_free(Snapshot *snapshot)
{
    if (copies_index(snapshot) || snapshot_text_is_unchanged(snapshot, index_version(snapshot)))
        return true;
    uint64_t live = 0;
    for (uint32_t i = 0; i < snapshot->tables.count; i++)
        live += snapshot->tables.items[i]->count;
    list_dead_slots(snapshot->text, &snapshot->ecs->index, live);
    return true;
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

static bool index_rows(Restore *restore, const SavedRows *rows)
{
    EntityIndex index = restore->ecs->index;
    const rh_entity *entities = table_entities(rows->table);
    uint32_t table = rows->table->id;
    for (uint32_t row = rows->first, end = row + rows->count; row < end; row++) {
        if (UNLIKELY(entity_generation(entities[row]) == LAST_GENERATION ||
                     !fill_slot(&index, entities[row], table, row)))
            return bad_handle(restore, entities[row]);
    }
    return true;
}

bool read_free(Restore *restore)
{
    EntityIndex *index = &restore->ecs->index;
    if (!restore_load(restore))
        return false;
    if (restore->dead_slots.length)
        restore->in = byte_reader(restore->dead_slots.bytes, restore->dead_slots.length);
    size_t dead = restore->in.left / sizeof(rh_entity);
    restore->in.overrun = restore->in.left % sizeof(rh_entity) != 0;
    if (!restore_record_is_whole(restore))
        return false;
    uint64_t count = restore->entity_count + dead;
    if (!count)
        return true;
    restore->ecs->error = entity_index_grow(index, count);
    if (restore->ecs->error)
        return restore_ecs_failed(restore);
    if (!index->block.mapped) // A new mapping is zero already.
        memset(index->slots, 0, count * sizeof *index->slots);
    index->count = count;
    for (uint32_t i = 0; i < restore->rows.count; i++) {
        if (!index_rows(restore, &restore->rows.items[i]))
            return false;
    }
    // The slot that is recycled last is reused first.
    while (dead--) {
        rh_entity next;
        memcpy(&next, restore->in.next + dead * sizeof next, sizeof next);
        if (!fill_slot(index, next, 0, NO_SLOT))
            return bad_handle(restore, next);
        entity_index_recycle(index, entity_slot_number(next));
    }
    return true;
}

// ---- GENS ----

bool write_generation(Snapshot *snapshot)
{
    if (snapshot->ecs->index.first_generation != 1)
        put_u32(snapshot->text, snapshot->ecs->index.first_generation);
    return true;
}

bool read_generation(Restore *restore)
{
    if (!restore->left)
        return true;
    if (!restore_load(restore))
        return false;
    uint32_t generation = take_u32(&restore->in);
    if (restore->in.overrun || restore->in.left || generation < 2 || generation >= OLD_GENERATION)
        return restore_damaged(restore, "the generation of new slots is out of range");
    restore->ecs->index.first_generation = generation;
    return true;
}
