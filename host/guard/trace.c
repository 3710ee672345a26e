#include "guard/trace.h"

#include "os/signals.h"

#include <unwind.h>

enum {
    MOST_STEPS = 1 << 20 // A smashed stack may lead the walk in a circle.
};

typedef struct Walk {
    Guard *guard;
    Fault *fault;        // NULL if no trace is wanted.
    bool in_handler;     // The frames so far are the signal handler's.
    bool was_guard_call; // The function of the step before.
    uint32_t steps;
} Walk;

static void keep_frames_up_to(Guard *guard, uintptr_t stack)
{
    for (uint32_t depth = guard_depth(guard); depth; depth--) {
        if (guard->frames[depth].stack == stack) {
            guard->depth = depth;
            return;
        }
    }
}

static _Unwind_Reason_Code take_step(struct _Unwind_Context *context, void *user)
{
    Walk *walk = user;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (walk->in_handler) {
        walk->in_handler = !interrupted;
        return _URC_NO_REASON;
    }
    // This gives the stack pointer at the call, which is the canonical frame address of the callee.
    if (walk->was_guard_call)
        keep_frames_up_to(walk->guard, _Unwind_GetCFA(context));
    if (!address || walk->was_guard_call || ++walk->steps == MOST_STEPS)
        return _URC_END_OF_STACK;
    walk->was_guard_call = _Unwind_GetRegionStart(context) == (uintptr_t)guard_call;
    Fault *fault = walk->fault;
    if (fault && fault->trace_length < TRACE_LENGTH)
        fault->trace[fault->trace_length++] = address - 1;
    else if (guard_depth(walk->guard) == 1)
        return _URC_END_OF_STACK;
    return _URC_NO_REASON;
}

// This finds only some of those that are gone, but it needs no walk. A plugin's coroutine has a
// stack of its own, where addresses say nothing about the order of calls.
static void drop_frames_below(Guard *guard, uintptr_t stack)
{
    while (guard_depth(guard) > 1 && stack <= guard->frames[1].stack &&
           guard->frames[guard_depth(guard)].stack <= stack &&
           guard->frames[guard_depth(guard)].stack >= guard->stack_low)
        guard->depth--;
}

void trace_fault(Guard *guard, const void *signal_context)
{
    Fault *fault = &guard->fault;
    fault->trace_length = 0;
    if (signal_context) {
        Registers registers = signal_registers(signal_context, false);
        fault->trace[fault->trace_length++] = registers.instruction;
        drop_frames_below(guard, registers.stack);
        // The unwinder knows nothing of where a wild call went, but its caller is at hand.
        if (fault->signal == SIGSEGV && fault->address == registers.instruction) {
            fault->trace[fault->trace_length] =
                signal_registers(signal_context, true).return_address - 1;
            fault->trace_length++;
            return;
        }
    }
    _Unwind_Backtrace(take_step,
                      &(Walk){.guard = guard, .fault = fault, .in_handler = signal_context});
}

void guard_drop_left_frames(Guard *guard)
{
    _Unwind_Backtrace(take_step, &(Walk){.guard = guard});
}
