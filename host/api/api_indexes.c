// rh_api: finding entities by a field's value, and by distance. A search changes nothing, so it
// needs no shield, and a bad array for its results is the plugin's own fault.
#include "api/api_calls.h"
#include "schedule/indexes.h"

#include <fenv.h>
#include <sys/param.h>

static const IndexBinding *find_binding(Call call, rh_id id)
{
    static const IndexBinding none;
    const Context *context = call.context;
    bool is_bound = id < context->binding_count && context->bindings[id].component;
    if (UNLIKELY(!is_bound) && !call_readable(call, id))
        return NULL;
    return context->module->indexes ? &context->module->indexes[id] : &none;
}

static const char *key_of(Call call, rh_id id)
{
    return call.context->bindings[id].component->key;
}

static NOINLINE const WorldIndex *
make_ready(Call call, Indexes *indexes, WiredIndex *wired, rh_id id)
{
    const Context *context = call.context;
    // The host did not expect this search, so the fields may have been written with no copy made.
    bool is_from_system =
        indexes->run && (context->worker_buffer || guard_depth(context->guard) == 1);
    if (is_from_system && indexes->system->access[id] & ACCESS_WRITE &&
        wired->watched_run != indexes->run) {
        call_refuse(call,
                    RH_ERROR_MISUSE,
                    "a system that writes %s cannot search it from another callback's "
                    "function; move the search to a function of its own",
                    key_of(call, id));
        return NULL;
    }
    guard_shield(context->guard);
    const WorldIndex *ready = index_make_ready(indexes, wired, context);
    if (!ready)
        call_fail(call, RH_ERROR_NO_MEMORY);
    guard_unshield(context->guard);
    return ready;
}

ALWAYS_INLINE const WorldIndex *get_ready(Call call, WiredIndex *wired, rh_id id)
{
    Indexes *indexes = call.context->schedule->wiring.indexes;
    const WorldIndex *ready = index_if_ready(indexes, wired, call.context->world);
    return LIKELY(ready) ? ready : make_ready(call, indexes, wired, id);
}

uint32_t api_lookup(rh_world *world,
                    rh_id id,
                    uint32_t offset,
                    const void *value,
                    rh_entity *entities,
                    uint32_t capacity)
{
    Call call = THIS_CALL(world);
    const IndexBinding *binding = find_binding(call, id);
    if (!binding)
        return 0;
    WiredIndex *wired = binding->first;
    while (wired &&
           (wired->index.decl->is_spatial || wired->index.decl->fields[0].offset != offset))
        wired = wired->next;
    if (!wired)
        return call_refuse(call,
                           RH_ERROR_MISUSE,
                           "that field of %s has no index; declare one with RH_INDEX",
                           key_of(call, id));
    const IndexedField *field = wired->index.decl->fields;
    IndexKey key;
    if (!field->is_string)
        key = field_number_key(field, value);
    else if (!(key.string = *(const char *const *)value))
        return call_refuse(call, RH_ERROR_MISUSE, "the string to look up is NULL");
    const WorldIndex *ready = get_ready(call, wired, id);
    return ready ? value_map_find(&ready->values, key, entities, capacity) : 0;
}

// Also fills in the sphere's centre.
ALWAYS_INLINE const Grid *find_grid(Call call, rh_id id, const void *centre, Sphere *sphere)
{
    const IndexBinding *binding = find_binding(call, id);
    if (!binding)
        return NULL;
    if (UNLIKELY(!binding->spatial || !centre)) {
        call_refuse(call,
                    RH_ERROR_MISUSE,
                    centre ? "%s has no coordinates; name them with RH_SPATIAL"
                           : "the centre for a search of %s is NULL",
                    key_of(call, id));
        return NULL;
    }
    field_index_place(binding->spatial->index.decl, centre, sphere->centre);
    const WorldIndex *ready = get_ready(call, binding->spatial, id);
    return ready ? &ready->grid : NULL;
}

uint32_t api_within(rh_world *world,
                    rh_id id,
                    const void *centre,
                    double radius,
                    rh_entity *entities,
                    uint32_t capacity)
{
    Sphere sphere = {.radius = radius};
    const Grid *grid = find_grid(THIS_CALL(world), id, centre, &sphere);
    return grid ? grid_within(grid, &sphere, entities, capacity) : 0;
}

static uint32_t find_nearest(const Grid *grid,
                             const Sphere *sphere,
                             Neighbour *room,
                             rh_entity *entities,
                             uint32_t capacity)
{
    uint32_t count = grid_nearest(grid, sphere, room, capacity);
    for (uint32_t i = 0; i < count; i++)
        entities[i] = room[i].entity;
    return count;
}

uint32_t api_nearest(rh_world *world,
                     rh_id id,
                     const void *centre,
                     double radius,
                     rh_entity *entities,
                     uint32_t capacity)
{
    Call call = THIS_CALL(world);
    Sphere sphere = {.radius = radius};
    const Grid *grid = find_grid(call, id, centre, &sphere);
    if (!grid)
        return 0;
    Neighbour few[256];
    if (capacity > LENGTH(few))
        capacity = MIN(capacity, grid->points.count);
    if (capacity <= LENGTH(few))
        return find_nearest(grid, &sphere, few, entities, capacity);
    // A fault would leak the room for so many, so nothing below may have one.
    probe_write(entities, capacity * sizeof *entities);
    fenv_t mode;
    guard_shield(call.context->guard);
    feholdexcept(&mode);
    Neighbour *many = malloc(capacity * sizeof *many);
    uint32_t count = many ? find_nearest(grid, &sphere, many, entities, capacity)
                          : call_fail(call, RH_ERROR_NO_MEMORY);
    free(many);
    fesetenv(&mode);
    guard_unshield(call.context->guard);
    return count;
}
