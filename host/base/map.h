// Hash maps. A zeroed map is empty, and a failed put leaves it as it was. A put of a key that is
// present, or after a removal or a reserve, cannot fail. To visit a map, walk entries[0..capacity)
// and skip those whose key is zero.
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct MapEntry {
    uint64_t key; // Never zero. In a StringMap, the hash of `text`.
    union {
        uint64_t number;
        void *pointer;
    };
    const char *text;
} MapEntry;

typedef struct Map {
    MapEntry *entries;
    uint32_t count;
    uint32_t capacity;
} Map;

// Keyed by strings, which the map borrows: each must last as long as its entry.
typedef Map StringMap;

// An entry is good until the map next changes.
MapEntry *map_find(const Map *map, uint64_t key);
// Finds the entry, or adds one with a zero value. NULL if out of memory.
MapEntry *map_put(Map *map, uint64_t key);
void map_remove(Map *map, MapEntry *entry);
bool map_reserve(Map *map, size_t extra);
// Gives back the room of a map that uses little of it, as far as it can.
void map_shrink(Map *map);
void map_clear(Map *map);
void map_free(Map *map);

MapEntry *string_map_find(const StringMap *map, const char *text);
MapEntry *string_map_put(StringMap *map, const char *text);
// The entry's pointer, or NULL.
void *string_map_get(const StringMap *map, const char *text);
bool string_map_set(StringMap *map, const char *text, void *pointer);

#endif
