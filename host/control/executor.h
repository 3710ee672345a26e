// Where the servers' console lines run: on a console of this process (local_executor.h), or in the
// host process of a supervisor. An implementation's structs start with these.
#ifndef CONTROL_EXECUTOR_H
#define CONTROL_EXECUTOR_H

#include "base/text.h"

// One line, from when it is started until its answer has been taken.
typedef struct Job {
    bool is_done;
    bool is_eager;      // Another step would make progress at once.
    bool was_cut_short; // It was a long `tick`, and its client went away.
    Text answer;        // Once it is done: a line of JSON, with its newline.
} Job;

typedef struct Executor Executor;

struct Executor {
    // The arguments are as request_start's. NULL if out of memory.
    Job *(*start)(Executor *executor, const char *line, size_t length, const char *folder);
    // Does a bounded piece of a job that is not done.
    void (*step)(Executor *executor, Job *job, bool client_is_gone);
    // Done or not.
    void (*free)(Executor *executor, Job *job);
    // The host is about to end. Servers then start no job, and send no answer until they are
    // destroyed, so that whoever has the answer to `quit` may use the save.
    bool is_stopping;
};

// Makes it done: with its own answer if that is at hand, or else with the news that the host stops.
void job_stop(Executor *executor, Job *job);
// Adds the answer of a job that is done to `output`, and frees the job.
void job_finish(Executor *executor, Job *job, Text *output);

#endif
