// rh_api: relations. Removing one is with the other components, in api_components.c.
#include "api/api_calls.h"
#include "ecs/relation.h"
#include "schedule/worker_buffer.h"

static Component *check_relation(Call call, Component *component)
{
    if (LIKELY(!component || component->relation_rule))
        return component;
    call_refuse(call, RH_ERROR_MISUSE, "%s is not declared with RH_RELATION", component->key);
    return NULL;
}

bool api_relate(rh_world *world, rh_entity entity, rh_id id, rh_entity target)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    Component *component = check_relation(call, call_changeable(call, id));
    if (!component)
        return false;
    guard_shield(context->guard);
    RelationValue value = {.target = target};
    return call_finish_settled(
        call,
        relation_set(context->ecs, context->world, entity, component, value));
}

// Whether it would make a cycle is known only when the calls of all rows are made.
bool api_parallel_relate(rh_world *world, rh_entity entity, rh_id id, rh_entity target)
{
    Call call = THIS_CALL(world);
    Component *component = check_relation(call, call_changeable(call, id));
    return component && api_alive(world, entity) && api_alive(world, target) &&
           call_request_change(call,
                               WORKER_SET,
                               entity,
                               component,
                               &(RelationValue){.target = target});
}

// The target that the entity had, if an observer is being told that it has left.
static rh_entity former_target(const Context *context, rh_entity entity, const Component *component)
{
    const Notice *notice = context->schedule->leaving;
    if (!notice || notice->entity != entity || notice->world != context->world ||
        !table_column(notice->from, component->id))
        return 0;
    RelationValue value;
    memcpy(&value,
           notice->row + table_column(notice->packed_as, component->id)->row_offset,
           sizeof value);
    return value.target;
}

rh_entity api_target(rh_world *world, rh_entity entity, rh_id id)
{
    Call call = THIS_CALL(world);
    const Context *context = call.context;
    const Component *component = check_relation(call, call_readable(call, id));
    if (!component)
        return 0;
    bool is_alive = entity_alive(context->ecs, context->world, entity);
    rh_entity target = is_alive ? relation_target(context->ecs, component, entity) : 0;
    if (!target)
        target = former_target(context, entity, component);
    return target ? target : call_fail(call, is_alive ? RH_ERROR_ABSENT : RH_ERROR_NO_ENTITY);
}

uint32_t
api_sources(rh_world *world, rh_entity target, rh_id id, rh_entity *entities, uint32_t capacity)
{
    Call call = THIS_CALL(world);
    const Context *context = call.context;
    const Component *component = check_relation(call, call_readable(call, id));
    if (!component || !api_alive(world, target))
        return 0;
    // Counting sorts the list if it needs that, and the second call then only reads.
    guard_shield(context->guard);
    relation_sources(context->ecs, component, target, NULL, 0);
    guard_unshield(context->guard);
    return relation_sources(context->ecs, component, target, entities, capacity);
}
