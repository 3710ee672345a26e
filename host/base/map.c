// Linear probing at a load of at most one half. A removal shifts later entries back, so there are
// no tombstones.
#include "base/map.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static uint32_t home_of(const Map *map, uint64_t key)
{
    uint64_t mixed = (key ^ key >> 32) * 0x9e3779b97f4a7c15u;
    return (uint32_t)(mixed >> 32) & (map->capacity - 1);
}

// The entry, or the free place where it would go.
static MapEntry *probe(const Map *map, uint64_t key, const char *text)
{
    for (uint32_t at = home_of(map, key);; at = (at + 1) & (map->capacity - 1)) {
        MapEntry *entry = &map->entries[at];
        if (!entry->key || (entry->key == key && (!text || strcmp(entry->text, text) == 0)))
            return entry;
    }
}

static MapEntry *find(const Map *map, uint64_t key, const char *text)
{
    if (!map->count)
        return NULL;
    MapEntry *entry = probe(map, key, text);
    return entry->key ? entry : NULL;
}

static MapEntry *put(Map *map, uint64_t key, const char *text)
{
    MapEntry *entry = find(map, key, text);
    if (entry)
        return entry;
    if (!map_reserve(map, 1))
        return NULL;
    entry = probe(map, key, text);
    *entry = (MapEntry){.key = key, .text = text};
    map->count++;
    return entry;
}

static bool resize(Map *map, size_t needed)
{
    if (needed > (size_t)1 << 31)
        return false;
    Map grown = {.count = map->count, .capacity = 8};
    while (grown.capacity < needed)
        grown.capacity *= 2;
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (uint32_t i = 0; i < map->capacity; i++) {
        const MapEntry *entry = &map->entries[i];
        if (entry->key)
            *probe(&grown, entry->key, entry->text) = *entry;
    }
    free(map->entries);
    *map = grown;
    return true;
}

bool map_reserve(Map *map, size_t extra)
{
    size_t needed = (map->count + extra) * 2;
    return needed <= map->capacity || resize(map, needed);
}

void map_shrink(Map *map)
{
    if (map->count < map->capacity / 16)
        resize(map, (size_t)map->count * 4);
}

MapEntry *map_find(const Map *map, uint64_t key)
{
    return find(map, key, NULL);
}

MapEntry *map_put(Map *map, uint64_t key)
{
    return put(map, key, NULL);
}

void map_remove(Map *map, MapEntry *entry)
{
    uint32_t mask = map->capacity - 1;
    uint32_t gap = (uint32_t)(entry - map->entries);
    for (uint32_t at = (gap + 1) & mask; map->entries[at].key; at = (at + 1) & mask) {
        uint32_t home = home_of(map, map->entries[at].key);
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap] = (MapEntry){0};
    map->count--;
}

void map_clear(Map *map)
{
    // One large use must not make every later clearing slow.
    if (map->capacity > 256 && map->count < map->capacity / 64 && map->count)
        map_free(map);
    else if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

void map_free(Map *map)
{
    free(map->entries);
    *map = (Map){0};
}

static uint64_t key_of(const char *text)
{
    return XXH3_64bits(text, strlen(text)) | 1;
}

MapEntry *string_map_find(const StringMap *map, const char *text)
{
    return find(map, key_of(text), text);
}

MapEntry *string_map_put(StringMap *map, const char *text)
{
    return put(map, key_of(text), text);
}

void *string_map_get(const StringMap *map, const char *text)
{
    const MapEntry *entry = string_map_find(map, text);
    return entry ? entry->pointer : NULL;
}

bool string_map_set(StringMap *map, const char *text, void *pointer)
{
    MapEntry *entry = string_map_put(map, text);
    if (entry) {
        entry->text = text;
        entry->pointer = pointer;
    }
    return entry != NULL;
}
