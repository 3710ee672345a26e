// Runs the servers' lines on a console of this process.
#ifndef CONTROL_LOCAL_EXECUTOR_H
#define CONTROL_LOCAL_EXECUTOR_H

#include "console/console.h"
#include "control/executor.h"

typedef struct LocalExecutor {
    Executor executor;
    Console *console;
    Job *quit; // Its answer depends on the final save.
} LocalExecutor;

void local_executor_init(LocalExecutor *self, Console *console);

// Answers the `quit` that stopped the executor. `failure` may be NULL. Unless the host `ends`, the
// executor runs lines again.
void local_executor_answer_quit(LocalExecutor *self, const Diag *failure, bool ends);

#endif
