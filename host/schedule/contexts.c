#include "schedule/contexts.h"

#include "ecs/fast_paths.h"
#include "schedule/schedule.h"

#include <sys/mman.h>

enum {
    CHUNK_BYTES = 512 * 1024,
    CHUNK_CONTEXTS = CHUNK_BYTES / sizeof(Context),
};

static Context *take_from_chunk(ContextStore *store)
{
    uint32_t count = store->chunks.count;
    if (!count || store->chunks.items[count - 1].count == CHUNK_CONTEXTS) {
        if (!array_reserve(&store->chunks, 1))
            return NULL;
        // Only a shared mapping can be mapped a second time.
        void *items =
            mmap(NULL, CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (items == MAP_FAILED)
            return NULL;
        store->chunks.items[store->chunks.count++] = (ContextChunk){.items = items};
    }
    ContextChunk *chunk = &store->chunks.items[store->chunks.count - 1];
    return &chunk->items[chunk->count++];
}

void context_bind(Context *context)
{
    const Module *module = context->module;
    ecs_forget_toggles(context->ecs);
    context->bindings = module->bindings;
    context->binding_count = module->binding_count;
    context->unchecked_ids = context->ecs->checked ? 0 : context->binding_count;
    context->last_spawn[0].table = context->last_spawn[1].table = context->world->root;
}

Context *context_create(Module *module, World *world)
{
    Schedule *schedule = module->schedule;
    bool is_permanent = world->index <= schedule->ecs->freed_world->index;
    bool has_room = world->index < module->contexts.count ||
                    array_reserve(&module->contexts, world->index + 1 - module->contexts.count);
    LastSpawn *last_spawn = has_room ? malloc(2 * sizeof *last_spawn) : NULL;
    Context *context = !last_spawn    ? NULL
                       : is_permanent ? arena_new(&module->arena, Context, 1)
                                      : take_from_chunk(&module->context_store);
    if (!context) {
        free(last_spawn);
        schedule->out_of_memory = true;
        return NULL;
    }
    *context = (Context){
        .head = {module->api->whole},
        .ecs = schedule->ecs,
        .world = world,
        .last_spawn = last_spawn,
        .guard = schedule->guard,
        .failure = &module->failure,
        .module = module,
        .schedule = schedule,
    };
    context_bind(context);
    while (module->contexts.count <= world->index)
        module->contexts.items[module->contexts.count++] = NULL;
    module->contexts.items[world->index] = context;
    return context;
}

// If this fails, the chunk merely keeps its memory.
static void share_stale_chunk(ContextStore *store, uint32_t at)
{
    Context *items = store->chunks.items[at].items;
    if (!store->all_stale) {
        store->all_stale = items;
    } else if (array_reserve(&store->aliases, 1) &&
               mremap(store->all_stale, 0, CHUNK_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, items) !=
                   MAP_FAILED) {
        store->aliases.items[store->aliases.count++] = items;
        array_remove(&store->chunks, at);
    }
}

static void make_stale(Module *module, Context *context)
{
    const Context *model = module->contexts.items[context->ecs->freed_world->index];
    free(context->last_spawn);
    context->last_spawn = model->last_spawn;
    context->world = model->world;

    ContextStore *store = &module->context_store;
    uint32_t at = store->chunks.count - 1;
    while ((uintptr_t)context - (uintptr_t)store->chunks.items[at].items >= CHUNK_BYTES)
        at--;
    if (++store->chunks.items[at].stale == CHUNK_CONTEXTS)
        share_stale_chunk(store, at);
}

void context_end(Module *module, const World *world)
{
    if (world->index >= module->contexts.count || !module->contexts.items[world->index])
        return;
    make_stale(module, module->contexts.items[world->index]);
    module->contexts.items[world->index] = NULL;
}

static void enter_state(Context *context)
{
    Ecs *ecs = context->schedule->ecs;
    if (context->world->index <= ecs->freed_world->index)
        context->world = ecs->worlds.items[context->world->index];
    context->ecs = ecs;
}

bool contexts_move(Module *module)
{
    const Ecs *ecs = module->schedule->ecs;
    contexts_visit(module, enter_state);
    uint32_t permanent = ecs->freed_world->index + 1;
    uint32_t count = module->contexts.count;
    Context **moved = calloc(ecs->worlds.count, sizeof(Context *));
    for (uint32_t i = permanent; i < count; i++) {
        Context *context = module->contexts.items[i];
        World *world = context && moved ? world_find(ecs, context->world->name) : NULL;
        if (world) {
            context->world = world;
            moved[world->index] = context;
        } else if (context) {
            make_stale(module, context);
        }
    }
    module->contexts.count = permanent;
    if (moved) {
        memcpy(moved, module->contexts.items, permanent * sizeof(Context *));
        free(module->contexts.items);
        module->contexts.items = moved;
        module->contexts.count = module->contexts.capacity = ecs->worlds.count;
    }
    contexts_visit(module, context_bind);
    return moved != NULL;
}

void contexts_visit(Module *module, void (*visit)(Context *context))
{
    uint32_t last_permanent = module->schedule->ecs->freed_world->index;
    for (uint32_t i = 0; i < module->contexts.count && i <= last_permanent; i++)
        if (module->contexts.items[i])
            visit(module->contexts.items[i]);
    const ContextStore *store = &module->context_store;
    for (uint32_t i = 0; i < store->chunks.count; i++)
        for (uint32_t k = 0; k < store->chunks.items[i].count; k++)
            visit(&store->chunks.items[i].items[k]);
}

void contexts_close(Module *module)
{
    for (uint32_t i = 0; i < module->contexts.count; i++)
        if (module->contexts.items[i])
            free(module->contexts.items[i]->last_spawn);
    array_free(&module->contexts);
}

void contexts_free(ContextStore *store)
{
    for (uint32_t i = 0; i < store->chunks.count; i++)
        munmap(store->chunks.items[i].items, CHUNK_BYTES);
    for (uint32_t i = 0; i < store->aliases.count; i++)
        munmap(store->aliases.items[i], CHUNK_BYTES);
    array_free(&store->chunks);
    array_free(&store->aliases);
}
