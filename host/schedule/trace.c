#include "schedule/trace.h"

#include "guard/guard.h"
#include "schedule/schedule.h"

void tracer_switch(Tracer *tracer, const char *actor)
{
    if (!tracer)
        return;
    if (tracer->look)
        tracer->look(tracer);
    memccpy(tracer->actor, actor, '\0', sizeof tracer->actor - 1);
}

// An outermost callback stays the actor when it returns, since the flush that follows is its work.
static bool run_traced(rh_invocation *invocation)
{
    Guard *guard = guard_current();
    uint32_t depth = guard_depth(guard);
    const Callback *callback = (const Callback *)(const void *)guard->frames[depth].code;
    Tracer *tracer = callback->module->schedule->tracer;
    tracer_switch(tracer, callback->label);
    bool result = callback->traced(invocation);
    tracer_switch(tracer, depth > 1 ? guard->frames[depth - 1].code->label : callback->label);
    return result;
}

// No world can be read while a conversion runs, or on a parallel system's threads.
void trace_callback(Callback *callback)
{
    if (callback->parallel || callback->decl->kind == RH_CALLBACK_CONVERT)
        return;
    callback->traced = callback->run;
    callback->run = run_traced;
}
