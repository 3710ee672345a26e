#include "ecs/entity_index.h"

#include "base/limits.h"

rh_error entity_index_grow(EntityIndex *index, uint64_t slot_count)
{
    if (slot_count > MAX_ENTITIES)
        return RH_ERROR_LIMIT;
    if (slot_count <= index->capacity)
        return RH_OK;
    uint64_t capacity = (uint64_t)index->capacity * 2;
    if (capacity < slot_count)
        capacity = slot_count;
    size_t size = sizeof(EntitySlot);
    if (!block_resize(&index->block, capacity * size, index->count * size, false))
        return RH_ERROR_NO_MEMORY;
    capacity = index->block.bytes / size;
    index->slots = (EntitySlot *)(void *)index->block.data;
    index->capacity = capacity < MAX_ENTITIES ? (uint32_t)capacity : MAX_ENTITIES;
    return RH_OK;
}
