// Runs the servers' lines in the host process. The clients' connections are the supervisor's, so
// they outlive a host: a line that it had begun gets an error, and the others wait for the next.
#ifndef SUPERVISOR_REMOTE_EXECUTOR_H
#define SUPERVISOR_REMOTE_EXECUTOR_H

#include "base/array.h"
#include "control/executor.h"
#include "supervisor/link.h"

typedef struct RemoteJob RemoteJob;

typedef struct RemoteExecutor {
    Executor executor;
    Link *link;              // NULL while lines must wait.
    ARRAY(RemoteJob *) jobs; // Oldest first.
    uint64_t last_sent;      // The number of a command. Each host's count from one.
    bool wants_restart;      // A client has sent `restart`, which no host sees.
    bool may_replace_host;   // Its death does not end the run.
    // The host lacked the memory or the descriptors for `rewind load`, so a new one must do it.
    bool host_is_exhausted;
} RemoteExecutor;

void remote_executor_init(RemoteExecutor *self);
// The servers must have freed their jobs.
void remote_executor_free(RemoteExecutor *self);

// Sends the lines that waited, and from now on each as it comes.
void remote_executor_attach(RemoteExecutor *self, Link *link);

// Takes a LINK_ANSWER or a LINK_CUT_SHORT.
void remote_executor_take_answer(RemoteExecutor *self, const LinkMessage *message);

// The host has ended, having begun the commands up to `last_begun`. Those fail with `failure`,
// but `rewind load` gets a second try, in the next host.
void remote_executor_detach(RemoteExecutor *self, uint64_t last_begun, const Diag *failure);

// Whether a `rewind load` among those commands will get that try.
bool remote_executor_was_rewinding(const RemoteExecutor *self, uint64_t last_begun);

// Each `restart` fails with the `refusal`. With NULL, it answers with the next host's `status`.
void remote_executor_answer_restart(RemoteExecutor *self, const Diag *refusal);

#endif
