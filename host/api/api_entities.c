// rh_api: making, naming and ending entities.
#include "api/api_calls.h"
#include "ecs/changes.h"
#include "ecs/names.h"
#include "ecs/relation.h"

#include <sys/param.h>

static void remember_spawn(Context *context, Table *table, const rh_value *values)
{
    // One with relations is remembered apart, so that others need not test for them.
    LastSpawn *last = &context->last_spawn[table->relations != 0];
    if (table->column_count > LENGTH(last->columns))
        return;
    last->table = table;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Binding *binding = &context->bindings[values[i].id];
        last->columns[i] = (struct SpawnedColumn){values[i].id,
                                                  table_column(table, binding->component_id),
                                                  binding->layout->defaults};
    }
}

static bool spawn_generally(Call call,
                            const rh_value *values,
                            uint32_t value_count,
                            uint32_t count,
                            rh_entity *entities)
{
    Context *context = call.context;
    if (!call_check_value_count(call, value_count))
        return false;
    Initial initials[value_count + 1];
    if (!call_initials(call, values, value_count, count, initials))
        return false;
    if (entities && count <= MAX_ENTITIES)
        probe_write(entities, count * sizeof *entities);
    guard_shield(context->guard);
    bool spawned =
        entity_spawn_many(context->ecs, context->world, initials, value_count, count, entities);
    if (spawned && count && entities)
        remember_spawn(context, entity_table(context->ecs, entities[0]), values);
    return call_finish(call, spawned);
}

static NOINLINE rh_entity spawn_one_generally(Call call,
                                              const rh_value *values,
                                              uint32_t value_count)
{
    Ecs *ecs = call.context->ecs;
    const LastSpawn *linked = &call.context->last_spawn[1];
    rh_entity entity = 0;
    bool is_like_the_last = linked->table->relations && ecs_is_deferring(ecs) &&
                            fast_can_spawn(ecs, linked->table, value_count);
    if (is_like_the_last && queue_can_spawn_in_place(ecs, linked->table, 1) &&
        write_spawn_values(linked, values, value_count, NULL)) {
        guard_shield(call.context->guard);
        entity = relations_spawn_in_place(ecs, linked->table);
        guard_unshield(call.context->guard);
        if (LIKELY(entity))
            return entity;
    }
    void *packed = is_like_the_last ? fast_prepare_spawn(ecs, linked, values, value_count) : NULL;
    if (packed) {
        guard_shield(call.context->guard);
        entity = relations_queue_spawn(ecs, linked->table, packed);
        call_finish(call, entity);
        return entity;
    }
    return spawn_generally(call, values, value_count, 1, &entity) ? entity : 0;
}

static NOINLINE rh_entity spawn_packed(Call call, const rh_value *values, uint32_t value_count)
{
    Context *context = call.context;
    Ecs *ecs = context->ecs;
    const LastSpawn *last = context->last_spawn;
    const Table *table = last->table;
    void *packed = fast_prepare_spawn(ecs, last, values, value_count);
    if (UNLIKELY(!packed))
        return spawn_one_generally(call, values, value_count);
    guard_shield(context->guard);
    rh_entity entity = queue_spawn(ecs, table, packed, RH_CAUSE_SPAWNED);
    guard_unshield(context->guard);
    return entity;
}

static NOINLINE rh_entity spawn_in_place(Call call, const rh_value *values, uint32_t value_count)
{
    Context *context = call.context;
    const LastSpawn *last = context->last_spawn;
    if (UNLIKELY(!write_spawn_values(last, values, value_count, NULL) ||
                 !guard_shield_briefly(context->guard)))
        return spawn_one_generally(call, values, value_count);
    Ecs *ecs = context->ecs;
    Table *table = last->table;
    rh_entity entity = issue_for_spare_row(ecs, table);
    queue_spawn_in_place(ecs, table, 1);
    guard_unshield_briefly(context->guard);
    return entity;
}

// With nothing deferred or recorded, no callback is running, so there is nothing to shield.
static NOINLINE rh_entity spawn_now(Call call, const rh_value *values, uint32_t value_count)
{
    const Context *context = call.context;
    rh_entity entity = fast_apply_spawn(context->ecs, context->last_spawn, values, value_count);
    return LIKELY(entity) ? entity : spawn_one_generally(call, values, value_count);
}

