// The process's handlers for faults, which all hosts share, and each thread's stack.
#ifndef OS_SIGNALS_H
#define OS_SIGNALS_H

#include "base/diag.h"

#include <signal.h>

// Interrupts a callback that has run past its budget.
#define SIGNAL_BUDGET (SIGRTMIN + 7)

typedef void SignalHandler(int signal, siginfo_t *info, void *context);

// The first call installs the handler, and the last release puts back what was there. It runs on
// the thread's alternate stack with only SIGNAL_BUDGET blocked. It may leave by siglongjmp, after
// which signals_prepare_thread unblocks that.
void signals_catch(SignalHandler *handler);
void signals_release(void);

// These are for a handler.
// Calls the handler that was there before, or is false if there was none.
bool signals_pass_on(int signal, siginfo_t *info, void *context);
// Writes "rehull: fatal: " and the parts, which end in NULL, to standard error.
void signals_say_last(const char *const *parts);
_Noreturn void signals_die(int signal);

typedef struct Registers {
    uintptr_t instruction;
    uintptr_t stack;
    uintptr_t return_address; // Right only on entry to a function.
} Registers;

// `return_address` is read only if asked for, since that may fault.
Registers signal_registers(const void *context, bool with_return_address);

// Gives the calling thread an alternate stack if it lacks one, and lets our signals reach it.
bool signals_prepare_thread(void);

#endif
