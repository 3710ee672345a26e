// Requests wait in a queue. When no file is being written, the first takes a checkpoint and every
// other for the same file shares it. An autosave is a request that nobody waits for.
#include "checkpoints/saver.h"

#include "os/clock.h"
#include "os/files.h"
#include "persist/restore.h"
#include "persist/save_file.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

typedef struct SaveRequest {
    SaveTicket ticket;
    FileKind kind;
    LogRange range;
    bool own;      // It is for the host's file.
    bool started;  // The job is for it.
    bool released; // Nobody waits for it.
} SaveRequest;

typedef struct SaveJob {
    bool running; // It has yet to be collected.
    const SaveRequest *request;
    Diag diag;
} SaveJob;

struct Saver {
    StoreClient *store;
    const Log *log;
    SaverOptions options;
    int64_t autosave_due;
    Diag failure; // Of the latest save of the host's file.
    ARRAY(SaveRequest *) requests;
    SaveJob job;
};

static const char *own_path(const Saver *saver)
{
    return saver->store->save_path;
}

static void start_job(Saver *saver, const SaveRequest *first, int64_t now)
{
    SaveJob *job = &saver->job;
    *job = (SaveJob){.running = true, .request = first};
    const char *path = first->ticket.path;
    for (uint32_t i = 0; i < saver->requests.count; i++) {
        SaveRequest *request = saver->requests.items[i];
        request->started = !request->ticket.done && request->kind == first->kind &&
                           strcmp(request->ticket.path, path) == 0;
    }
    if (first->own)
        saver->autosave_due = now + saver->options.autosave;
    CheckpointInfo taken = {0};
    CheckpointReason reason = first->released ? CHECKPOINT_PERIODIC : CHECKPOINT_MANUAL;
    if (!saver->options.take_checkpoint(saver->options.user, reason, &taken, &job->diag) ||
        !store_client_write(saver->store, taken.id, first->kind, first->range, path, &job->diag))
        diag_prefix(&job->diag,
                    "the %s failed: %s: ",
                    (const char *[]){"save", "dump", "recording"}[first->kind],
                    path);
}

// The first that is not done, of any file or of the host's.
static SaveRequest *first_pending(const Saver *saver, bool only_own)
{
    for (uint32_t i = 0; i < saver->requests.count; i++) {
        SaveRequest *request = saver->requests.items[i];
        if (!request->ticket.done && (request->own || !only_own))
            return request;
    }
    return NULL;
}

static void start_next(Saver *saver, int64_t now)
{
    const SaveRequest *request = saver->job.running ? NULL : first_pending(saver, false);
    if (request)
        start_job(saver, request, now);
}

static void free_request(SaveRequest *request)
{
    if (request)
        free(request->ticket.path);
    free(request);
}

static void sweep_requests(Saver *saver)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < saver->requests.count; i++) {
        SaveRequest *request = saver->requests.items[i];
        if (request->released && request->ticket.done)
            free_request(request);
        else
            saver->requests.items[kept++] = request;
    }
    saver->requests.count = kept;
}

// Autosaves that keep failing in one way are reported once, and so is their recovery.
static void log_job(Saver *saver)
{
    const SaveJob *job = &saver->job;
    const Log *log = saver->log;
    const SaveRequest *request = job->request;
    bool repeats =
        request->own && request->released && strcmp(job->diag.message, saver->failure.message) == 0;
    if (job->diag.code && !repeats && request->kind == FILE_SAVE)
        log_error(log, "%s", job->diag.message);
    if (!request->own)
        return;
    if (!job->diag.code && saver->failure.code)
        log_info(log, "saving to %s works again", request->ticket.path);
    saver->failure = job->diag;
}

// Waits for the job, if need be.
static void collect_job(Saver *saver)
{
    SaveJob *job = &saver->job;
    store_client_await_write(saver->store);
    if (!job->diag.code)
        job->diag = saver->store->write_failure;
    job->running = false;
    log_job(saver);
    for (uint32_t i = 0; i < saver->requests.count; i++) {
        SaveRequest *request = saver->requests.items[i];
        if (!request->started)
            continue;
        request->started = false;
        request->ticket.done = true;
        request->ticket.diag = job->diag;
        request->ticket.file = saver->store->written;
    }
    sweep_requests(saver);
}

static SaveRequest *add_request(Saver *saver, FileKind kind, const char *resolved)
{
    SaveRequest *request = calloc(1, sizeof *request);
    if (!request || !(request->ticket.path = strdup(resolved)) ||
        !array_push(&saver->requests, request)) {
        free_request(request);
        return NULL;
    }
    request->kind = kind;
    request->own = kind == FILE_SAVE && strcmp(resolved, own_path(saver)) == 0;
    return request;
}

