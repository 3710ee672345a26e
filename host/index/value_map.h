// Maps each value of a field to the entities that have it, in the order of their slots.
//
// It changes in batches: first the removals, then the additions, and then value_map_sort. Once an
// addition or a removal has failed, for want of memory, the map can only be freed.
#ifndef INDEX_VALUE_MAP_H
#define INDEX_VALUE_MAP_H

#include "base/array.h"
#include "base/map.h"

#include <rehull/abi.h>

// A map holds either numbers or strings.
typedef union IndexKey {
    uint64_t number;
    const char *string;
} IndexKey;

// Start with {.has_strings = ...}.
typedef struct ValueMap {
    bool has_strings;
    Map entries;   // The number of each is an entity, or else the place in `groups` plus one.
    MapEntry zero; // For the one number that a Map cannot hold.
    ARRAY(struct EntityGroup) groups;
    uint32_t free_group; // The place of one, plus one.
    ARRAY(uint32_t) unsorted;
} ValueMap;

// A string is copied, and *key becomes the copy. That lasts while any entity has the value.
bool value_map_add(ValueMap *map, IndexKey *key, rh_entity entity);
bool value_map_remove(ValueMap *map, IndexKey key, rh_entity entity);
bool value_map_sort(ValueMap *map);

// Writes the first `capacity`, and gives how many there are.
uint32_t value_map_find(const ValueMap *map, IndexKey key, rh_entity *found, uint32_t capacity);

// Leaves it empty.
void value_map_free(ValueMap *map);

#endif
