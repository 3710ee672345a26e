// Replays a part of the log of inputs in another process, while the world ticks on. The plugins'
// code runs again there, where it can neither harm this host nor reach its players.
//
// The store writes a recording into a private folder, `PROGRAM replay-task FOLDER ...` runs it, and
// leaves its result or its failure beside it.
#ifndef REWIND_REPLAY_JOB_H
#define REWIND_REPLAY_JOB_H

#include "checkpoints/saver.h"
#include "rewind/timeline.h"

#define REPLAY_TASK_VERB "replay-task"
// The files in the folder.
#define REPLAY_RECORDING "recording"
#define REPLAY_RESULT "result"
#define REPLAY_FAILURE "failure"   // The name of an error, a NUL, and a message.
#define REPLAY_PROGRESS "progress" // The tick that it has reached, as a u64.

typedef struct ReplayJob ReplayJob;

// `task` is the words after FOLDER, ended by NULL: `save TICK`, or `blame WORLD ENTITY KEY`.
ReplayJob *replay_job_start(Timeline *timeline,
                            Saver *saver,
                            LogRange range,
                            const char *const *task,
                            Diag *diag);

// Whether it has ended. If so, diag->code says how. It logs its progress if it takes long.
bool replay_job_poll(ReplayJob *job, Diag *diag);

// After a success. If a checkpoint is the very tick that was wanted, this is its id, and there are
// no files. Otherwise it is zero.
uint64_t replay_job_checkpoint(const ReplayJob *job);
// The checkpoint that the replay started from.
uint64_t replay_job_start_id(const ReplayJob *job);
// The path of one of its files. It lasts until the next call.
const char *replay_job_file(ReplayJob *job, const char *name);

// Kills the process if it still runs, and removes the folder. NULL does nothing.
void replay_job_free(ReplayJob *job);

#endif