static bool choose_target(const Saver *saver, const char *path, char *resolved, Diag *diag)
{
    if (!path && !*own_path(saver))
        return diag_fail(diag,
                         RH_ERROR_USAGE,
                         "the host was started without --save, so name a file: save FILE");
    if (!path) {
        path_format(resolved, "%s", own_path(saver));
        return true;
    }
    if (!save_file_resolve(path, resolved, diag))
        return false;
    if (save_file_is_kept(resolved) && strcmp(resolved, own_path(saver)) != 0)
        return diag_fail(diag, RH_ERROR_TAKEN, "%s: a kept save is never overwritten", path);
    return true;
}

SaveTicket *saver_request(Saver *saver, FileKind kind, const char *path, Diag *diag)
{
    char resolved[PATH_MAX];
    if (kind == FILE_SAVE && !choose_target(saver, path, resolved, diag))
        return NULL;
    SaveRequest *request = add_request(saver, kind, kind == FILE_SAVE ? resolved : path);
    if (!request) {
        diag_set(diag, RH_ERROR_NO_MEMORY, "%s: out of memory", path ? path : own_path(saver));
        return NULL;
    }
    start_next(saver, clock_now());
    return &request->ticket;
}

SaveTicket *saver_request_recording(Saver *saver, LogRange range, const char *path, Diag *diag)
{
    SaveRequest *request = diag_allocated(diag, add_request(saver, FILE_RECORDING, path));
    if (!request)
        return NULL;
    request->range = range;
    start_next(saver, clock_now());
    return &request->ticket;
}

void saver_release(Saver *saver, SaveTicket *ticket)
{
    ((SaveRequest *)ticket)->released = true;
    sweep_requests(saver);
}

static void request_autosave(Saver *saver, int64_t now)
{
    SaveRequest *request = add_request(saver, FILE_SAVE, own_path(saver));
    if (request) {
        request->released = true;
        return;
    }
    saver->autosave_due = now + saver->options.autosave;
    log_error(saver->log, "the save failed: %s: out of memory", own_path(saver));
}

void saver_poll(Saver *saver, int64_t now)
{
    if (saver->store->is_writing)
        return;
    if (saver->job.running)
        collect_job(saver);
    if (now >= saver_deadline(saver) && !first_pending(saver, true))
        request_autosave(saver, now);
    start_next(saver, now);
}

int64_t saver_deadline(const Saver *saver)
{
    if (saver->job.running)
        return saver->store->is_writing ? NEVER : 0;
    return saver->options.autosave ? saver->autosave_due : NEVER;
}

void saver_wait(Saver *saver)
{
    while (saver->job.running) {
        collect_job(saver);
        start_next(saver, clock_now());
    }
}

bool saver_finish(Saver *saver, Diag *diag)
{
    saver_wait(saver);
    if (!*own_path(saver))
        return true;
    SaveTicket *ticket = saver_request(saver, FILE_SAVE, NULL, diag);
    if (!ticket) {
        log_error(saver->log, "%s", diag->message);
        return false;
    }
    saver_wait(saver);
    bool done = !ticket->diag.code;
    if (done)
        log_info(saver->log, "saved %s at tick %" PRIu64, ticket->path, ticket->file.to);
    else
        *diag = ticket->diag;
    saver_release(saver, ticket);
    return done;
}

// Whoever moved a damaged save away may have meant to go on from the one before it.
static void warn_of_previous(const Saver *saver, const char *path)
{
    char previous[PATH_MAX];
    if (save_file_find_previous(path, previous))
        log_warning(saver->log,
                    "%s does not exist, so the world starts empty\n"
                    "%s does, and the second save from now will replace it",
                    path,
                    previous);
}

bool saver_open(Saver *saver, State *state, const char *name, Diag *diag)
{
    if (!*own_path(saver))
        return true;
    int descriptor = file_open(own_path(saver));
    if (descriptor < 0 && errno == ENOENT) {
        warn_of_previous(saver, name);
        return true;
    }
    if (descriptor < 0)
        return diag_errno(diag, "%s", name);
    bool opened = restore_descriptor(state, descriptor, name, diag);
    close(descriptor);
    if (opened)
        log_info(saver->log, "opened %s at tick %" PRIu64, name, state->tick);
    return opened;
}

Saver *saver_create(StoreClient *store, SaverOptions options)
{
    Saver *saver = malloc(sizeof *saver);
    options.autosave = *store->save_path ? MIN(options.autosave, INT64_MAX / 2) : 0;
    if (saver)
        *saver =
            (Saver){store, store->log, options, .autosave_due = clock_now() + options.autosave};
    return saver;
}

void saver_free(Saver *saver)
{
    if (!saver)
        return;
    if (saver->job.running)
        collect_job(saver);
    for (uint32_t i = 0; i < saver->requests.count; i++)
        free_request(saver->requests.items[i]);
    array_free(&saver->requests);
    free(saver);
}
