#include "schedule/invoke.h"

#include "schedule/report.h"

void scope_fault(Schedule *schedule,
                 const EcsScope *scope,
                 const Callback *callback,
                 const Fault *fault)
{
    bool undone = scope->recording || module_is_on_probation(schedule, callback->module);
    // The report comes first, since an undo may push the stale range that it names out of memory.
    report_fault(schedule, callback, fault, undone);
    ecs_rewind(schedule->ecs, scope->mark);
}

Ending guard_run_timed(Schedule *schedule,
                       const Callback *callback,
                       bool (*run)(rh_invocation *),
                       rh_invocation *invocation)
{
    CallbackTime *caller = timing_switch(&schedule->timing, callback->time);
    Ending ending = guard_run(schedule->guard, callback, run, invocation);
    timing_switch(&schedule->timing, caller);
    return ending;
}

static Ending invoke_in_scope(Schedule *schedule,
                              const Callback *callback,
                              World *world,
                              rh_invocation *invocation,
                              bool defers)
{
    Context *context = invoke_context(callback, world);
    if (!context)
        return ENDING_FAULT;
    invocation->struct_size = sizeof *invocation;
    invocation->world = &context->head;
    if (defers)
        return invoke_through(schedule, callback, callback->run, invocation);
    EcsScope scope = scope_open(schedule, callback, false);
    Ending ending = guard_run(schedule->guard, callback, callback->run, invocation);
    if (ending == ENDING_FAULT)
        scope_fault(schedule, &scope, callback, &schedule->guard->fault);
    ecs_scope_close(schedule->ecs, &scope);
    // A jump or an exception out of a visit leaves changes queued, and the next hook's are
    // immediate.
    settle_if_needed(schedule);
    return ending;
}

Ending invoke(Schedule *schedule, const Callback *callback, World *world, rh_invocation invocation)
{
    return invoke_in_scope(schedule, callback, world, &invocation, true);
}

Ending invoke_immediate(Schedule *schedule,
                        const Callback *callback,
                        World *world,
                        rh_invocation invocation)
{
    return invoke_in_scope(schedule, callback, world, &invocation, false);
}
