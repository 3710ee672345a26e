// rh_api: prefabs.
#include "api/api_calls.h"
#include "ecs/journal.h"
#include "persist/prefab_instance.h"

rh_entity api_instantiate(rh_world *world, const char *key)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    if (!call_check_text(call, key, "a prefab's name"))
        return 0;
    guard_shield(context->guard);
    Diag diag;
    InstanceOptions options = {.author = context->module->plugin->name};
    const Prefab *prefab = prefabs_find(context->schedule->wiring.prefabs, key, &diag);
    rh_entity entity =
        prefab ? prefab_instantiate(context->ecs, context->world, prefab, options, &diag) : 0;
    if (!entity)
        call_refuse(call, diag.code, "%s", diag.message);
    call_finish_settled(call, true);
    return entity;
}

bool api_fill(rh_world *world, rh_entity entity, const char *key)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    if (!call_check_text(call, key, "a prefab's name") || !api_alive(world, entity))
        return false;
    guard_shield(context->guard);
    Diag diag;
    ExistingInstance instance = {
        .world = context->world,
        .entity = entity,
        .prefab = prefabs_find(context->schedule->wiring.prefabs, key, &diag),
        .author = context->module->plugin->name,
        .keeps_values = true,
    };
    EcsMark mark = ecs_begin(context->ecs);
    bool filled = instance.prefab && prefab_set_components(context->ecs, instance, &diag) &&
                  prefab_add_children(context->ecs, instance, &diag);
    if (filled) {
        ecs_commit(context->ecs);
    } else {
        ecs_undo(context->ecs, mark);
        call_refuse(call, diag.code, "%s", diag.message);
    }
    call_finish_settled(call, true);
    return filled;
}
