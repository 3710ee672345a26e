// A value that one entity has holds that entity in its entry. The entities that share one are a
// group. A removal from a group leaves a gap, and an addition goes to its end, so that a batch
// costs one pass over each group that it touches, however many changes it has.
#include "index/value_map.h"

#include "ecs/entity_index.h"

#include <sys/param.h>

typedef struct EntityGroup {
    ARRAY(rh_entity) entities; // A gap keeps its slot, and has generation zero.
    uint32_t sorted;           // So many at the start are in order.
    uint32_t live;
    uint32_t next_free;
    bool is_unsorted; // It is in ValueMap.unsorted.
} EntityGroup;

static MapEntry *find_entry(const ValueMap *map, IndexKey key)
{
    if (map->has_strings)
        return string_map_find(&map->entries, key.string);
    return key.number ? map_find(&map->entries, key.number) : (MapEntry *)&map->zero;
}

// NULL if the entry has one entity, or none.
static EntityGroup *group_of(const ValueMap *map, const MapEntry *entry)
{
    bool is_group = entry->number && !entity_generation(entry->number);
    return is_group ? &map->groups.items[entry->number - 1] : NULL;
}

uint32_t value_map_find(const ValueMap *map, IndexKey key, rh_entity *found, uint32_t capacity)
{
    const MapEntry *entry = find_entry(map, key);
    if (!entry || !entry->number)
        return 0;
    const EntityGroup *group = group_of(map, entry);
    if (capacity && group)
        memcpy(found, group->entities.items, MIN(capacity, group->live) * sizeof *found);
    else if (capacity)
        *found = entry->number;
    return group ? group->live : 1;
}

static bool mark_unsorted(ValueMap *map, EntityGroup *group)
{
    if (!group->is_unsorted && !array_push(&map->unsorted, (uint32_t)(group - map->groups.items)))
        return false;
    group->is_unsorted = true;
    return true;
}

static MapEntry *put_entry(ValueMap *map, IndexKey *key)
{
    if (!map->has_strings)
        return key->number ? map_put(&map->entries, key->number) : &map->zero;
    MapEntry *entry = string_map_put(&map->entries, key->string);
    if (entry && !entry->number && !(entry->text = strdup(key->string)))
        return NULL;
    if (entry)
        key->string = entry->text;
    return entry;
}

static EntityGroup *start_group(ValueMap *map, MapEntry *entry)
{
    if (!map->free_group) {
        if (!array_push(&map->groups, (EntityGroup){0}))
            return NULL;
        map->free_group = map->groups.count;
    }
    EntityGroup *group = &map->groups.items[map->free_group - 1];
    if (!array_push(&group->entities, entry->number))
        return NULL;
    group->sorted = group->live = 1;
    entry->number = map->free_group;
    map->free_group = group->next_free;
    return group;
}

bool value_map_add(ValueMap *map, IndexKey *key, rh_entity entity)
{
    MapEntry *entry = put_entry(map, key);
    if (!entry)
        return false;
    if (!entry->number) {
        entry->number = entity;
        return true;
    }
    bool is_alone = entity_generation(entry->number) != 0;
    EntityGroup *group = is_alone ? start_group(map, entry) : group_of(map, entry);
    if (!group || !array_push(&group->entities, entity))
        return false;
    group->live++;
    return mark_unsorted(map, group);
}

static int compare_slots(const void *a, const void *b)
{
    uint32_t first = entity_slot_number(*(const rh_entity *)a);
    uint32_t second = entity_slot_number(*(const rh_entity *)b);
    return (first > second) - (first < second);
}

bool value_map_remove(ValueMap *map, IndexKey key, rh_entity entity)
{
    MapEntry *entry = find_entry(map, key);
    EntityGroup *group = group_of(map, entry);
    if (group && --group->live) {
        rh_entity *item =
            bsearch(&entity, group->entities.items, group->sorted, sizeof entity, compare_slots);
        *item = entity_slot_number(entity);
        return mark_unsorted(map, group);
    }
    if (group) {
        array_free(&group->entities);
        group->sorted = 0;
        group->next_free = map->free_group;
        map->free_group = (uint32_t)entry->number;
    }
    entry->number = 0;
    free((char *)entry->text);
    if (entry != &map->zero)
        map_remove(&map->entries, entry);
    return true;
}

static bool are_in_order(const rh_entity *entities, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        if (compare_slots(&entities[i - 1], &entities[i]) > 0)
            return false;
    }
    return true;
}

// Closes the gaps, and merges the additions in from the back.
static bool sort_group(EntityGroup *group)
{
    rh_entity *items = group->entities.items;
    uint32_t added_count = group->entities.count - group->sorted;
    rh_entity few[32];
    rh_entity *added = added_count <= LENGTH(few) ? few : malloc(added_count * sizeof *added);
    if (!added)
        return false;
    for (uint32_t i = 0; i < added_count; i++)
        added[i] = items[group->sorted + i];
    if (!are_in_order(added, added_count))
        qsort(added, added_count, sizeof *added, compare_slots);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < group->sorted; i++) {
        items[kept] = items[i];
        kept += entity_generation(items[i]) != 0;
    }
    group->entities.count = group->sorted = kept + added_count;
    for (uint32_t at = group->sorted; added_count;) {
        bool takes_kept = kept && compare_slots(&items[kept - 1], &added[added_count - 1]) > 0;
        items[--at] = takes_kept ? items[--kept] : added[--added_count];
    }
    if (added != few)
        free(added);
    group->is_unsorted = false;
    return true;
}

bool value_map_sort(ValueMap *map)
{
    while (map->unsorted.count) {
        if (!sort_group(&map->groups.items[map->unsorted.items[--map->unsorted.count]]))
            return false;
    }
    return true;
}

void value_map_free(ValueMap *map)
{
    for (uint32_t i = 0; map->has_strings && i < map->entries.capacity; i++) {
        if (map->entries.entries[i].key)
            free((char *)map->entries.entries[i].text);
    }
    for (uint32_t i = 0; i < map->groups.count; i++)
        array_free(&map->groups.items[i].entities);
    map_free(&map->entries);
    array_free(&map->groups);
    array_free(&map->unsorted);
    *map = (ValueMap){.has_strings = map->has_strings};
}
