// rh_api: having callbacks run, now or later. Events, services, timers and tasks.
#include "api/api_calls.h"
#include "ecs/changes.h"
#include "schedule/dispatch.h"
#include "schedule/mailbox.h"
#include "schedule/worker_buffer.h"

// ---- Events and services ----

static COLD bool refuse_channel(Call call, rh_id id, rh_role role, const void *payload)
{
    if (!call_binding(call, id, role))
        return false;
    if (!payload)
        return call_refuse(call,
                           RH_ERROR_MISUSE,
                           "the value for %s is NULL",
                           call.context->module->plugin->keys[id - 1].key);
    return call_fail(call, RH_ERROR_NO_OWNER);
}

// A bad payload is the caller's fault, not that of the callee who would trip over it.
ALWAYS_INLINE const Channel *find_channel(Call call, rh_id id, rh_role role, const void *payload)
{
    const Context *context = call.context;
    const Channel *channel = id < context->binding_count ? context->bindings[id].channel : NULL;
    if (UNLIKELY(!channel || channel->role != role || !payload)) {
        refuse_channel(call, id, role, payload);
        return NULL;
    }
    probe_read(payload, channel->size);
    return channel;
}

static COLD bool refuse_nesting(Call call, const Channel *channel)
{
    return call_refuse(call,
                       RH_ERROR_LIMIT,
                       "runaway recursion: %s was stopped at %d nested callbacks",
                       channel->key->key,
                       MAX_NESTING);
}

ALWAYS_INLINE bool finish_dispatch(Call call, const Channel *channel, rh_error error)
{
    if (UNLIKELY(error == RH_ERROR_LIMIT))
        refuse_nesting(call, channel);
    else if (error)
        call_fail(call, error);
    guard_unshield(call.context->guard);
    return !error;
}

bool api_emit(rh_world *world, rh_entity target, rh_id id, void *payload)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    const Channel *channel = find_channel(call, id, RH_ROLE_EVENT, payload);
    Located at;
    if (!channel || (target && !locate(context->ecs, context->world, target, &at)))
        return channel && call_fail(call, RH_ERROR_NO_ENTITY);
    guard_shield(context->guard);
    return finish_dispatch(
        call,
        channel,
        dispatch_event(context->schedule, channel, context->world, target, payload));
}

// A reply from further out belongs to the service that is making this call.
static COLD void pass_on_reason(Context *context, bool was_cancelled)
{
    Schedule *schedule = context->schedule;
    if (schedule->reason_depth <= guard_depth(schedule->guard))
        return;
    schedule->reason_depth = 0;
    if (was_cancelled)
        memcpy(context->failure->text, schedule->reason.text, sizeof schedule->reason.text);
}

bool api_call(rh_world *world, rh_id id, void *arguments)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    const Channel *channel = find_channel(call, id, RH_ROLE_SERVICE, arguments);
    if (!channel)
        return false;
    guard_shield(context->guard);
    rh_error error = dispatch_call(context->schedule, channel, context->world, arguments);
    bool succeeded = finish_dispatch(call, channel, error);
    if (UNLIKELY(context->schedule->reason_depth))
        pass_on_reason(context, error == RH_ERROR_CANCELLED);
    return succeeded;
}

// ---- Timers ----

static TimerKind *find_kind(Call call, const char *name, rh_entity entity)
{
    const Context *context = call.context;
    if (!call_check_text(call, name, "timer's name"))
        return NULL;
    const Callback *callback = string_map_get(&context->module->timers, name);
    if (!callback)
        call_refuse(call, RH_ERROR_NOT_FOUND, "'%s' is not declared with RH_TIMER", name);
    else if (entity && !entity_alive(context->ecs, context->world, entity))
        call_fail(call, RH_ERROR_NO_ENTITY);
    else
        return callback->timer_kind;
    return NULL;
}

static Timer *find_timer(Call call, const char *name, rh_entity entity)
{
    const TimerKind *kind = find_kind(call, name, entity);
    Timer *timer =
        kind
            ? timers_find(&call.context->schedule->state->timers, kind, call.context->world, entity)
            : NULL;
    if (kind && !timer)
        call_fail(call, RH_ERROR_ABSENT);
    return timer;
}

