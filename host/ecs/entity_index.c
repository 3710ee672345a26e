#include "ecs/entity_index.h"

#include "base/limits.h"

static bool resize(EntityIndex *index, uint64_t capacity)
{
    size_t size = sizeof(EntitySlot);
    if (!block_resize(&index->block, capacity * size, index->count * size, false))
        return false;
    capacity = index->block.bytes / size;
    index->slots = (EntitySlot *)(void *)index->block.data;
    index->capacity = capacity < MAX_ENTITIES ? (uint32_t)capacity : MAX_ENTITIES;
    return true;
}

rh_error entity_index_grow(EntityIndex *index, uint64_t slot_count)
{
    if (slot_count > MAX_ENTITIES)
        return RH_ERROR_LIMIT;
    if (slot_count <= index->capacity)
        return RH_OK;
    uint64_t capacity = (uint64_t)index->capacity * 2;
    return resize(index, capacity < slot_count ? slot_count : capacity) ? RH_OK
                                                                        : RH_ERROR_NO_MEMORY;
}

void entity_index_trim(EntityIndex *index)
{
    enum {
        WORTH_TRIMMING = 1024, // Slots.
    };
    index->needs_trim = false;
    EntitySlot *slots = index->slots;
    uint32_t kept = index->count;
    uint32_t newest = index->first_generation;
    for (; kept && !slots[kept - 1].table && slots[kept - 1].generation < OLD_GENERATION; kept--)
        newest = slots[kept - 1].generation > newest ? slots[kept - 1].generation : newest;
    uint32_t trimmed = index->count - kept;
    if (trimmed < WORTH_TRIMMING)
        return;
    index->free_count -= trimmed;
    for (uint32_t *link = &index->first_free; trimmed;) {
        EntitySlot *slot = &slots[*link];
        if (*link < kept) {
            link = &slot->row;
        } else {
            *link = slot->row;
            trimmed--;
        }
    }
    index->count = kept;
    index->first_generation = newest;
    if (index->capacity / 2 > kept + WORTH_TRIMMING)
        resize(index, kept + WORTH_TRIMMING);
}

// Each free slot names the next, so following them waits for one load after another. Slots that
// were freed together are mostly neighbours, and a loop that merely confirms that does not have to
// wait.
void entity_index_issue_many(EntityIndex *index,
                             uint32_t table,
                             uint32_t first_row,
                             uint32_t count,
                             rh_entity *entities)
{
    EntitySlot *slots = index->slots;
    uint32_t reused = count < index->free_count ? count : index->free_count;
    uint32_t next = index->first_free;
    uint32_t done = 0;
    while (done < reused) {
        uint32_t at = next;
        uint32_t step = slots[at].row - at;
        do {
            next = slots[at].row;
            slots[at].table = table;
            slots[at].row = first_row + done;
            entities[done++] = entity_make(at, slots[at].generation);
            at += step;
        } while (done < reused && OPAQUE(next ^ at) == 0);
    }
    index->first_free = next;
    index->free_count -= reused;
    uint32_t at = index->count;
    uint32_t generation = index->first_generation;
    index->count += count - done;
    for (; done < count; done++, at++) {
        slots[at] = (EntitySlot){generation, table, first_row + done};
        entities[done] = entity_make(at, generation);
    }
}
