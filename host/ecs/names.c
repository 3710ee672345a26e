// Ecs.names owns each string, and the world's map borrows it. An entity whose destruction is queued
// keeps its string, but its place in the world's map may go to another.
#include "ecs/names.h"

#include "ecs/entity.h"
#include "ecs/journal.h"

typedef struct Naming {
    World *world;
    rh_entity entity;
    char *name;
    MapEntry before; // The world's entry for the name, or zero.
} Naming;

static uint64_t key_of(rh_entity entity)
{
    return (uint64_t)entity_slot_number(entity) + 1;
}

rh_entity name_find(const Ecs *ecs, const World *world, const char *name)
{
    const MapEntry *entry = string_map_find(&world->names, name);
    return entry && entity_alive(ecs, world, entry->number) ? entry->number : 0;
}

const char *name_of(const Ecs *ecs, rh_entity entity)
{
    const EntitySlot *slot = entity_index_find(&ecs->index, entity);
    return slot && slot->table & SLOT_NAMED ? map_find(&ecs->names, key_of(entity))->pointer : NULL;
}

static void attach(Ecs *ecs, const Naming *naming)
{
    ecs->name_changes++;
    map_put(&ecs->names, key_of(naming->entity))->pointer = naming->name;
    ecs->index.slots[entity_slot_number(naming->entity)].table |= SLOT_NAMED;
}

static void detach(Ecs *ecs, const Naming *naming)
{
    MapEntry *entry = string_map_find(&naming->world->names, naming->name);
    if (entry && entry->number == naming->entity)
        map_remove(&naming->world->names, entry);
    ecs->name_changes++;
    map_remove(&ecs->names, map_find(&ecs->names, key_of(naming->entity)));
    ecs->index.slots[entity_slot_number(naming->entity)].table &= ~SLOT_NAMED;
}

static void restore_entry(const Naming *naming)
{
    if (naming->before.key)
        *string_map_put(&naming->world->names, naming->name) = naming->before;
}

static void free_name(Ecs *ecs, void *data)
{
    (void)ecs;
    free(((Naming *)data)->name);
}

static void undo_giving(Ecs *ecs, void *data)
{
    detach(ecs, data);
    restore_entry(data);
    free_name(ecs, data);
}

static void undo_dropping(Ecs *ecs, void *data)
{
    attach(ecs, data);
    restore_entry(data);
}

static bool remember(Ecs *ecs, const JournalKind *kind, Naming *naming)
{
    const MapEntry *entry = string_map_find(&naming->world->names, naming->name);
    Naming *saved = journal_add(ecs, kind, sizeof *saved);
    if (!saved)
        return false;
    *saved = *naming;
    saved->before = entry ? *entry : (MapEntry){0};
    return true;
}

bool name_give(Ecs *ecs, World *world, rh_entity entity, const char *name)
{
    static const JournalKind kind = {.undo = undo_giving};
    if (name_find(ecs, world, name))
        return ecs_fail_because(ecs,
                                RH_ERROR_TAKEN,
                                "the name '%s' is taken in world '%s'",
                                name,
                                world->name);
    Naming naming = {.world = world, .entity = entity, .name = strdup(name)};
    if (!naming.name || !map_reserve(&ecs->names, 1) || !map_reserve(&world->names, 1) ||
        (journal_is_open(ecs) && !remember(ecs, &kind, &naming))) {
        free(naming.name);
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    }
    attach(ecs, &naming);
    MapEntry *entry = string_map_put(&world->names, naming.name);
    entry->text = naming.name;
    entry->number = entity;
    return true;
}

bool name_drop(Ecs *ecs, World *world, rh_entity entity)
{
    static const JournalKind kind = {undo_dropping, free_name};
    Naming naming = {.world = world, .entity = entity};
    naming.name = map_find(&ecs->names, key_of(entity))->pointer;
    if (ecs->recording && !remember(ecs, &kind, &naming))
        return false;
    detach(ecs, &naming);
    if (!ecs->recording)
        free(naming.name);
    return true;
}

void names_free(Ecs *ecs)
{
    for (uint32_t i = 0; i < ecs->names.capacity; i++)
        free(ecs->names.entries[i].pointer);
    map_free(&ecs->names);
}
