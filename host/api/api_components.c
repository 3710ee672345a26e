// rh_api: one entity's components, by id, and references to them.
#include "api/api_calls.h"
#include "ecs/access.h"
#include "ecs/changes.h"

// ---- Reading ----

bool api_has(rh_world *world, rh_entity entity, rh_id id)
{
    Call call = THIS_CALL(world);
    const Context *context = call.context;
    if (UNLIKELY(id >= context->binding_count || !context->bindings[id].component_id))
        return call_readable(call, id) != NULL;
    Located at;
    if (!locate(context->ecs, context->world, entity, &at))
        return call_fail(call, RH_ERROR_NO_ENTITY);
    return table_column(at.table, context->bindings[id].component_id) ||
           call_fail(call, RH_ERROR_ABSENT);
}

// Gives the plugin a pointer. Observers are not told here, since they might make it stale.
static void *lend(Call call, rh_entity entity, Component *component, bool to_write)
{
    if (!component)
        return NULL;
    Context *context = call.context;
    Ecs *ecs = context->ecs;
    guard_shield(context->guard);
    Place place;
    bool found = place_find(ecs, context->world, entity, component, &place) &&
                 (!to_write || place_prepare_write(ecs, &place, component));
    if (!found)
        call_fail_in_world(call);
    else if (place.table)
        column_lend(ecs, place.table, place.column);
    guard_unshield(context->guard);
    return found ? place.value : NULL;
}

static NOINLINE const void *get_generally(Call call, rh_entity entity, rh_id id)
{
    return lend(call, entity, call_readable(call, id), false);
}

static NOINLINE const void *get_by_searching(Call call, rh_entity entity, rh_id id)
{
    uint32_t row = 0;
    const Column *column = find_stored(call.context, entity, id, &row);
    return column && !call.context->ecs->checked ? column_at(column, row)
                                                 : get_generally(call, entity, id);
}

const void *api_get(rh_world *world, rh_entity entity, rh_id id)
{
    const Context *context = (const Context *)world;
    const Component *component = unchecked_component(context, id);
    uint32_t row = 0;
    const Column *column = LIKELY(component) ? fast_find_column(&context->ecs->index,
                                                                &component->directory,
                                                                context->world,
                                                                entity,
                                                                &row)
                                             : NULL;
    return LIKELY(column) ? column_at(column, row) : get_by_searching(THIS_CALL(world), entity, id);
}

uint32_t api_get_many(rh_world *world,
                      const rh_entity *entities,
                      uint32_t count,
                      rh_id id,
                      const void **values)
{
    return call_get_many(THIS_CALL(world), entities, count, id, values, get_by_searching);
}

const void *api_defaults(rh_world *world, rh_id id)
{
    const Binding *binding = call_binding(THIS_CALL(world), id, 0);
    return binding ? binding->layout->defaults : NULL;
}

// ---- Writing ----

// The value, if it is stored and can be written without being journalled or watched.
ALWAYS_INLINE void *find_plainly_writable(const Context *context, rh_entity entity, rh_id id)
{
    uint32_t row = 0;
    Column *column = find_stored(context, entity, id, &row);
    return column && LIKELY(context->bindings[id].writable)
               ? fast_get_mut(context->ecs, column, row)
               : NULL;
}

void *api_get_mut(rh_world *world, rh_entity entity, rh_id id)
{
    Call call = THIS_CALL(world);
    void *value = find_plainly_writable(call.context, entity, id);
    return value ? value : lend(call, entity, call_writable(call, id), true);
}

typedef struct Target {
    Located at;
    Component *component;
    const TableLink *link;
} Target;

ALWAYS_INLINE bool find_target(Call call, rh_entity entity, rh_id id, Target *target)
{
    const Context *context = call.context;
    if (UNLIKELY(id >= context->binding_count || !context->bindings[id].writable)) {
        call_writable(call, id);
        return false;
    }
    if (UNLIKELY(!locate(context->ecs, context->world, entity, &target->at)))
        return call_fail(call, RH_ERROR_NO_ENTITY);
    target->component = context->bindings[id].component;
    target->link = table_link(target->at.table, context->bindings[id].component_id);
    return true;
}

ALWAYS_INLINE bool add_to_target(Call call, const Target *target, const void *value)
{
    guard_shield(call.context->guard);
    return call_finish(
        call,
        change_add(call.context->ecs, target->at, target->link, target->component, value));
}

static NOINLINE bool add_generally(Call call, rh_entity entity, rh_id id)
{
    Target target;
    return find_target(call, entity, id, &target) &&
           (target.link->column || add_to_target(call, &target, NULL));
}

static NOINLINE void *add_and_lend(Call call, rh_entity entity, rh_id id)
{
    Target target;
    if (!find_target(call, entity, id, &target) ||
        (!target.link->column && !add_to_target(call, &target, NULL)))
        return NULL;
    return lend(call, entity, target.component, true);
}

void *api_ensure(rh_world *world, rh_entity entity, rh_id id)
{
    void *value = find_plainly_writable((const Context *)world, entity, id);
    return value ? value : add_and_lend(THIS_CALL(world), entity, id);
}

static NOINLINE bool
replace_generally(Call call, rh_entity entity, Component *component, const void *value)
{
    guard_shield(call.context->guard);
    return call_finish_settled(
        call,
        entity_set(call.context->ecs, call.context->world, entity, component, value));
}

