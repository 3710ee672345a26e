// The process that `rehull run` starts as. It never runs plugin code, and owns what must outlast a
// host: the checkpoints, the save and its lock, the servers and their clients, and the log's way
// out. docs/recovery.md says what users see, and supervisor.c has the state machine.
#ifndef SUPERVISOR_SUPERVISOR_H
#define SUPERVISOR_SUPERVISOR_H

#include "checkpoints/store_server.h"
#include "control/servers.h"
#include "supervisor/protocol.h"

typedef struct SupervisorOptions {
    const char *program;
    char *const *arguments; // The program's name, and then those after `run`. They end in NULL.
    Orders orders;          // For the first host.
    StoreOptions store;
    ServerOptions servers;
    const Log *log;
    int log_descriptor; // For hosts to write their log to, or -1 for standard error.
    int64_t budget;     // Of a callback, or zero.
    bool death_ends_run;
    bool must_start; // A death before the first host is ready ends the run.
} SupervisorOptions;

// How the program should end.
typedef struct RunOutcome {
    int status;
    int signal; // If not zero, it should die of this instead.
} RunOutcome;

// Returns once the run is over and no host is left. Call stop_catch_signals first. It fails, with
// the save untouched, if the run cannot begin.
bool supervisor_run(const SupervisorOptions *options, RunOutcome *outcome, Diag *diag);

// False under a debugger or valgrind, which should see the process that runs the plugins.
bool supervisor_is_possible(void);

#endif
