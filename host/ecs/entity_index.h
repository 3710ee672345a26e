// Maps a handle to its table and row. One index serves all of a host's worlds.
// Invariant: a free slot's generation is newer than every handle ever issued for it. So is
// `first_generation`, for the slots past the end.
#ifndef ECS_ENTITY_INDEX_H
#define ECS_ENTITY_INDEX_H

#include "base/hints.h"
#include "ecs/block.h"

#include <rehull/abi.h>

#define NO_SLOT UINT32_MAX
// A slot that reaches this generation is never used again, and is not on the free list.
#define LAST_GENERATION UINT32_MAX

// A slot this old is never trimmed, since every new slot would inherit its age.
#define OLD_GENERATION (1u << 24)

// The bits of EntitySlot.table.
#define SLOT_QUEUED 0x80000000u // `row` is the entity's latest command; see ecs/queue.h.
#define SLOT_NAMED 0x40000000u
#define SLOT_LINKED 0x20000000u // It is, or once was, a source or a target; see ecs/links.h.
#define SLOT_ATTACHMENTS (SLOT_NAMED | SLOT_LINKED) // See ecs/death.h.
#define SLOT_TABLE 0x1fffffffu

typedef struct EntitySlot {
    uint32_t generation; // From one.
    uint32_t table;      // Zero while the slot is free.
    uint32_t row;        // In a free slot, the next free one.
} EntitySlot;

typedef struct EntityIndex {
    EntitySlot *slots;
    uint32_t count;
    uint32_t capacity;
    uint32_t first_free; // The next slot to be reused, or NO_SLOT.
    uint32_t free_count;
    uint32_t first_generation; // Of new slots. It is one until the index is trimmed.
    bool needs_trim;           // Spawns have been undone since the last trim.
    Block block;
} EntityIndex;

static inline uint32_t entity_slot_number(rh_entity entity)
{
    return (uint32_t)entity;
}

static inline uint32_t entity_generation(rh_entity entity)
{
    return (uint32_t)(entity >> 32);
}

static inline rh_entity entity_make(uint32_t slot_number, uint32_t generation)
{
    return (uint64_t)generation << 32 | slot_number;
}

// Of the entity that has the slot, or that will have it next.
static inline rh_entity entity_index_handle(const EntityIndex *index, uint32_t at)
{
    return entity_make(at, index->slots[at].generation);
}

// The slot with the handle's generation. It may still be free: table zero is in no world.
ALWAYS_INLINE EntitySlot *entity_index_find(const EntityIndex *index, rh_entity entity)
{
    uint32_t at = entity_slot_number(entity);
    if (UNLIKELY(at >= index->count || index->slots[at].generation != entity_generation(entity)))
        return NULL;
    return &index->slots[at];
}

// Any handle will do: a prefetch cannot fault.
ALWAYS_INLINE void entity_index_prefetch(const EntityIndex *index, rh_entity entity)
{
    __builtin_prefetch(
        (const void *)((uintptr_t)index->slots + entity_slot_number(entity) * sizeof(EntitySlot)));
}

// Whether one more handle can be issued as things are.
ALWAYS_INLINE bool entity_index_has_room(const EntityIndex *index)
{
    return index->free_count || index->count < index->capacity;
}

// Makes room for `slot_count` slots in all.
rh_error entity_index_grow(EntityIndex *index, uint64_t slot_count);

// Makes sure that `count` more handles can be issued.
ALWAYS_INLINE rh_error entity_index_reserve(EntityIndex *index, uint32_t count)
{
    if (LIKELY(count <= index->free_count + (index->capacity - index->count)))
        return RH_OK;
    return entity_index_grow(index, (uint64_t)index->count + count - index->free_count);
}

// Needs a reservation.
ALWAYS_INLINE rh_entity entity_index_issue(EntityIndex *index, uint32_t table, uint32_t row)
{
    uint32_t at = index->first_free;
    uint32_t generation;
    if (at == NO_SLOT) {
        generation = index->first_generation;
        at = index->count++;
    } else {
        generation = index->slots[at].generation;
        index->first_free = index->slots[at].row;
        index->free_count--;
    }
    index->slots[at] = (EntitySlot){generation, table, row};
    return entity_make(at, generation);
}

// For `count` rows from `first_row`. Needs a reservation.
void entity_index_issue_many(EntityIndex *index,
                             uint32_t table,
                             uint32_t first_row,
                             uint32_t count,
                             rh_entity *entities);

// Gives up the free slots at the end, if they are many, so that a runaway loop of spawns that was
// undone leaves nothing in memory or in saves. No journal entry may be holding a slot.
void entity_index_trim(EntityIndex *index);

// Puts a slot whose entity has died on the free list.
ALWAYS_INLINE void entity_index_recycle(EntityIndex *index, uint32_t at)
{
    if (UNLIKELY(index->slots[at].generation == LAST_GENERATION))
        return;
    index->slots[at].row = index->first_free;
    index->first_free = at;
    index->free_count++;
}

#endif
