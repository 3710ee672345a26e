// Walks the stack of a guard's thread.
//
// A plugin may longjmp out of a nested callback into its caller, as Lua does for an error. The
// guard's innermost frames are then gone from the stack, and only a walk shows that.
#ifndef GUARD_TRACE_H
#define GUARD_TRACE_H

#include "guard/guard.h"

// Fills in the fault's trace, from the signal's context or else from here, and drops the frames
// that are gone. On a smashed stack the walk may fault, and what it had found by then stands.
void trace_fault(Guard *guard, const void *signal_context);

#endif
