// Runs one callback under the guard, and takes its changes back if it faults.
#ifndef SCHEDULE_INVOKE_H
#define SCHEDULE_INVOKE_H

#include "ecs/flush.h"
#include "ecs/journal.h"
#include "ecs/notices.h"
#include "guard/guard.h"
#include "schedule/schedule.h"

ALWAYS_INLINE Ending guard_run(Guard *guard,
                               const Callback *callback,
                               bool (*run)(rh_invocation *),
                               rh_invocation *invocation)
{
    return guard_call(guard, &callback->code, run, invocation);
}

ALWAYS_INLINE bool module_is_on_probation(const Schedule *schedule, const Module *module)
{
    return schedule->state->tick < module->probation_end;
}

ALWAYS_INLINE EcsScope scope_open(const Schedule *schedule, const Callback *callback, bool defers)
{
    Ecs *ecs = schedule->ecs;
    EcsScope scope =
        ecs_scope_open(ecs, defers, module_is_on_probation(schedule, callback->module));
    if (!guard_depth(schedule->guard))
        ecs->actor = callback->label;
    return scope;
}

void scope_fault(Schedule *schedule,
                 const EcsScope *scope,
                 const Callback *callback,
                 const Fault *fault);

// guard_run, for a tick that is timed.
Ending guard_run_timed(Schedule *schedule,
                       const Callback *callback,
                       bool (*run)(rh_invocation *),
                       rh_invocation *invocation);

// `run` is the callback's function, or one that calls it. Its structural changes stay queued.
ALWAYS_INLINE Ending invoke_through(Schedule *schedule,
                                    const Callback *callback,
                                    bool (*run)(rh_invocation *),
                                    rh_invocation *invocation)
{
    Ecs *ecs = schedule->ecs;
    EcsScope scope = scope_open(schedule, callback, true);
    Ending ending = UNLIKELY(schedule->timing.is_on)
                        ? guard_run_timed(schedule, callback, run, invocation)
                        : guard_run(schedule->guard, callback, run, invocation);
    if (UNLIKELY(ending == ENDING_FAULT))
        scope_fault(schedule, &scope, callback, &schedule->guard->fault);
    ecs_scope_close(ecs, &scope);
    return ending;
}

// The callback's world, or NULL if its module is not running or there is no memory for it.
ALWAYS_INLINE Context *invoke_context(const Callback *callback, World *world)
{
    return module_is_running(callback->module) ? module_context(callback->module, world) : NULL;
}

// Completes the invocation with its size and world. ENDING_FAULT also if it could not be run.
Ending invoke(Schedule *schedule, const Callback *callback, World *world, rh_invocation invocation);

// The same for a hook within a load's transaction, whose changes are immediate.
Ending invoke_immediate(Schedule *schedule,
                        const Callback *callback,
                        World *world,
                        rh_invocation invocation);

ALWAYS_INLINE bool ecs_needs_settling(const Ecs *ecs)
{
    bool has_notices = notices_waiting(ecs);
    return ecs_needs_flush(ecs) | has_notices;
}

// For after each outermost callback.
ALWAYS_INLINE void settle_if_needed(Schedule *schedule)
{
    if (UNLIKELY(ecs_needs_settling(schedule->ecs)))
        schedule_settle(schedule);
}

#endif
