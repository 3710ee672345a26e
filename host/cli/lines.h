// Reads console commands from a script or a pipe. A line may end in LF, CRLF or CR.
#ifndef CLI_LINES_H
#define CLI_LINES_H

#include "base/diag.h"
#include "base/text.h"

#include <stdio.h>

// Start with {.stream = ...}, and free `text` at the end.
typedef struct Lines {
    FILE *stream;
    Text text; // The line, without its ending.
    uint64_t number;
    bool after_return;
} Lines;

// Moves to the next line that has a command. False at the end, where the code is RH_OK, and for
// input that cannot be read.
bool lines_next(Lines *lines, Diag *diag);

#endif
