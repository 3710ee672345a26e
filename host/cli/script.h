// Runs one script of console commands against a fresh host, in a process of its own: whatever its
// plugins do, the next script starts clean and the failure has a line.
#ifndef CLI_SCRIPT_H
#define CLI_SCRIPT_H

#include "cli/host_options.h"

typedef struct ScriptOutcome {
    Status status;     // STATUS_USAGE if the script could not be read.
    uint64_t line;     // Of the failure, or zero if it has none.
    uint64_t commands; // That succeeded.
    Diag diag;         // The failure's cause.
} ScriptOutcome;

typedef struct ScriptOptions {
    HostOptions host;
    bool json;
    bool determinism; // See cli/determinism.h.
} ScriptOptions;

// Stops at the first command that fails. Call it only while the process has one thread.
void script_run(const char *path, const ScriptOptions *options, ScriptOutcome *outcome);

#endif
