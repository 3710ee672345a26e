// rh_api: what a plugin keeps from one build to the next, outside the worlds.
#include "api/api_calls.h"
#include "schedule/plugin_record.h"

bool api_keep(rh_world *world, const char *name, void *pointer)
{
    Call call = THIS_CALL(world);
    Module *module = call.context->module;
    if (!call_check_name(call, name))
        return false;
    guard_shield(call.context->guard);
    bool kept = plugin_record_keep(module->record, name, pointer);
    module->has_kept_pointer |= pointer != NULL;
    guard_unshield(call.context->guard);
    return kept || call_refuse(call, RH_ERROR_NO_MEMORY, "out of memory");
}

void *api_kept(rh_world *world, const char *name)
{
    Call call = THIS_CALL(world);
    Module *module = call.context->module;
    if (!call_check_text(call, name, "name"))
        return NULL;
    void *pointer = string_map_get(&module->record->pointers, name);
    if (!pointer)
        call_fail(call, RH_ERROR_NOT_FOUND);
    module->has_kept_pointer |= pointer != NULL;
    return pointer;
}

rh_unload_reason api_why_unloading(rh_world *world)
{
    return ((const Context *)world)->module->unload_reason;
}
