#include "guard/guard.h"

#include "guard/exceptions.h"
#include "guard/trace.h"
#include "os/float_mode.h"
#include "os/signals.h"
#include "os/streams.h"
#include "os/thread.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

enum {
    LARGEST_HEADROOM = 256 * 1024,
    CUSHION = 4096,
};

// A signal handler has no other way to its thread's guard.
static _Thread_local Guard *current __attribute__((tls_model("initial-exec")));

Guard *guard_current(void)
{
    return current;
}

static Frame *innermost(Guard *guard)
{
    return &guard->frames[guard_depth(guard)];
}

void guard_exempt(Guard *guard)
{
    innermost(guard)->serial = 0;
}

static bool is_overdue(Guard *guard)
{
    uint64_t overdue = guard->overdue;
    return overdue && overdue == innermost(guard)->serial;
}

static bool is_own_code(const GuardedCode *code, uintptr_t address)
{
    return address >= code->start && address < code->end;
}

// ---- Leaving a callback ----

static _Noreturn void land(Guard *guard)
{
    siglongjmp(innermost(guard)->landing, 1);
}

// A smashed stack can make the walk itself fault. That lands too, with what was found so far.
static _Noreturn void trace_and_land(Guard *guard, const void *signal_context)
{
    guard->tracing = true;
    trace_fault(guard, signal_context);
    land(guard);
}

void guard_raise(FaultKind kind, const char *text)
{
    Guard *guard = current;
    guard->fault = (Fault){.kind = kind};
    if (text)
        (void)snprintf(guard->fault.text, sizeof guard->fault.text, "%s", text);
    trace_and_land(guard, NULL);
}

// A child that a callback forked has a copy of the guard, but not of the thread.
static bool is_forked(const Guard *guard)
{
    return guard && guard->thread_id != gettid();
}

static const char *object_at(uintptr_t address)
{
    Dl_info object = {0};
    dladdr((void *)address, &object);
    return object.dli_fname ? object.dli_fname : "unknown code";
}

void guard_exit(int status)
{
    if (is_forked(current) || (!current && getpid() == gettid()))
        _exit(status);
    // Only a plugin's signal handler can get here in the middle of a host call.
    if (current && !current->shielded) {
        char text[48];
        (void)snprintf(text, sizeof text, "called exit(%d)", status);
        guard_raise(FAULT_OTHER, text);
    }
    signals_say_last((const char *[]){"exit was called in ",
                                      object_at((uintptr_t)__builtin_return_address(0)),
                                      ", on a plugin's own thread or in its signal handler",
                                      NULL});
    // Nothing was saved, so this must not pass for success.
    _exit(status & 0xff ? status : EXIT_FAILURE);
}

// A library's own call of exit, as in errx, cannot be led elsewhere or taken back.
__attribute__((destructor)) static void notice_exit(void)
{
    if (current && !is_forked(current) && !current->shielded)
        signals_say_last((const char *[]){innermost(current)->code->label,
                                          " called a library that ended the process",
                                          NULL});
}

void guard_refuse_call(const Guard *guard)
{
    if (!current)
        return;
    if (guard->headroom == UINTPTR_MAX)
        guard_raise(FAULT_OTHER, "a parallel system changed a world other than its batch's");
    guard_raise(FAULT_STACK, NULL);
}

void guard_check_overdue(Guard *guard)
{
    if (guard_depth(guard) && is_overdue(guard))
        guard_raise(FAULT_BUDGET, NULL);
}

// ---- Signals ----

static void give_up(const Guard *guard, int signal, siginfo_t *info, void *context)
{
    if (guard && !is_forked(guard)) {
        const GuardedCode *code = guard->frames[guard_depth(guard)].code;
        signals_say_last((const char *[]){"SIG",
                                          sigabbrev_np(signal),
                                          " inside the host while it worked for ",
                                          code->label,
                                          "; a plugin has probably corrupted memory",
                                          NULL});
    }
    if (signals_pass_on(signal, info, context))
        return;
    if (!guard)
        signals_say_last((const char *[]){
            "SIG",
            sigabbrev_np(signal),
            " in ",
            object_at(signal_registers(context, false).instruction),
            ", outside any callback: on a plugin's own thread, or after it corrupted memory",
            NULL});
    signals_die(signal);
}

