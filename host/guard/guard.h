// Runs plugins' code so that a fault in it comes back as a result. A guard serves one thread at a
// time. Its frames nest, and a fault ends only the innermost.
//
// While the host works on a callback's behalf, the guard is shielded: a budget that expires then
// waits for the call's end, and a fault there ends the process, since the world may be half
// changed.
#ifndef GUARD_GUARD_H
#define GUARD_GUARD_H

#include "base/hints.h"
#include "guard/guarded_code.h"

#include <fenv.h>
#include <pthread.h>
#include <rehull/abi.h>
#include <setjmp.h>
#include <stdatomic.h>

enum {
    MAX_NESTING = 64,
    TRACE_LENGTH = 32,
};

typedef enum FaultKind {
    FAULT_SIGNAL,
    FAULT_STACK,
    FAULT_BUDGET,
    FAULT_OTHER, // `text` says what.
} FaultKind;

typedef struct Fault {
    FaultKind kind;
    int signal;
    int signal_code;
    uintptr_t address;
    uintptr_t trace[TRACE_LENGTH]; // An address within each instruction, innermost first.
    uint32_t trace_length;
    char text[320];
} Fault;

typedef struct Frame {
    _Atomic uint64_t serial; // Tells one run from the next. It publishes `code` to the watchdog.
    const GuardedCode *code;
    uintptr_t stack;     // The canonical frame address of its guard_call.
    struct Guard *outer; // The thread's guard before: this one, another host's, or NULL.
    FloatMode *outer_float_mode;
    bool was_shielded;
    sigjmp_buf landing;
} Frame;

// A zeroed guard is ready.
typedef struct Guard {
    _Atomic uint32_t depth; // frames[depth] is the innermost; frames[0] is unused.
    volatile bool shielded;
    volatile bool tracing;
    bool catches_signals;
    _Atomic bool insistent;   // An overdue callback may be interrupted outside its own code.
    _Atomic bool signalled;   // A signal for it is on its way.
    _Atomic bool recovering;  // It is finding out whether the heap still works.
    _Atomic uint64_t overdue; // The serial of a frame that has run past the budget, or zero.
    uintptr_t stack_low;
    uintptr_t headroom; // What a host call needs of the stack. All ones bars host calls.
    uint64_t last_serial;
    FloatMode *float_mode;    // Whose is in force. NULL for the host's,
    uint64_t host_float_mode; // which otherwise waits here.
    const void *thread_mark;
    _Atomic pthread_t thread;
    pid_t thread_id;
    fenv_t environment;
    Fault fault;
    Frame frames[MAX_NESTING + 1];
} Guard;

typedef enum Ending {
    ENDING_FALSE,
    ENDING_TRUE,
    ENDING_FAULT, // Guard.fault says what it was.
} Ending;

// For Guards with `catches_signals`. Calls pair up.
void guards_catch_signals(void);
void guards_release_signals(void);

// Calls `run`, which is the callback's own function or one that calls it. The depth must be below
// MAX_NESTING.
Ending guard_call(Guard *guard,
                  const GuardedCode *code,
                  bool (*run)(rh_invocation *),
                  rh_invocation *invocation);

// Lowers the depth past the callbacks that a plugin has left by longjmp. It walks the stack.
void guard_drop_left_frames(Guard *guard);

// Puts a build's floating-point mode in force, or with NULL the host's. Gives the one before.
FloatMode *guard_use_float_mode(Guard *guard, FloatMode *mode);

// Takes the budget off the innermost callback.
void guard_exempt(Guard *guard);

// The guard that the calling thread is running under, or NULL.
Guard *guard_current(void);

// Ends the current guard's innermost callback. `text` is for FAULT_OTHER.
_Noreturn void guard_raise(FaultKind kind, const char *text);

// What a plugin's calls of exit lead to.
_Noreturn void guard_exit(int status);

ALWAYS_INLINE uint32_t guard_depth(const Guard *guard)
{
    return atomic_load_explicit(&guard->depth, memory_order_relaxed);
}

// Gives the innermost frame, with a fresh budget, to another callback of the same module.
ALWAYS_INLINE void guard_pass_frame(Guard *guard, Frame *frame, const GuardedCode *code)
{
    frame->code = code;
    atomic_store_explicit(&frame->serial, ++guard->last_serial, memory_order_release);
}

void guard_refuse_call(const Guard *guard);
void guard_check_overdue(Guard *guard);

ALWAYS_INLINE bool guard_has_headroom(const Guard *guard)
{
    return (uintptr_t)__builtin_dwarf_cfa() - guard->stack_low >= guard->headroom;
}

// For a change of a few instructions, whose caller has a slower way to go if this is false. It ends
// with guard_unshield_briefly. The two call nothing, so their caller need not save its registers.
ALWAYS_INLINE bool guard_shield_briefly(Guard *guard)
{
    if (UNLIKELY(!guard_has_headroom(guard) ||
                 atomic_load_explicit(&guard->overdue, memory_order_relaxed)))
        return false;
    guard->shielded = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

ALWAYS_INLINE void guard_unshield_briefly(Guard *guard)
{
    atomic_signal_fence(memory_order_seq_cst);
    guard->shielded = false;
}

// Call after reading a host call's arguments, and before changing anything.
ALWAYS_INLINE void guard_shield(Guard *guard)
{
    if (UNLIKELY(!guard_has_headroom(guard)))
        guard_refuse_call(guard);
    guard->shielded = true;
    atomic_signal_fence(memory_order_seq_cst);
}

ALWAYS_INLINE void guard_unshield(Guard *guard)
{
    guard_unshield_briefly(guard);
    if (UNLIKELY(atomic_load_explicit(&guard->overdue, memory_order_relaxed)))
        guard_check_overdue(guard);
}

#endif
