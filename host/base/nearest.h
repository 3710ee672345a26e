// Finds the known name that a mistyped one most likely meant.
#ifndef BASE_NEAREST_H
#define BASE_NEAREST_H

#include "base/diag.h"

// Start with {.typed = word}, then offer each known name.
typedef struct Nearest {
    const char *typed;
    const char *best; // NULL while nothing is near enough.
    size_t distance;
} Nearest;

// `name` must last as long as `best` is used.
void nearest_offer(Nearest *nearest, const char *name);

// Ends the message with a question that names the best, if there is one.
void nearest_suggest(const Nearest *nearest, Diag *diag);

#endif