static void interrupt_if_overdue(Guard *guard, void *context)
{
    guard->signalled = false;
    if (guard->shielded || guard->tracing || !is_overdue(guard))
        return;
    // Elsewhere it may hold one of libc's locks.
    if (!guard->insistent &&
        !is_own_code(innermost(guard)->code, signal_registers(context, false).instruction))
        return;
    guard->fault = (Fault){.kind = FAULT_BUDGET};
    trace_and_land(guard, context);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    Guard *guard = current && guard_depth(current) && current->catches_signals ? current : NULL;
    if (signal == SIGNAL_BUDGET) {
        if (guard)
            interrupt_if_overdue(guard, context);
        return;
    }
    if (info->si_code <= 0 && info->si_pid != getpid()) {
        if (!signals_pass_on(signal, info, context))
            signals_die(signal);
        return;
    }
    if (guard && guard->tracing)
        land(guard);
    // A plugin's traps are not for the arithmetic that the host does on its behalf.
    if (guard && guard->shielded && guard->float_mode && signal == SIGFPE &&
        info->si_code >= FPE_FLTDIV) {
        float_mode_stop_traps(context);
        return;
    }
    if (!guard || guard->shielded || is_forked(guard)) {
        give_up(guard, signal, info, context);
        return;
    }
    uintptr_t stack = signal_registers(context, false).stack;
    uintptr_t address = info->si_code > 0 ? (uintptr_t)info->si_addr : 0;
    bool near_stack_pointer =
        address - (stack - LARGEST_HEADROOM) < (uintptr_t)2 * LARGEST_HEADROOM;
    bool overflowed = signal == SIGSEGV && address < guard->stack_low + LARGEST_HEADROOM &&
                      (near_stack_pointer || (stack < address && stack < guard->stack_low));
    guard->fault =
        (Fault){overflowed ? FAULT_STACK : FAULT_SIGNAL, signal, info->si_code, .address = address};
    trace_and_land(guard, context);
}

static _Unwind_Reason_Code stop_walk(struct _Unwind_Context *context, void *user)
{
    (void)context, (void)user;
    return _URC_END_OF_STACK;
}

void guards_catch_signals(void)
{
    // The unwinder's first use sets it up, which a handler should not have to do.
    _Unwind_Backtrace(stop_walk, NULL);
    signals_catch(on_signal);
}

void guards_release_signals(void)
{
    signals_release();
}

// ---- Running ----

// The unwinder asks each frame whether it handles an exception, before it unwinds any. This is
// guard_call's answer, so no exception gets further, and the place of the throw is still there.
__attribute__((visibility("hidden"))) _Unwind_Reason_Code
guard_personality(int,
                  _Unwind_Action,
                  _Unwind_Exception_Class,
                  struct _Unwind_Exception *,
                  struct _Unwind_Context *);

__attribute__((used)) _Unwind_Reason_Code guard_personality(int version,
                                                            _Unwind_Action actions,
                                                            _Unwind_Exception_Class language,
                                                            struct _Unwind_Exception *exception,
                                                            struct _Unwind_Context *context)
{
    (void)version, (void)language, (void)context;
    // The end of the whole thread has begun, and glibc does not let that be stopped.
    if (actions & _UA_FORCE_UNWIND) {
        signals_say_last(
            (const char *[]){innermost(current)->code->label, " ended the host's thread", NULL});
        signals_die(SIGABRT);
    }
    char text[sizeof current->fault.text];
    exception_catch(exception, text, sizeof text);
    guard_raise(FAULT_OTHER, text);
}

NOINLINE FloatMode *guard_use_float_mode(Guard *guard, FloatMode *mode)
{
    FloatMode *before = guard->float_mode;
    if (mode == before)
        return before;
    uint64_t present = float_mode_get();
    if (before)
        atomic_store_explicit(before,
                              present == guard->host_float_mode ? 0 : present,
                              memory_order_relaxed);
    else
        guard->host_float_mode = present;
    uint64_t wanted = mode && *mode ? *mode : guard->host_float_mode;
    if (wanted != present)
        float_mode_set(wanted);
    guard->float_mode = mode;
    return before;
}