static NOINLINE bool set_generally(Call call, rh_entity entity, rh_id id, const void *value)
{
    Target target;
    if (!find_target(call, entity, id, &target))
        return false;
    uint32_t size = target.component->size;
    if (UNLIKELY(!value && size))
        return call_refuse(call,
                           RH_ERROR_MISUSE,
                           "the value for %s is NULL",
                           target.component->key);
    probe_read(value, size);
    if (!target.link->column)
        return add_to_target(call, &target, value);
    return fast_set(call.context->ecs, target.at.slot, target.link->column, value) ||
           replace_generally(call, entity, target.component, value);
}

static NOINLINE bool remove_generally(Call call, rh_entity entity, rh_id id)
{
    const Context *context = call.context;
    if (id < context->binding_count && context->bindings[id].changeable &&
        !context->bindings[id].writable) {
        guard_shield(context->guard);
        return call_finish(
            call,
            entity_remove(context->ecs, context->world, entity, context->bindings[id].component));
    }
    Target target;
    if (!find_target(call, entity, id, &target))
        return false;
    if (!target.link->column)
        return call_fail(call, RH_ERROR_ABSENT);
    guard_shield(call.context->guard);
    return call_finish(call,
                       change_remove(call.context->ecs, target.at, target.link, target.component));
}

// The usual add or remove: of a live entity with nothing queued, whose table knows its neighbour,
// while pointers are not checked.
ALWAYS_INLINE bool
find_toggle(const Context *context, rh_entity entity, rh_id id, Operation operation, Stored *at)
{
    Ecs *ecs = context->ecs;
    return fast_find_slot(ecs, entity, at) && LIKELY(id < context->unchecked_ids) &&
           fast_find_link(ecs, context->world, context->bindings[id].component_id, at) &&
           fast_can_toggle(at, operation) && LIKELY(context->bindings[id].writable);
}

// These two are false, with nothing done, if anything must be allocated, journalled or told.

ALWAYS_INLINE bool queue_like_the_last(const Context *context,
                                       rh_entity entity,
                                       rh_id id,
                                       Operation operation,
                                       const void *value)
{
    Ecs *ecs = context->ecs;
    Guard *guard = context->guard;
    EntitySlot *slot =
        ecs_is_deferring(ecs) ? fast_repeats_toggle(ecs, context, entity, id, operation) : NULL;
    if (!slot || !fast_prepare_toggle(ecs, slot, entity, operation, value) ||
        !guard_shield_briefly(guard))
        return false;
    fast_queue_toggle(ecs, slot);
    guard_unshield_briefly(guard);
    return true;
}

ALWAYS_INLINE bool add_or_remove(const Context *context,
                                 rh_entity entity,
                                 rh_id id,
                                 Operation operation,
                                 const void *value)
{
    Ecs *ecs = context->ecs;
    Stored at;
    if (!find_toggle(context, entity, id, operation, &at))
        return false;
    // With nothing deferred or recorded, no callback is running, so there is nothing to shield.
    if (!ecs_is_deferring(ecs))
        return fast_apply_toggle(ecs, &at, operation, context->bindings[id].component, value);
    if (!guard_shield_briefly(context->guard))
        return false;
    fast_remember_toggle(ecs, context, id, &at, operation);
    guard_unshield_briefly(context->guard);
    return queue_like_the_last(context, entity, id, operation, value);
}

static NOINLINE bool add_anew(Call call, rh_entity entity, rh_id id)
{
    return add_or_remove(call.context, entity, id, OPERATION_ADD, NULL) ||
           add_generally(call, entity, id);
}

static NOINLINE bool set_anew(Call call, rh_entity entity, rh_id id, const void *value)
{
    return (value && add_or_remove(call.context, entity, id, OPERATION_ADD, value)) ||
           set_generally(call, entity, id, value);
}

static NOINLINE bool remove_anew(Call call, rh_entity entity, rh_id id)
{
    return add_or_remove(call.context, entity, id, OPERATION_REMOVE, NULL) ||
           remove_generally(call, entity, id);
}

bool api_add(rh_world *world, rh_entity entity, rh_id id)
{
    if (queue_like_the_last((const Context *)world, entity, id, OPERATION_ADD, NULL))
        return true;
    return add_anew(THIS_CALL(world), entity, id);
}

bool api_set(rh_world *world, rh_entity entity, rh_id id, const void *value)
{
    if (value && queue_like_the_last((const Context *)world, entity, id, OPERATION_ADD, value))
        return true;
    return set_anew(THIS_CALL(world), entity, id, value);
}

bool api_remove(rh_world *world, rh_entity entity, rh_id id)
{
    if (queue_like_the_last((const Context *)world, entity, id, OPERATION_REMOVE, NULL))
        return true;
    return remove_anew(THIS_CALL(world), entity, id);
}

// ---- References ----

bool api_ref_to(rh_world *world, rh_entity entity, rh_id id, rh_ref *ref)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    *ref = (rh_ref){0};
    const Component *component = call_readable(call, id);
    if (!component)
        return false;
    guard_shield(context->guard);
    bool made =
        ref_make(context->ecs, context->world, entity, component, ref) || call_fail_in_world(call);
    guard_unshield(context->guard);
    return made;
}

const void *api_deref(rh_world *world, const rh_ref *ref, rh_id id)
{
    Call call = THIS_CALL(world);
    Component *component = call_readable(call, id);
    return call_check_ref(call, ref, component) ? lend(call, ref->entity, component, false) : NULL;
}

void *api_deref_mut(rh_world *world, const rh_ref *ref, rh_id id)
{
    Call call = THIS_CALL(world);
    Component *component = call_writable(call, id);
    return call_check_ref(call, ref, component) ? lend(call, ref->entity, component, true) : NULL;
}
