#include "api/api_calls.h"

#include "base/limits.h"
#include "ecs/access.h"
#include "plan/keys.h"
#include "schedule/report.h"
#include "schedule/worker_buffer.h"

#include <stdarg.h>
#include <stdio.h>

static void report_from_worker(WorkerBuffer *buffer, uintptr_t site)
{
    Failure failure = buffer->failure;
    if (!map_find(&buffer->reported_sites, site) && map_put(&buffer->reported_sites, site)) {
        const char *text = worker_buffer_copy(buffer, failure.text, strlen(failure.text) + 1, 1);
        if (text)
            worker_buffer_add(buffer,
                              (WorkerCall){.kind = WORKER_MISUSE, .site = site, .data = text});
    }
    buffer->failure = failure;
}

bool call_refuse(Call call, rh_error code, const char *format, ...)
{
    Context *context = call.context;
    char text[sizeof context->failure->text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    context->failure->code = code;
    memcpy(context->failure->text, text, sizeof text);

    bool was_shielded = context->guard->shielded;
    if (!was_shielded)
        guard_shield(context->guard);
    if (context->worker_buffer)
        report_from_worker(context->worker_buffer, call.site);
    else
        report_misuse(context->module, call.site, text);
    if (!was_shielded)
        guard_unshield(context->guard);
    return false;
}

bool call_fail_in_world(Call call)
{
    rh_error error = call.context->ecs->error;
    if (error == RH_ERROR_NO_MEMORY) {
        call.context->schedule->out_of_memory = true;
        return call_refuse(call, error, "out of memory");
    }
    // A name that is taken is an answer, and no mistake.
    if (ecs_error_has_reason(call.context->ecs) && error != RH_ERROR_TAKEN)
        return call_refuse(call, error, "%s", ecs_error_text(call.context->ecs));
    if (error == RH_ERROR_MISUSE)
        return call_refuse(call, error, "a component is given twice");
    if (error == RH_ERROR_NOT_FOUND)
        return call_refuse(call, error, "the world has been destroyed");
    return call_fail(call, error);
}

bool call_finish_settled(Call call, bool succeeded)
{
    if (succeeded && !schedule_is_busy(call.context->schedule))
        schedule_settle(call.context->schedule);
    return call_finish(call, succeeded);
}

const Binding *call_binding(Call call, rh_id id, rh_role role)
{
    const Context *context = call.context;
    if (id && id < context->binding_count &&
        (!role || context->module->plugin->keys[id - 1].role == role))
        return &context->bindings[id];
    call_refuse(call,
                RH_ERROR_MISUSE,
                "id %u is no %s that this build declares",
                id,
                role ? role_name(role) : "type");
    return NULL;
}

Component *call_readable(Call call, rh_id id)
{
    const Binding *binding = call_binding(call, id, RH_ROLE_COMPONENT);
    if (binding && !binding->component)
        call_fail(call, RH_ERROR_NO_OWNER);
    return binding ? binding->component : NULL;
}

Component *call_changeable(Call call, rh_id id)
{
    Component *component = call_readable(call, id);
    if (!component || call.context->bindings[id].changeable)
        return component;
    call_refuse(call,
                RH_ERROR_DENIED,
                "only its owner may add, write or remove %s",
                component->key);
    return NULL;
}

Component *call_writable(Call call, rh_id id)
{
    Component *component = call_changeable(call, id);
    if (!component || !component->relation_rule)
        return component;
    call_refuse(call, RH_ERROR_MISUSE, "%s is a relation: set it with rh_relate", component->key);
    return NULL;
}

bool call_may_dispose(Call call, const Table *table, const char *verb)
{
    const Component *guard = table_find_guard(table, call_author(call));
    return !guard || call_refuse(call,
                                 RH_ERROR_DENIED,
                                 "only the owner of %s may %s an entity that has it",
                                 guard->key,
                                 verb);
}

bool call_check_text(Call call, const char *text, const char *what)
{
    if (!text)
        return call_refuse(call, RH_ERROR_MISUSE, "the %s is NULL", what);
    probe_read(text + strlen(text), 1);
    return true;
}

bool call_check_name(Call call, const char *name)
{
    Diag diag;
    return call_check_text(call, name, "name") &&
           (name_check(name, &diag) || call_refuse(call, diag.code, "%s", diag.message));
}

bool call_check_ref(Call call, const rh_ref *ref, const Component *component)
{
    if (!component)
        return false;
    if (ref->stamp && ref->component != component->id)
        return call_refuse(call, RH_ERROR_MISUSE, "the reference is not to %s", component->key);
    return ref_is_fresh(call.context->ecs, ref) || call_fail(call, RH_ERROR_STALE);
}

bool call_check_value_count(Call call, uint32_t value_count)
{
    return value_count <= MAX_SPAWN_VALUES || call_refuse(call,
                                                          RH_ERROR_LIMIT,
                                                          "a spawn takes at most %d components",
                                                          MAX_SPAWN_VALUES);
}

bool call_initials(Call call,
                   const rh_value *values,
                   uint32_t value_count,
                   uint32_t count,
                   Initial *initials)
{
    for (uint32_t i = 0; i < value_count; i++) {
        initials[i] = (Initial){call_changeable(call, values[i].id), values[i].data};
        if (!initials[i].component)
            return false;
        if (values[i].data)
            probe_read(values[i].data, (size_t)count * initials[i].component->size);
    }
    return true;
}

void probe_write(void *bytes, size_t size)
{
    enum {
        SMALLEST_PAGE = 4096
    };
    volatile char *start = bytes;
    for (size_t at = 0; at < size; at += SMALLEST_PAGE)
        start[at] = 0;
    if (size)
        start[size - 1] = 0;
}
