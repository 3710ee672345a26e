#include "schedule/dispatch.h"

#include "ecs/entity.h"
#include "ecs/query.h"
#include "schedule/invoke.h"

// Under probation, a callback that faults leaves no trace in the payload either.
static NOINLINE Outcome run_keeping_payload(Schedule *schedule,
                                            const Callback *callback,
                                            rh_invocation *invocation,
                                            uint32_t size)
{
    static const JournalKind keeps_bytes = {0};
    void *payload = invocation->value;
    void *before = journal_add(schedule->ecs, &keeps_bytes, size);
    if (before)
        memcpy(before, payload, size);
    Outcome outcome = invoke_through(schedule, callback, callback->run, invocation);
    // One that is unchanged may be in read-only memory.
    if (before && outcome == OUTCOME_FAULT && memcmp(payload, before, size) != 0)
        memcpy(payload, before, size);
    return outcome;
}

ALWAYS_INLINE Outcome run(Schedule *schedule,
                          const Channel *channel,
                          const Callback *callback,
                          Context *context,
                          rh_entity target,
                          void *payload)
{
    rh_invocation invocation = {sizeof invocation, 0, &context->head, target, .value = payload};
    if (UNLIKELY(module_is_on_probation(callback->module)))
        return run_keeping_payload(schedule, callback, &invocation, channel->size);
    return invoke_through(schedule, callback, callback->run, &invocation);
}

ALWAYS_INLINE bool may_nest(Schedule *schedule)
{
    if (UNLIKELY(guard_depth(schedule->guard) >= MAX_NESTING))
        schedule->runaway = true;
    return !schedule->runaway;
}

ALWAYS_INLINE rh_error finish(Schedule *schedule, rh_error error)
{
    if (UNLIKELY(schedule->runaway) && guard_depth(schedule->guard) <= 1)
        schedule->runaway = false;
    if (!schedule->ecs->deferring)
        settle_if_needed(schedule);
    return error;
}

rh_error dispatch_event(Schedule *schedule,
                        const Channel *channel,
                        World *world,
                        rh_entity target,
                        void *payload)
{
    if (!may_nest(schedule))
        return RH_ERROR_LIMIT;
    for (uint32_t i = 0; i < channel->callbacks.count; i++) {
        const Callback *handler = channel->callbacks.items[i];
        if (handler->query && !query_matches(handler->query, entity_table(schedule->ecs, target)))
            continue;
        Context *context = invoke_context(handler, world);
        if (context && run(schedule, channel, handler, context, target, payload) == OUTCOME_FALSE)
            return finish(schedule, RH_ERROR_CANCELLED);
    }
    return finish(schedule, RH_OK);
}

rh_error dispatch_call(Schedule *schedule, const Channel *channel, World *world, void *arguments)
{
    static const rh_error errors[] = {
        [OUTCOME_FALSE] = RH_ERROR_CANCELLED,
        [OUTCOME_TRUE] = RH_OK,
        [OUTCOME_FAULT] = RH_ERROR_FAULT,
    };
    const Callback *service = channel->callbacks.count ? channel->callbacks.items[0] : NULL;
    Context *context = service ? invoke_context(service, world) : NULL;
    if (!context)
        return RH_ERROR_NO_OWNER;
    if (!may_nest(schedule))
        return RH_ERROR_LIMIT;
    return finish(schedule, errors[run(schedule, channel, service, context, 0, arguments)]);
}
