// All that the guard knows of the code that it runs.
#ifndef GUARD_GUARDED_CODE_H
#define GUARD_GUARDED_CODE_H

#include <stdint.h>

typedef struct GuardedCode {
    const char *label; // For messages.
    uintptr_t start;   // The range of its build's instructions, where it is safe to interrupt.
    uintptr_t end;
} GuardedCode;

#endif
