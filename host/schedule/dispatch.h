// Events and service calls, which run within the callback that makes them. They are inline because
// a plugin's call is little else.
//
// Each gives RH_OK or why not. RH_ERROR_LIMIT means that callbacks nest too deeply; every dispatch
// then fails until the outermost has returned, so that a recursion that branches ends too.
#ifndef SCHEDULE_DISPATCH_H
#define SCHEDULE_DISPATCH_H

#include "ecs/entity.h"
#include "ecs/query.h"
#include "schedule/invoke.h"

// Under probation, a callback that faults leaves no trace in the payload either.
Ending dispatch_keeping_payload(Schedule *schedule,
                                const Callback *callback,
                                rh_invocation *invocation,
                                uint32_t size);

ALWAYS_INLINE Ending dispatch_to(Schedule *schedule,
                                 const Channel *channel,
                                 const Callback *callback,
                                 Context *context,
                                 rh_entity target,
                                 void *payload)
{
    rh_invocation invocation = {sizeof invocation, 0, &context->head, target, .value = payload};
    if (UNLIKELY(module_is_on_probation(schedule, callback->module)))
        return dispatch_keeping_payload(schedule, callback, &invocation, channel->size);
    return invoke_through(schedule, callback, callback->run, &invocation);
}

ALWAYS_INLINE bool dispatch_may_nest(Schedule *schedule)
{
    if (UNLIKELY(guard_depth(schedule->guard) >= MAX_NESTING)) {
        guard_drop_left_frames(schedule->guard);
        schedule->runaway |= guard_depth(schedule->guard) >= MAX_NESTING;
    }
    return !schedule->runaway;
}

ALWAYS_INLINE rh_error dispatch_finish(Schedule *schedule, rh_error error)
{
    if (UNLIKELY(schedule->runaway) && guard_depth(schedule->guard) <= 1)
        schedule->runaway = false;
    if (!ecs_is_deferring(schedule->ecs))
        settle_if_needed(schedule);
    return error;
}

// Runs the handlers whose terms the target matches, until one cancels.
ALWAYS_INLINE rh_error dispatch_event(Schedule *schedule,
                                      const Channel *channel,
                                      World *world,
                                      rh_entity target,
                                      void *payload)
{
    if (!dispatch_may_nest(schedule))
        return RH_ERROR_LIMIT;
    for (uint32_t i = 0; i < channel->callbacks.count; i++) {
        const Callback *handler = channel->callbacks.items[i];
        if (handler->query && !query_matches(handler->query, entity_table(schedule->ecs, target)))
            continue;
        Context *context = invoke_context(handler, world);
        if (context &&
            dispatch_to(schedule, channel, handler, context, target, payload) == ENDING_FALSE)
            return dispatch_finish(schedule, RH_ERROR_CANCELLED);
    }
    return dispatch_finish(schedule, RH_OK);
}

ALWAYS_INLINE rh_error dispatch_call(Schedule *schedule,
                                     const Channel *channel,
                                     World *world,
                                     void *arguments)
{
    static const rh_error errors[] = {
        [ENDING_FALSE] = RH_ERROR_CANCELLED,
        [ENDING_TRUE] = RH_OK,
        [ENDING_FAULT] = RH_ERROR_FAULT,
    };
    const Callback *service = channel->callbacks.count ? channel->callbacks.items[0] : NULL;
    Context *context = service ? invoke_context(service, world) : NULL;
    if (!context)
        return RH_ERROR_NO_OWNER;
    if (!dispatch_may_nest(schedule))
        return RH_ERROR_LIMIT;
    return dispatch_finish(schedule,
                           errors[dispatch_to(schedule, channel, service, context, 0, arguments)]);
}

#endif
