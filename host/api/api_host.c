// rh_api: worlds, and what the host itself offers.
#include "api/api_calls.h"
#include "ecs/world.h"
#include "schedule/worker_buffer.h"
#include "types/value.h"

enum {
    MAX_REPLY = 16 * 1024 * 1024
};

// ---- Worlds ----

static rh_world *hand_out(Call call, World *world, rh_error otherwise)
{
    if (!world) {
        call_fail(call, otherwise);
        return NULL;
    }
    guard_shield(call.context->guard);
    Context *context = module_context(call.context->module, world);
    if (!context)
        call_refuse(call, RH_ERROR_NO_MEMORY, "out of memory");
    guard_unshield(call.context->guard);
    return context ? &context->head : NULL;
}

rh_world *api_world_named(rh_world *world, const char *name)
{
    Call call = THIS_CALL(world);
    if (!call_check_name(call, name))
        return NULL;
    guard_shield(call.context->guard);
    World *named = world_named(call.context->ecs, name);
    return call_finish_settled(call, named) ? hand_out(call, named, RH_OK) : NULL;
}

rh_world *api_world_find(rh_world *world, const char *name)
{
    Call call = THIS_CALL(world);
    if (!call_check_text(call, name, "name"))
        return NULL;
    return hand_out(call, world_find(call.context->ecs, name), RH_ERROR_NOT_FOUND);
}

rh_world *api_world_at(rh_world *world, uint32_t index)
{
    Call call = THIS_CALL(world);
    return hand_out(call, world_at(call.context->ecs, index), RH_ERROR_NOT_FOUND);
}

rh_world *api_world_of(rh_world *world, rh_entity entity)
{
    Call call = THIS_CALL(world);
    return hand_out(call, entity_table(call.context->ecs, entity)->world, RH_ERROR_NO_ENTITY);
}

const char *api_world_name(rh_world *world)
{
    return ((const Context *)world)->world->name;
}

typedef struct Permission {
    Call call;
    bool refused;
} Permission;

static bool may_destroy(Ecs *ecs, World *world, rh_entity entity, void *user)
{
    (void)world;
    Permission *permission = user;
    permission->refused = !call_may_dispose(permission->call, entity_table(ecs, entity), "destroy");
    return !permission->refused;
}

bool api_world_destroy(rh_world *world)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    if (context->world == context->ecs->main || context->world == context->ecs->holder)
        return call_refuse(call,
                           RH_ERROR_MISUSE,
                           "the world '%s' cannot be destroyed",
                           context->world->name);
    if (!context->world->open)
        return call_fail(call, RH_ERROR_NOT_FOUND);
    guard_shield(context->guard);
    Permission permission = {.call = call};
    bool destroyed = world_visit(context->ecs, context->world, may_destroy, &permission) &&
                     schedule_destroy_world(context->schedule, context->world);
    return call_finish(call, destroyed || permission.refused) && destroyed;
}

// ---- The host ----

uint64_t api_tick(rh_world *world)
{
    return ((const Context *)world)->schedule->state->tick;
}

const void *api_data(rh_world *world, const char *name)
{
    Call call = THIS_CALL(world);
    const Module *module = call.context->module;
    if (!call_check_text(call, name, "name"))
        return NULL;
    for (uint32_t i = 0; i < module->plugin->data_count; i++)
        if (strcmp(module->plugin->data[i].name, name) == 0)
            return module->data[i];
    call_refuse(call, RH_ERROR_NOT_FOUND, "'%s' is not declared with RH_DATA", name);
    return NULL;
}

rh_verdict api_verdict(rh_world *world, rh_id id)
{
    Call call = THIS_CALL(world);
    return call_readable(call, id) ? call.context->module->verdicts[id] : 0;
}

bool api_reply(rh_world *world, const char *text)
{
    Call call = THIS_CALL(world);
    Schedule *schedule = call.context->schedule;
    Text *reply = schedule->reply;
    uint32_t depth = guard_depth(schedule->guard);
    const Callback *running = (const Callback *)schedule->guard->frames[depth].code;
    bool in_service = depth && running->decl && running->decl->kind == RH_CALLBACK_SERVICE;
    if (!reply && !in_service)
        return call_refuse(call,
                           RH_ERROR_MISUSE,
                           "there is no console command or service call to reply to");
    if (!call_check_text(call, text, "text"))
        return false;
    if (in_service) {
        string_carry(text,
                     (uint32_t)strnlen(text, 2 * sizeof schedule->reason.text),
                     schedule->reason.text,
                     sizeof schedule->reason.text);
        schedule->reason_depth = depth;
    }
    if (!reply)
        return true;
    if (reply->length + strlen(text) >= MAX_REPLY)
        return call_refuse(call, RH_ERROR_LIMIT, "a reply has at most %d MiB", MAX_REPLY >> 20);
    guard_shield(call.context->guard);
    if (reply->length)
        text_add(reply, "\n");
    text_add(reply, text);
    return call_finish(call, !reply->failed || ecs_fail(call.context->ecs, RH_ERROR_NO_MEMORY));
}

void api_log(rh_world *world, rh_log_level level, const char *text)
{
    enum {
        LONGEST_LINE = 64 * 1024
    };
    Call call = THIS_CALL(world);
    Context *context = call.context;
    if (!call_check_text(call, text, "text"))
        return;
    level = level >= RH_LOG_INFO && level <= RH_LOG_ERROR ? level : RH_LOG_INFO;
    size_t length = strnlen(text, LONGEST_LINE);
    guard_shield(context->guard);
    if (context->worker_buffer) {
        char *copy = worker_buffer_copy(context->worker_buffer, text, length + 1, 1);
        if (copy) {
            copy[length] = '\0';
            worker_buffer_add(context->worker_buffer,
                              (WorkerCall){.kind = WORKER_LOG, .count = level, .data = copy});
        }
    } else {
        log_write(context->schedule->log,
                  level,
                  "%s: %.*s",
                  context->module->plugin->name,
                  (int)length,
                  text);
    }
    guard_unshield(context->guard);
}

rh_error api_last_error(rh_world *world)
{
    return ((const Context *)world)->failure->code;
}

const char *api_last_error_text(rh_world *world)
{
    const Failure *failure = ((const Context *)world)->failure;
    return failure->text[0] ? failure->text : error_meaning(failure->code);
}
