#include "ecs/world.h"

#include "ecs/entity.h"
#include "ecs/journal.h"
#include "ecs/queue.h"
#include "ecs/tables.h"

World *world_find(const Ecs *ecs, const char *name)
{
    World *world = string_map_get(&ecs->worlds_by_name, name);
    return world && world->open ? world : NULL;
}

static void link_in_order(Ecs *ecs, World *world)
{
    World *before = ecs->holder ? ecs->holder : ecs->main;
    if (!before)
        return;
    // A save lists its worlds in order, so each belongs after the last.
    World *last = ecs->worlds.items[world->index - 1];
    if (last != ecs->main && last != ecs->holder && strcmp(last->name, world->name) < 0)
        before = last;
    while (before->next && strcmp(before->next->name, world->name) < 0)
        before = before->next;
    world->next = before->next;
    before->next = world;
}

static World *make_world(Ecs *ecs, const char *name)
{
    if (ecs->worlds.count >= MAX_WORLDS) {
        ecs_fail_at_limit(ecs, LIMIT_OF_WORLDS);
        return NULL;
    }
    size_t size = strlen(name) + 1;
    World *world = NULL;
    if (array_reserve(&ecs->worlds, 1) && map_reserve(&ecs->worlds_by_name, 1))
        world = malloc(sizeof *world + size);
    if (!world) {
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    *world = (World){.index = ecs->worlds.count, .name = memcpy(world + 1, name, size)};
    world->root = table_find(ecs, world, NULL, 0);
    if (!world->root) {
        array_free(&world->tables);
        free(world);
        return NULL;
    }
    ecs->worlds.items[ecs->worlds.count++] = world;
    string_map_set(&ecs->worlds_by_name, world->name, world);
    link_in_order(ecs, world);
    return world;
}

typedef struct WorldState {
    World *world;
    bool open;
    bool announced;
} WorldState;

static void undo_state(Ecs *ecs, void *data)
{
    const WorldState *state = data;
    state->world->open = state->open;
    state->world->announced = state->announced;
    ecs->has_new_world |= state->open && !state->announced;
}

static bool set_open(Ecs *ecs, World *world, bool open)
{
    static const JournalKind kind = {.undo = undo_state};
    if (journal_is_open(ecs)) {
        WorldState *state = journal_add(ecs, &kind, sizeof *state);
        if (!state)
            return false;
        *state = (WorldState){world, world->open, world->announced};
    }
    world->open = open;
    world->announced = false;
    ecs->has_new_world |= open;
    return true;
}

World *world_named(Ecs *ecs, const char *name)
{
    World *world = string_map_get(&ecs->worlds_by_name, name);
    if (!world)
        world = make_world(ecs, name);
    return world && (world->open || set_open(ecs, world, true)) ? world : NULL;
}

static bool destroy_if_alive(Ecs *ecs, World *world, rh_entity entity)
{
    return !entity_alive(ecs, world, entity) || entity_destroy(ecs, world, entity);
}

bool world_destroy(Ecs *ecs, World *world)
{
    for (uint32_t i = 0, count = ecs->queue.commands.count; i < count; i++) {
        uint32_t at = ecs->queue.commands.items[i].slot_number;
        if (!destroy_if_alive(ecs, world, entity_make(at, ecs->index.slots[at].generation)))
            return false;
    }
    // The order decides which slots are reused first, so history must not affect it.
    array_sort(&world->tables, table_compare);
    for (uint32_t i = 0; i < world->tables.count; i++) {
        const Table *table = world->tables.items[i];
        for (uint32_t row = table->count; row-- > 0;)
            if (!destroy_if_alive(ecs, world, table_entities(table)[row]))
                return false;
    }
    return set_open(ecs, world, false);
}

void worlds_free(Ecs *ecs)
{
    for (uint32_t i = 0; i < ecs->worlds.count; i++) {
        array_free(&ecs->worlds.items[i]->tables);
        map_free(&ecs->worlds.items[i]->names);
        free(ecs->worlds.items[i]);
    }
    array_free(&ecs->worlds);
    map_free(&ecs->worlds_by_name);
}