bool api_start_timer(rh_world *world,
                     const char *name,
                     rh_entity entity,
                     uint32_t delay,
                     uint32_t period)
{
    Call call = THIS_CALL(world);
    Context *context = call.context;
    Schedule *schedule = context->schedule;
    TimerKind *kind = find_kind(call, name, entity);
    if (!kind)
        return false;
    uint64_t due = schedule->state->tick + (delay ? delay : 1);
    guard_shield(context->guard);
    if (!context->world->open)
        return call_finish(call, ecs_fail(context->ecs, RH_ERROR_NOT_FOUND));
    return call_finish(call,
                       timers_start(&schedule->state->timers,
                                    context->ecs,
                                    kind,
                                    context->world,
                                    entity,
                                    due,
                                    period));
}

bool api_stop_timer(rh_world *world, const char *name, rh_entity entity)
{
    Call call = THIS_CALL(world);
    Timer *timer = find_timer(call, name, entity);
    if (!timer)
        return false;
    guard_shield(call.context->guard);
    return call_finish(
        call,
        timers_stop(&call.context->schedule->state->timers, call.context->ecs, timer));
}

uint32_t api_timer_left(rh_world *world, const char *name, rh_entity entity)
{
    Call call = THIS_CALL(world);
    const Timer *timer = find_timer(call, name, entity);
    uint64_t tick = call.context->schedule->state->tick;
    return !timer ? 0 : timer->due > tick ? (uint32_t)(timer->due - tick) : 1;
}

// ---- Tasks ----

// The order in which threads would reach the mailbox depends on their timing.
static bool post_from_worker(WorkerBuffer *buffer, const Callback *task, const void *payload)
{
    const void *copy = worker_buffer_copy(buffer, payload, task->subject, 1);
    return copy &&
           worker_buffer_add(buffer, (WorkerCall){.kind = WORKER_POST, .task = task, .data = copy});
}

// This uses nothing of the host but the mailbox, and nothing of the module that ever changes.
bool api_post(rh_world *world, const char *name, const void *payload)
{
    const Context *context = (const Context *)world;
    const Callback *task = name ? string_map_get(&context->module->tasks, name) : NULL;
    if (!task || (!payload && task->subject))
        return false;
    probe_read(payload, task->subject);
    Guard *guard = guard_current();
    if (guard)
        guard_shield(guard);
    bool posted = context->worker_buffer
                      ? post_from_worker(context->worker_buffer, task, payload)
                      : mailbox_post(context->module->mailbox, task, context, payload);
    if (guard)
        guard_unshield(guard);
    return posted;
}

static bool
enqueue_from_worker(WorkerBuffer *buffer, WorkerCall call, const void *payload, size_t size)
{
    call.data = worker_buffer_copy(buffer, payload, size, 1);
    return call.data && worker_buffer_add(buffer, call);
}

// Like api_post, this may run on any thread, and after the module was retired.
bool api_enqueue(rh_world *world, rh_entity target, rh_id id, const void *payload)
{
    const Context *context = (const Context *)world;
    Guard *guard = guard_current();
    // A bad pointer is the plugin's fault, and must be found before anything is held.
    if (guard && payload && id && id < context->binding_count)
        probe_read(payload, context->module->plugin->keys[id - 1].layout->type->size);
    if (guard)
        guard_shield(guard);
    char key[MAX_KEY + 1];
    Layout *layout = payload ? mailbox_find_event(context->module, id, key) : NULL;
    bool accepted = false;
    if (layout && context->worker_buffer) {
        WorkerCall call = {.kind = WORKER_ENQUEUE, .count = id, .entity = target};
        accepted = enqueue_from_worker(context->worker_buffer, call, payload, layout->type->size);
        layout_release(layout);
    } else if (layout) {
        accepted = mailbox_enqueue(context, target, key, layout, payload);
    }
    if (guard)
        guard_unshield(guard);
    return accepted;
}
