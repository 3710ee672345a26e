// A failure's code and message. Writing one never allocates; a long message is cut short.
#ifndef BASE_DIAG_H
#define BASE_DIAG_H

#include "base/hints.h"

#include <rehull/abi.h>

enum {
    DIAG_MESSAGE_SIZE = 4096
};

typedef struct Diag {
    rh_error code;
    char message[DIAG_MESSAGE_SIZE]; // May hold users' bytes: show it through text_add_printable.
} Diag;

PRINTF(3) void diag_set(Diag *diag, rh_error code, const char *format, ...);
// Puts text before or after the message.
PRINTF(2) void diag_prefix(Diag *diag, const char *format, ...);
PRINTF(2) void diag_append(Diag *diag, const char *format, ...);
// RH_ERROR_IO, or RH_ERROR_NO_MEMORY, with the description of errno after the text.
PRINTF(2) void diag_set_errno(Diag *diag, const char *format, ...);

// These are false, so that a function can end with `return diag_fail(...)`.
#define diag_fail(diag, code, ...) (diag_set(diag, code, __VA_ARGS__), diag_false())
#define diag_errno(diag, ...) (diag_set_errno(diag, __VA_ARGS__), diag_false())
#define diag_no_memory(diag) diag_fail(diag, RH_ERROR_NO_MEMORY, "out of memory")

// Gives `memory` back, having set the failure if it is NULL.
static inline void *diag_allocated(Diag *diag, void *memory)
{
    if (!memory)
        diag_set(diag, RH_ERROR_NO_MEMORY, "out of memory");
    return memory;
}

static inline bool diag_false(void)
{
    return false;
}

// "load_failed", as the console spells it.
const char *error_name(rh_error code);
// The code that is spelt so, or RH_OK if no error is.
rh_error error_named(const char *name);
// A phrase that explains the code.
const char *error_meaning(rh_error code);

#endif
