#include "supervisor/remote_executor.h"

#include "console/words.h"
#include "control/answer.h"
#include "supervisor/protocol.h"

#include <errno.h>

struct RemoteJob {
    Job job;
    Text request;    // As LINK_COMMAND holds it.
    uint64_t number; // Zero until it is sent.
    bool is_restart;
    bool may_retry; // It is `rewind load`, which must work however the host has been spoilt.
    bool host_knows_client_is_gone;
};

static void send_job(RemoteExecutor *self, RemoteJob *remote)
{
    if (!self->link || self->wants_restart || remote->number || remote->job.is_done)
        return;
    remote->number = ++self->last_sent;
    remote->host_knows_client_is_gone = false;
    const Text *request = &remote->request;
    link_post(self->link,
              (LinkMessage){LINK_COMMAND, remote->number, request->bytes, .size = request->length});
}

// `argument` may be NULL.
static bool is_command(const char *line, size_t length, const char *name, const char *argument)
{
    if (!memmem(line, length, name, strlen(name)))
        return false;
    Arena arena = {0};
    Words words = words_of_command(&arena, line, length);
    bool is = words.count == (argument ? 2 : 1) && words_have(words, 0, name) &&
              (!argument || words_have(words, 1, argument));
    arena_free(&arena);
    return is;
}

static Job *start(Executor *executor, const char *line, size_t length, const char *folder)
{
    RemoteExecutor *self = (RemoteExecutor *)executor;
    RemoteJob *remote = calloc(1, sizeof *remote);
    if (!remote)
        return NULL;
    remote->is_restart = is_command(line, length, "restart", NULL);
    remote->may_retry = self->may_replace_host && is_command(line, length, "rewind", "load");
    text_add_bytes(&remote->request, folder ? folder : "", folder ? strlen(folder) + 1 : 1);
    if (remote->is_restart)
        text_add(&remote->request, "status");
    else
        text_add_bytes(&remote->request, line, length);
    if (remote->request.failed || !array_push(&self->jobs, remote)) {
        executor->free(executor, &remote->job);
        return NULL;
    }
    self->wants_restart |= remote->is_restart;
    send_job(self, remote);
    return &remote->job;
}

static void step(Executor *executor, Job *job, bool client_is_gone)
{
    RemoteExecutor *self = (RemoteExecutor *)executor;
    RemoteJob *remote = (RemoteJob *)job;
    if (!client_is_gone || !self->link || !remote->number || remote->host_knows_client_is_gone)
        return;
    link_post(self->link, (LinkMessage){LINK_CLIENT_GONE, .number = remote->number});
    remote->host_knows_client_is_gone = true;
}

static void free_job(Executor *executor, Job *job)
{
    RemoteExecutor *self = (RemoteExecutor *)executor;
    for (uint32_t i = self->jobs.count; i-- > 0;) {
        if (&self->jobs.items[i]->job == job)
            array_remove(&self->jobs, i);
    }
    text_free(&((RemoteJob *)job)->request);
    text_free(&job->answer);
    free(job);
}

void remote_executor_init(RemoteExecutor *self)
{
    *self = (RemoteExecutor){.executor = {start, step, .free = free_job}};
}

void remote_executor_free(RemoteExecutor *self)
{
    array_free(&self->jobs);
}

void remote_executor_attach(RemoteExecutor *self, Link *link)
{
    self->link = link;
    for (uint32_t i = 0; i < self->jobs.count; i++)
        send_job(self, self->jobs.items[i]);
}

static void fail(RemoteJob *remote, const Diag *failure)
{
    answer_write_failure(failure, &remote->job.answer);
    remote->job.is_done = true;
}

static bool tells_of_exhaustion(const LinkMessage *answer)
{
    const char *const signs[] = {"\"no_memory\"", strerror(ENOMEM), strerror(EMFILE)};
    for (size_t i = 0; answer->size && i < LENGTH(signs); i++)
        if (memmem(answer->bytes, answer->size, signs[i], strlen(signs[i])))
            return true;
    return !answer->size;
}

void remote_executor_take_answer(RemoteExecutor *self, const LinkMessage *message)
{
    for (uint32_t i = 0; i < self->jobs.count; i++) {
        RemoteJob *remote = self->jobs.items[i];
        if (!remote->number || remote->number != message->number || remote->job.is_done)
            continue;
        if (remote->may_retry && self->link && tells_of_exhaustion(message)) {
            self->host_is_exhausted = true;
            return;
        }
        // Any more or fewer lines, and the client would take later answers for the wrong commands.
        const char *newline = memchr(message->bytes, '\n', message->size);
        if (!newline || newline + 1 != (const char *)message->bytes + message->size) {
            fail(remote, &(Diag){RH_ERROR_NO_MEMORY, "the host could not make its answer"});
            return;
        }
        text_add_bytes(&remote->job.answer, message->bytes, message->size);
        remote->job.is_done = true;
        remote->job.was_cut_short = message->kind == LINK_CUT_SHORT;
    }
}

static bool was_cut_off(const RemoteJob *remote, uint64_t last_begun)
{
    return remote->number && remote->number <= last_begun && !remote->job.is_done;
}

bool remote_executor_was_rewinding(const RemoteExecutor *self, uint64_t last_begun)
{
    for (uint32_t i = 0; i < self->jobs.count; i++)
        if (self->jobs.items[i]->may_retry && was_cut_off(self->jobs.items[i], last_begun))
            return true;
    return false;
}

void remote_executor_detach(RemoteExecutor *self, uint64_t last_begun, const Diag *failure)
{
    self->host_is_exhausted = false;
    self->link = NULL;
    self->last_sent = 0;
    for (uint32_t i = 0; i < self->jobs.count; i++) {
        RemoteJob *remote = self->jobs.items[i];
        if (was_cut_off(remote, last_begun) && remote->may_retry)
            remote->may_retry = false;
        else if (was_cut_off(remote, last_begun))
            fail(remote, failure);
        remote->number = 0;
    }
}

void remote_executor_answer_restart(RemoteExecutor *self, const Diag *refusal)
{
    self->wants_restart = false;
    for (uint32_t i = 0; i < self->jobs.count; i++) {
        RemoteJob *remote = self->jobs.items[i];
        if (remote->is_restart && refusal)
            fail(remote, refusal);
        remote->is_restart = false;
        send_job(self, remote);
    }
}
