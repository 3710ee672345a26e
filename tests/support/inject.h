// Fails allocation or system call number N. Every test program is linked so that calls from our own
// code, and Jansson's allocations, pass through here:
//
//     for (uint64_t n = 1;; n++) {
//         inject_failure(INJECT_ALL, n);
//         bool done = operation();
//         if (!inject_stop())
//             break; // The operation made fewer than n calls, so every one has had its turn.
//         ...check that nothing was harmed...
//     }
#ifndef SUPPORT_INJECT_H
#define SUPPORT_INJECT_H

#include <stdbool.h>
#include <stdint.h>

enum {
    INJECT_MEMORY = 1,
    INJECT_SYSTEM = 2,
    INJECT_ALL = INJECT_MEMORY | INJECT_SYSTEM,
};

// From now, call number `n` of those kinds fails, on whichever thread makes it.
void inject_failure(unsigned kinds, uint64_t n);

// Whether a call was made to fail.
bool inject_stop(void);

// How many calls of those kinds there have been since inject_failure.
uint64_t inject_count(void);

#endif
