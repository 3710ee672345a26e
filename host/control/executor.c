#include "control/executor.h"

#include "control/answer.h"

void job_stop(Executor *executor, Job *job)
{
    // A step of an eager job would run more ticks.
    if (!job->is_done && !job->is_eager)
        executor->step(executor, job, false);
    if (job->is_done)
        return;
    answer_write_stopped(&job->answer);
    job->is_done = true;
}

void job_finish(Executor *executor, Job *job, Text *output)
{
    if (output->length || output->failed) {
        text_add_bytes(output, text_string(&job->answer), job->answer.length);
        output->failed |= job->answer.failed;
    } else { // An answer may be a whole dump, so it is moved where it can be.
        text_free(output);
        *output = job->answer;
        job->answer = (Text){0};
    }
    executor->free(executor, job);
}