rh_entity api_spawn(rh_world *world, const rh_value *values, uint32_t value_count)
{
    Call call = THIS_CALL(world);
    const Ecs *ecs = call.context->ecs;
    const Table *table = call.context->last_spawn->table;
    if (!fast_can_spawn(ecs, table, value_count))
        return spawn_one_generally(call, values, value_count);
    if (!ecs_is_deferring(ecs))
        return spawn_now(call, values, value_count);
    if (queue_can_spawn_in_place(ecs, table, 1))
        return spawn_in_place(call, values, value_count);
    return spawn_packed(call, values, value_count);
}

bool api_spawn_many(rh_world *world,
                    uint32_t count,
                    rh_entity *entities,
                    const rh_value *values,
                    uint32_t value_count)
{
    return spawn_generally(THIS_CALL(world), values, value_count, count, entities);
}

rh_entity api_named(rh_world *world, const char *name)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    rh_entity entity = name ? name_find(context->ecs, context->world, name) : 0;
    if (entity || !call_check_name(call, name))
        return entity;
    guard_shield(context->guard);
    entity = entity_named(context->ecs, context->world, name);
    call_finish(call, entity);
    return entity;
}

rh_entity api_find(rh_world *world, const char *name)
{
    Call call = THIS_CALL(world);
    if (!call_check_text(call, name, "name"))
        return 0;
    rh_entity entity = name_find(call.context->ecs, call.context->world, name);
    return entity ? entity : call_fail(call, RH_ERROR_NOT_FOUND);
}

bool api_alive(rh_world *world, rh_entity entity)
{
    Call call = THIS_CALL(world);
    Located at;
    return locate(call.context->ecs, call.context->world, entity, &at) ||
           call_fail(call, RH_ERROR_NO_ENTITY);
}

const char *api_name_of(rh_world *world, rh_entity entity)
{
    if (!api_alive(world, entity))
        return NULL;
    Call call = THIS_CALL(world);
    const char *name = name_of(call.context->ecs, entity);
    if (!name)
        call_fail(call, RH_ERROR_ABSENT);
    return name;
}

ALWAYS_INLINE bool locate_to_dispose(Call call, rh_entity entity, const char *verb, Located *at)
{
    if (UNLIKELY(!locate(call.context->ecs, call.context->world, entity, at)))
        return call_fail(call, RH_ERROR_NO_ENTITY);
    return LIKELY(!at->table->guarded) || call_may_dispose(call, at->table, verb);
}

ALWAYS_INLINE bool destroy(Call call, rh_entity entity)
{
    Located at;
    if (!locate_to_dispose(call, entity, "destroy", &at))
        return false;
    guard_shield(call.context->guard);
    return call_finish(
        call,
        change_destroy(call.context->ecs, at, RH_CAUSE_DESTROYED, call_author(call)));
}

static NOINLINE bool destroy_generally(Call call, rh_entity entity)
{
    return destroy(call, entity);
}

bool api_destroy(rh_world *world, rh_entity entity)
{
    const Context *context = (const Context *)world;
    return fast_apply_destroy(context->ecs, context->world, entity) ||
           destroy_generally(THIS_CALL(world), entity);
}

uint32_t api_destroy_many(rh_world *world, const rh_entity *entities, uint32_t count)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    uint32_t destroyed = 0;
    for (uint32_t done = 0; done < count;) {
        rh_entity block[64];
        uint32_t size = MIN(count - done, LENGTH(block));
        for (uint32_t i = 0; i < size; i++)
            entity_prefetch(context->ecs, block[i] = entities[done++]);
        guard_shield(context->guard);
        uint32_t queued = fast_queue_destroys(context->ecs, context->world, block, size);
        guard_unshield(context->guard);
        destroyed += queued;
        for (uint32_t i = queued; i < size; i++)
            destroyed += destroy(call, block[i]);
    }
    return destroyed;
}

rh_entity api_copy(rh_world *world, rh_entity entity)
{
    Call call = THIS_CALL(world);
    Located at;
    if (!locate_to_dispose(call, entity, "copy", &at))
        return 0;
    guard_shield(call.context->guard);
    rh_entity copy = tree_copy(call.context->ecs, entity, call_author(call));
    call_finish(call, copy);
    return copy;
}

rh_entity api_move(rh_world *world, rh_entity entity, rh_world *destination)
{
    Call call = THIS_CALL(world);
    const Context *there = (const Context *)destination;
    if (!there || there->module != call.context->module)
        return call_refuse(call,
                           RH_ERROR_MISUSE,
                           "the destination is not a world that this build was given");
    Located at;
    if (!locate_to_dispose(call, entity, "move", &at))
        return 0;
    guard_shield(call.context->guard);
    rh_entity moved = tree_move(call.context->ecs, entity, there->world, call_author(call));
    call_finish(call, moved);
    return moved;
}
