#include "control/local_executor.h"

#include "control/answer.h"

typedef struct LocalJob {
    Job job;
    Request request;
} LocalJob;

static void finish(LocalJob *local)
{
    request_write_json(&local->request, &local->job.answer);
    text_add(&local->job.answer, "\n");
    request_free(&local->request);
    local->job.is_done = true;
    local->job.is_eager = false;
}

static Job *start(Executor *executor, const char *line, size_t length, const char *folder)
{
    LocalExecutor *self = (LocalExecutor *)executor;
    LocalJob *local = malloc(sizeof *local);
    if (!local)
        return NULL;
    local->job = (Job){0};
    request_start(&local->request, self->console, line, length, folder);
    local->job.is_eager = request_is_eager(&local->request);
    if (self->console->quitting && !executor->is_stopping) {
        executor->is_stopping = true;
        self->quit = &local->job;
    }
    return &local->job;
}

static void step(Executor *executor, Job *job, bool client_is_gone)
{
    LocalJob *local = (LocalJob *)job;
    if (job == ((LocalExecutor *)executor)->quit)
        return;
    if (request_poll(&local->request)) {
        finish(local);
        return;
    }
    job->is_eager = request_is_eager(&local->request);
    if (!client_is_gone || !job->is_eager)
        return;
    // This is how Ctrl-C, or closing the inspector's page, ends a long `tick`.
    request_free(&local->request);
    answer_write_stopped(&job->answer);
    *job = (Job){.is_done = true, .was_cut_short = true, .answer = job->answer};
}

static void free_job(Executor *executor, Job *job)
{
    LocalExecutor *self = (LocalExecutor *)executor;
    if (job == self->quit)
        self->quit = NULL;
    request_free(&((LocalJob *)job)->request);
    text_free(&job->answer);
    free(job);
}

void local_executor_init(LocalExecutor *self, Console *console)
{
    *self = (LocalExecutor){.executor = {start, step, .free = free_job}, .console = console};
}

void local_executor_answer_quit(LocalExecutor *self, const Diag *failure, bool ends)
{
    LocalJob *quit = (LocalJob *)self->quit;
    self->quit = NULL;
    self->console->quitting = self->executor.is_stopping = ends;
    if (!quit)
        return;
    if (failure)
        quit->request.diag = *failure;
    finish(quit);
}