static COLD void adopt_thread(Guard *guard)
{
    size_t size;
    thread_stack(&guard->stack_low, &size);
    guard->headroom = size / 4 < LARGEST_HEADROOM ? size / 4 : LARGEST_HEADROOM;
    guard->thread = pthread_self();
    guard->thread_id = gettid();
    fegetenv(&guard->environment);
    // If this fails, it is tried again at the next callback.
    if (!guard->catches_signals || signals_prepare_thread())
        guard->thread_mark = &current;
}

// A jump out of the C library can leave one of its locks held. Those of streams can be released.
// That of malloc cannot, but it is better found now, while the watchdog knows what to say.
static COLD void recover(Guard *guard)
{
    enum {
        BEYOND_THREAD_CACHE = 4096
    };
    guard->tracing = false;
    guard->shielded = true;
    guard->overdue = is_overdue(guard) ? 0 : guard->overdue;
    // A signal handler has a mode of its own, which a jump out of it keeps.
    fesetenv(&guard->environment);
    if (guard->float_mode) {
        float_mode_set(guard->host_float_mode);
        guard->float_mode = NULL;
    }
    if (guard->catches_signals)
        signals_prepare_thread();
    guard->recovering = true;
    void *volatile probe = malloc(BEYOND_THREAD_CACHE);
    free(probe);
    streams_unlock_own();
    guard->recovering = false;
}

ALWAYS_INLINE Ending leave(Guard *guard, const Frame *frame, uint32_t depth, Ending ending)
{
    if (UNLIKELY(guard->float_mode != frame->outer_float_mode))
        guard_use_float_mode(guard, frame->outer_float_mode);
    guard->shielded = frame->was_shielded;
    atomic_store_explicit(&guard->depth, depth - 1, memory_order_relaxed);
    current = frame->outer;
    return ending;
}

// After a jump, guard_call reads none of its own variables. gcc for AArch64 does not see that.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

// A walk of the stack knows this function by its address, so there must be just one of it.
#if __has_attribute(noipa)
__attribute__((noipa))
#endif
NOINLINE Ending
guard_call(Guard *guard,
           const GuardedCode *code,
           bool (*run)(rh_invocation *),
           rh_invocation *invocation)
{
    __asm__ volatile(".cfi_personality 0x1b, guard_personality");
    uint32_t depth = guard_depth(guard) + 1;
    if (depth == 1 && UNLIKELY(guard->thread_mark != &current))
        adopt_thread(guard);
    Frame *frame = OPAQUE(&guard->frames[depth]);
    frame->code = code;
    frame->stack = (uintptr_t)__builtin_dwarf_cfa();
    frame->outer = current;
    frame->was_shielded = guard->shielded;
    frame->outer_float_mode = guard->float_mode;
    if (UNLIKELY(code->float_mode != guard->float_mode))
        guard_use_float_mode(guard, code->float_mode);
    atomic_store_explicit(&frame->serial, ++guard->last_serial, memory_order_release);
    // Saving the signal mask would cost a hundred times as much; recover mends it instead.
    if (UNLIKELY(sigsetjmp(frame->landing, 0))) {
        recover(current);
        return leave(current, innermost(current), guard_depth(current), ENDING_FAULT);
    }
    // An overrun of a local array runs into this, and not into the frames that the host returns to.
#if defined(__aarch64__)
    // Here a frame keeps its return address below its arrays, and only alloca gives space below
    // that.
    __asm__ volatile("" : : "r"(__builtin_alloca(OPAQUE((size_t)CUSHION))));
#else
    char cushion[CUSHION];
    __asm__ volatile("" : "=m"(cushion));
#endif
    current = guard;
    atomic_store_explicit(&guard->depth, depth, memory_order_relaxed);
    guard->shielded = false;
    bool result = run(invocation);
    // It may have jumped out of the callbacks that were nested in it.
    atomic_store_explicit(&guard->depth, depth, memory_order_relaxed);
    if (UNLIKELY(atomic_load_explicit(&guard->overdue, memory_order_relaxed)))
        guard_check_overdue(guard);
    return leave(guard, frame, depth, result ? ENDING_TRUE : ENDING_FALSE);
}
