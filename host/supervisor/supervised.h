// The host's end of the link. To the host's loop it is one more server, whose only client is the
// supervisor. A host that finds the link broken ends at once, and is replaced.
#ifndef SUPERVISOR_SUPERVISED_H
#define SUPERVISOR_SUPERVISED_H

#include "control/local_executor.h"
#include "control/server.h"
#include "supervisor/handover.h"

typedef struct NumberedJob {
    Job *job;
    uint64_t number;
    bool client_is_gone;
} NumberedJob;

typedef struct Supervised {
    Server server;
    // From the supervisor.
    Pulse *pulse;
    int store;
    int log; // NO_DESCRIPTOR: standard error.
    Handover handover;
    bool wants_restart;

    // The rest is private.
    Link link;
    LocalExecutor *executor;
    ARRAY(NumberedJob) jobs;
    uint32_t turn;
    bool may_go;
    // What the supervisor knows.
    uint64_t reported_event;
    uint64_t reported_changes;
    bool reported_paused;
    uint64_t reported_closes;
} Supervised;

// Ties this process's life to the supervisor's, and reads up to the orders.
bool supervised_open(Supervised *self, int socket, Diag *diag);

// Gives the new host its history, its pause and its count of restarts.
void supervised_adopt(Supervised *self, LocalExecutor *executor);

// Says that the world is ready, and waits for leave to go on, which is refused if it should stop.
bool supervised_report_ready(Supervised *self);

// Answers `wants_restart`. With a `refusal` the host goes on. Otherwise its checkpoint is stored,
// and it will end.
void supervised_answer_restart(Supervised *self, uint64_t ticks_left, const Diag *refusal);

// Call it before the server is stopped.
void supervised_report_ending(Supervised *self, RunEnding ending);

// A new process is the only cure for that.
_Noreturn void supervised_die_of_closed_descriptor(void);

// For a loop: says what the host's thread does next. With NULL it does nothing.
void supervised_note(Supervised *self, Activity activity);

#endif
