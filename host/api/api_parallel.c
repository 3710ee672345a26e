// rh_api in a parallel system. Nothing is queued while one runs, so reads go straight to the
// tables, and changes are checked against those and written down in the thread's buffer.
#include "api/api_calls.h"
#include "base/limits.h"
#include "schedule/worker_buffer.h"

#include <stdalign.h>

static const Table *find_table(Call call, rh_entity entity)
{
    const Table *table = entity_table(call.context->ecs, entity);
    return table->world == call.context->world || call_fail(call, RH_ERROR_NO_ENTITY) ? table
                                                                                      : NULL;
}

// ---- Reading ----

ALWAYS_INLINE Component *readable_in_any_row(Call call, rh_id id)
{
    Component *component = unchecked_component(call.context, id);
    if (UNLIKELY(!component))
        component = call_readable(call, id);
    if (LIKELY(!component || !(call.context->worker_buffer->system->access[id] & ACCESS_WRITE)))
        return component;
    call_refuse(call,
                RH_ERROR_MISUSE,
                "a parallel system that writes %s can reach it only through its batch's column, "
                "since other rows are being written",
                component->key);
    return NULL;
}

static const void *get(Call call, rh_entity entity, rh_id id)
{
    uint32_t row = 0;
    const Column *column = find_stored(call.context, entity, id, &row);
    if (!column && find_table(call, entity))
        call_fail(call, RH_ERROR_ABSENT);
    return column ? column_at(column, row) : NULL;
}

const void *api_parallel_get(rh_world *world, rh_entity entity, rh_id id)
{
    Call call = THIS_CALL(world);
    return readable_in_any_row(call, id) ? get(call, entity, id) : NULL;
}

uint32_t api_parallel_get_many(rh_world *world,
                               const rh_entity *entities,
                               uint32_t count,
                               rh_id id,
                               const void **values)
{
    Call call = THIS_CALL(world);
    if (readable_in_any_row(call, id))
        return call_get_many(call, entities, count, id, values, get);
    for (uint32_t i = 0; i < count; i++)
        values[i] = NULL;
    return 0;
}

const void *api_parallel_deref(rh_world *world, const rh_ref *ref, rh_id id)
{
    Call call = THIS_CALL(world);
    return call_check_ref(call, ref, readable_in_any_row(call, id)) ? get(call, ref->entity, id)
                                                                    : NULL;
}

// ---- Changing ----

bool call_request_change(Call call,
                         WorkerCallKind kind,
                         rh_entity entity,
                         Component *component,
                         const void *value)
{
    WorkerBuffer *buffer = call.context->worker_buffer;
    if (value)
        probe_read(value, component->size);
    guard_shield(call.context->guard);
    WorkerCall request = {.kind = kind, .entity = entity, .component = component};
    request.data = value ? worker_buffer_copy(buffer, value, component->size, 1) : NULL;
    bool requested = (!value || request.data) && worker_buffer_add(buffer, request);
    guard_unshield(call.context->guard);
    return requested;
}

static bool
change_component(Call call, WorkerCallKind kind, rh_entity entity, rh_id id, const void *value)
{
    Component *component =
        kind == WORKER_REMOVE ? call_changeable(call, id) : call_writable(call, id);
    if (!component || !find_table(call, entity))
        return false;
    if (kind == WORKER_SET && !value && component->size)
        return call_refuse(call, RH_ERROR_MISUSE, "the value for %s is NULL", component->key);
    return call_request_change(call, kind, entity, component, value);
}

bool api_parallel_add(rh_world *world, rh_entity entity, rh_id id)
{
    return change_component(THIS_CALL(world), WORKER_ADD, entity, id, NULL);
}

bool api_parallel_set(rh_world *world, rh_entity entity, rh_id id, const void *value)
{
    return change_component(THIS_CALL(world), WORKER_SET, entity, id, value);
}

// The removal is asked for even if the component is absent now, since an earlier row may add it.
bool api_parallel_remove(rh_world *world, rh_entity entity, rh_id id)
{
    return change_component(THIS_CALL(world), WORKER_REMOVE, entity, id, NULL) &&
           api_has(world, entity, id);
}

static bool destroy(Call call, rh_entity entity)
{
    const Table *table = find_table(call, entity);
    return table && call_may_dispose(call, table, "destroy") &&
           call_request_change(call, WORKER_DESTROY, entity, NULL, NULL);
}

bool api_parallel_destroy(rh_world *world, rh_entity entity)
{
    return destroy(THIS_CALL(world), entity);
}

uint32_t api_parallel_destroy_many(rh_world *world, const rh_entity *entities, uint32_t count)
{
    Call call = THIS_CALL(world);
    uint32_t destroyed = 0;
    for (uint32_t i = 0; i < count; i++)
        destroyed += destroy(call, entities[i]);
    return destroyed;
}

static bool
request_spawn(WorkerBuffer *buffer, Initial *initials, uint32_t initial_count, uint32_t count)
{
    for (Initial *initial = initials; initial < initials + initial_count; initial++) {
        if (!initial->values)
            continue;
        initial->values = worker_buffer_copy(buffer,
                                             initial->values,
                                             (size_t)count * initial->component->size,
                                             1);
        if (!initial->values)
            return false;
    }
    WorkerCall request = {.kind = WORKER_SPAWN, .count = count, .initial_count = initial_count};
    request.data =
        worker_buffer_copy(buffer, initials, initial_count * sizeof *initials, alignof(Initial));
    return request.data && worker_buffer_add(buffer, request);
}

static bool
spawn(Call call, uint32_t count, bool wants_handles, const rh_value *values, uint32_t value_count)
{
    if (wants_handles)
        return call_refuse(
            call,
            RH_ERROR_MISUSE,
            "a parallel system cannot be given a new handle; spawn with values, which is queued");
    if (!call_check_value_count(call, value_count))
        return false;
    Initial initials[value_count + 1];
    if (!call_initials(call, values, value_count, count, initials))
        return false;
    guard_shield(call.context->guard);
    bool requested = request_spawn(call.context->worker_buffer, initials, value_count, count);
    guard_unshield(call.context->guard);
    return requested;
}

rh_entity api_parallel_spawn(rh_world *world, const rh_value *values, uint32_t value_count)
{
    spawn(THIS_CALL(world), 1, value_count == 0, values, value_count);
    return 0;
}

bool api_parallel_spawn_many(rh_world *world,
                             uint32_t count,
                             rh_entity *entities,
                             const rh_value *values,
                             uint32_t value_count)
{
    return spawn(THIS_CALL(world), count, entities != NULL, values, value_count);
}
