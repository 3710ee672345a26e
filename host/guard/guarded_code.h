// All that the guard knows of the code that it runs.
#ifndef GUARD_GUARDED_CODE_H
#define GUARD_GUARDED_CODE_H

#include <stdint.h>

// A build's own floating-point mode, as float_mode_get gives it. Zero while it is the host's.
typedef _Atomic uint64_t FloatMode;

typedef struct GuardedCode {
    const char *label; // For messages.
    uintptr_t start;   // The range of its build's instructions, where it is safe to interrupt.
    uintptr_t end;
    FloatMode *float_mode; // NULL if its build cannot change the mode, which is then never read.
} GuardedCode;

#endif
