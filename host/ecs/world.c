#include "ecs/world.h"

#include "ecs/entity.h"
#include "ecs/ids.h"
#include "ecs/journal.h"
#include "ecs/queue.h"
#include "ecs/tables.h"

enum {
    BUILT_IN_WORLDS = 2
};

World *world_find(const Ecs *ecs, const char *name)
{
    World *world = string_map_get(&ecs->worlds_by_name, name);
    return world && world->open ? world : NULL;
}

// ---- The order of the open worlds ----

// The place of the first open world whose name is not before this one, built-in worlds aside.
static uint32_t place_of(const Ecs *ecs, const char *name)
{
    uint32_t high = ecs->open_worlds.count;
    uint32_t low = high < BUILT_IN_WORLDS ? high : BUILT_IN_WORLDS;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (strcmp(ecs->open_worlds.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

World *world_at(const Ecs *ecs, uint32_t place)
{
    return place < ecs->open_worlds.count ? ecs->open_worlds.items[place] : NULL;
}

World *world_after(const Ecs *ecs, const World *world)
{
    return world->open ? world->next : world_at(ecs, place_of(ecs, world->name));
}

// There must be room in the list.
static void open_world(Ecs *ecs, World *world)
{
    uint32_t place = place_of(ecs, world->name);
    World **worlds = ecs->open_worlds.items;
    world->next = world_at(ecs, place);
    memmove(&worlds[place + 1],
            &worlds[place],
            (ecs->open_worlds.count++ - place) * sizeof(World *));
    worlds[place] = world;
    if (place)
        worlds[place - 1]->next = world;
    world->open = true;
}

static void close_world(Ecs *ecs, World *world)
{
    uint32_t place = place_of(ecs, world->name);
    ecs->open_worlds.items[place - 1]->next = world->next;
    array_remove(&ecs->open_worlds, place);
    world->open = false;
    world->closed_at = ++ecs->closings;
    ecs->garbage += world->tables.count;
}

// ---- Making ----

static void free_world(World *world)
{
    array_free(&world->tables);
    array_free(&world->commands);
    map_free(&world->names);
    free(world);
}

// It is closed, and cannot be found by its name.
static World *create_world(Ecs *ecs, const char *name)
{
    size_t size = strlen(name) + 1;
    World *world = NULL;
    if (ids_reserve(&ecs->worlds, NULL, &ecs->free_world_index))
        world = malloc(sizeof *world + size);
    if (!world) {
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    *world = (World){.index = ecs->free_world_index,
                     .made_at = ecs->worlds_made++,
                     .name = memcpy(world + 1, name, size)};
    world->root = table_find(ecs, world, NULL, 0);
    if (!world->root) {
        free_world(world);
        return NULL;
    }
    ids_put(&ecs->worlds, &ecs->free_world_index, world);
    return world;
}

typedef struct WorldState {
    World *world;
    bool announced;
} WorldState;

static void undo_toggle(Ecs *ecs, void *data)
{
    const WorldState *state = data;
    (state->world->open ? close_world : open_world)(ecs, state->world);
    state->world->announced = state->announced;
    ecs->has_new_world |= state->world->open && !state->announced;
}

// Opens a closed world, or closes an open one.
static bool toggle(Ecs *ecs, World *world)
{
    static const JournalKind kind = {.undo = undo_toggle};
    if (journal_is_open(ecs)) {
        WorldState *state = journal_add(ecs, &kind, sizeof *state);
        if (!state)
            return false;
        *state = (WorldState){world, world->announced};
    }
    (world->open ? close_world : open_world)(ecs, world);
    world->announced = false;
    ecs->has_new_world |= world->open;
    return true;
}

static bool reserve_world(Ecs *ecs)
{
    if (ecs->open_worlds.count >= MAX_WORLDS)
        return ecs_fail_at_limit(ecs, LIMIT_OF_WORLDS);
    return (array_reserve(&ecs->open_worlds, 1) && map_reserve(&ecs->worlds_by_name, 1)) ||
           ecs_fail(ecs, RH_ERROR_NO_MEMORY);
}

World *world_named(Ecs *ecs, const char *name)
{
    World *world = string_map_get(&ecs->worlds_by_name, name);
    if (world && world->open)
        return world;
    if (!reserve_world(ecs) || (!world && !(world = create_world(ecs, name))))
        return NULL;
    string_map_set(&ecs->worlds_by_name, world->name, world);
    return toggle(ecs, world) ? world : NULL;
}

bool worlds_init(Ecs *ecs)
{
    ecs->main = world_named(ecs, RH_MAIN_WORLD);
    ecs->holder = ecs->main ? world_named(ecs, RH_HOLDER_WORLD) : NULL;
    ecs->freed_world = ecs->holder ? create_world(ecs, "") : NULL;
    if (!ecs->freed_world)
        return false;
    ecs->main->announced = true;
    ecs->holder->announced = true;
    ecs->has_new_world = false;
    return true;
}

// ---- Destroying ----

// Forgets the commands from number `first`, and those from before the last flush.
static void forget_commands(const Queue *queue, World *world, uint32_t first)
{
    if (world->commands_epoch != queue->epoch)
        world->commands.count = 0;
    world->commands_epoch = queue->epoch;
    while (world->commands.count && world->commands.items[world->commands.count - 1] >= first)
        world->commands.count--;
}

// Lists the new commands under their worlds. Each is looked at once, however many worlds are
// destroyed before the flush, and queueing one costs nothing more.
static bool list_commands(Ecs *ecs)
{
    Queue *queue = &ecs->queue;
    for (; queue->listed < queue->commands.count; queue->listed++) {
        World *world = ecs->tables.items[queue->commands.items[queue->listed].table]->world;
        if (!world)
            continue;
        forget_commands(queue, world, queue->listed);
        if (!array_push(&world->commands, queue->listed))
            return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    }
    return true;
}

bool world_visit(Ecs *ecs, World *world, WorldVisitor *visit, void *user)
{
    if (!list_commands(ecs))
        return false;
    forget_commands(&ecs->queue, world, ecs->queue.commands.count);
    for (uint32_t i = 0; i < world->commands.count; i++) {
        const Command command = ecs->queue.commands.items[world->commands.items[i]];
        for (uint32_t k = 0; k < command_entity_count(&command); k++) {
            rh_entity entity =
                entity_index_handle(&ecs->index, command_slot_number(ecs, &command, k));
            if (entity_alive(ecs, world, entity) && !visit(ecs, world, entity, user))
                return false;
        }
    }
    // The order decides which slots are reused first, so history must not affect it.
    array_sort(&world->tables, table_compare);
    for (uint32_t i = 0; i < world->tables.count; i++) {
        const Table *table = world->tables.items[i];
        for (uint32_t row = table->count; row-- > 0;) {
            // A visit that destroys a tree takes several rows away.
            rh_entity entity = row < table->count ? table_entities(table)[row] : 0;
            if (entity_alive(ecs, world, entity) && !visit(ecs, world, entity, user))
                return false;
        }
    }
    return true;
}

static bool destroy_entity(Ecs *ecs, World *world, rh_entity entity, void *user)
{
    (void)user;
    return entity_destroy(ecs, world, entity);
}

bool world_destroy(Ecs *ecs, World *world)
{
    return !world->open || (world_visit(ecs, world, destroy_entity, NULL) && toggle(ecs, world));
}

void world_remove(Ecs *ecs, World *world)
{
    map_remove(&ecs->worlds_by_name, string_map_find(&ecs->worlds_by_name, world->name));
    ecs->worlds.items[world->index] = NULL;
    free_world(world);
}

void worlds_free(Ecs *ecs)
{
    for (uint32_t i = 0; i < ecs->worlds.count; i++)
        if (ecs->worlds.items[i])
            free_world(ecs->worlds.items[i]);
    array_free(&ecs->worlds);
    array_free(&ecs->open_worlds);
    map_free(&ecs->worlds_by_name);
}
