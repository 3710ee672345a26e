// Requests wait in a queue. When no save is being written, the first takes a snapshot and every
// other for the same file shares it. An autosave is a request that nobody waits for.
#include "persist/saver.h"

#include "os/clock.h"
#include "os/files.h"
#include "os/thread.h"
#include "os/wait.h"
#include "persist/restore.h"
#include "persist/save_file.h"
#include "persist/snapshot.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

typedef struct SaveRequest {
    SaveTicket ticket;
    bool own;      // It is for the host's file.
    bool started;  // The job is for it.
    bool released; // Nobody waits for it.
} SaveRequest;

// From its start until `finished`, the job and the host's SaveFile are the writer's.
typedef struct SaveJob {
    bool running;
    bool threaded;
    atomic_bool finished;
    pthread_t thread;
    const SaveRequest *request;
    Snapshot snapshot;
    uint64_t tick;
    uint64_t bytes;
    Diag diag;
    char set_aside[PATH_MAX]; // Where a foreign file in the save's place went, if there was one.
} SaveJob;

struct Saver {
    State *state;
    const Log *log;
    bool has_file;
    SaveFile file;
    bool opened;
    int original; // The file that was opened, until it is kept; else negative.
    int completion;
    int64_t autosave;
    int64_t autosave_due;
    Diag failure; // Of the latest save of the host's file.
    ARRAY(SaveRequest *) requests;
    SaveJob job;
};

// Something else may have been put in the save's place while the host ran. To refuse for ever would
// cost the world, so that file is moved aside.
static bool write_own(Saver *saver, const Bytes *sections)
{
    SaveJob *job = &saver->job;
    if (!save_file_check(&saver->file, &job->diag)) {
        char kept[PATH_MAX];
        if (job->diag.code != RH_ERROR_BAD_SAVE ||
            !save_file_set_aside(&saver->file, kept, &job->diag))
            return false;
        memcpy(job->set_aside, kept, sizeof kept);
    }
    return save_file_replace(&saver->file, sections, &job->bytes, &job->diag);
}

static bool write_other(SaveJob *job, SaveFile *file, const Bytes *sections)
{
    if (save_file_check(file, &job->diag))
        return save_file_replace(file, sections, &job->bytes, &job->diag);
    diag_append(&job->diag, "\n  that file is left as it is; move it away, or name another");
    return false;
}

static bool write_job(Saver *saver)
{
    SaveJob *job = &saver->job;
    const char *path = job->request->ticket.path;
    SaveFile other = {.lock = -1};
    if (!job->request->own && !save_file_lock(&other, path, &job->diag))
        return false;
    Bytes sections[SECTION_COUNT];
    bool done = snapshot_finish(&job->snapshot, sections) || diag_no_memory(&job->diag);
    if (done)
        done = job->request->own ? write_own(saver, sections) : write_other(job, &other, sections);
    save_file_unlock(&other);
    if (!done)
        diag_prefix(&job->diag, "%s: ", path);
    return done;
}

static void end_job(Saver *saver, bool done)
{
    SaveJob *job = &saver->job;
    if (done)
        job->diag = (Diag){0};
    else
        diag_prefix(&job->diag, "the save failed: ");
    snapshot_free(&job->snapshot);
    job->finished = true;
    bell_ring(saver->completion);
}

static void *run_job(void *saver)
{
    end_job(saver, write_job(saver));
    return NULL;
}

static void start_job(Saver *saver, const SaveRequest *first, int64_t now)
{
    SaveJob *job = &saver->job;
    *job = (SaveJob){.running = true, .request = first, .tick = saver->state->tick};
    for (uint32_t i = 0; i < saver->requests.count; i++) {
        SaveRequest *request = saver->requests.items[i];
        request->started =
            !request->ticket.done && strcmp(request->ticket.path, first->ticket.path) == 0;
    }
    if (first->own)
        saver->autosave_due = now + saver->autosave;
    if (!snapshot_take(&job->snapshot, saver->state)) {
        diag_set(&job->diag, RH_ERROR_NO_MEMORY, "%s: out of memory", first->ticket.path);
        end_job(saver, false);
        return;
    }
    Diag ignored;
    job->threaded = thread_start(&job->thread, "rehull-save", run_job, saver, &ignored);
    // A long pause is better than no save.
    if (!job->threaded)
        run_job(saver);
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
    if (*job->set_aside)
        log_warning(log,
                    "%s was damaged or replaced while the host ran; that file is kept as %s",
                    request->ticket.path,
                    job->set_aside);
    bool repeats =
        request->own && request->released && strcmp(job->diag.message, saver->failure.message) == 0;
    if (job->diag.code && !repeats)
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
    if (job->threaded)
        pthread_join(job->thread, NULL);
    bell_silence(saver->completion);
    job->running = false;
    log_job(saver);
    for (uint32_t i = 0; i < saver->requests.count; i++) {
        SaveRequest *request = saver->requests.items[i];
        if (!request->started)
            continue;
        request->started = false;
        request->ticket.done = true;
        request->ticket.diag = job->diag;
        request->ticket.tick = job->tick;
        request->ticket.bytes = job->bytes;
    }
    sweep_requests(saver);
}

static SaveRequest *add_request(Saver *saver, const char *resolved)
{
    SaveRequest *request = calloc(1, sizeof *request);
    if (!request || !(request->ticket.path = strdup(resolved)) ||
        !array_push(&saver->requests, request)) {
        free_request(request);
        return NULL;
    }
    request->own = saver->has_file && strcmp(resolved, saver->file.path) == 0;
    return request;
}

static bool choose_target(const Saver *saver, const char *path, char *resolved, Diag *diag)
{
    if (!path && !saver->has_file)
        return diag_fail(diag,
                         RH_ERROR_USAGE,
                         "the host was started without --save, so name a file: save FILE");
    if (!path) {
        memcpy(resolved, saver->file.path, sizeof saver->file.path);
        return true;
    }
    if (!save_file_resolve(path, resolved, diag))
        return false;
    if (save_file_is_kept(resolved) && strcmp(resolved, saver->file.path) != 0)
        return diag_fail(diag, RH_ERROR_TAKEN, "%s: a kept save is never overwritten", path);
    return true;
}

SaveTicket *saver_request(Saver *saver, const char *path, Diag *diag)
{
    char resolved[PATH_MAX];
    if (!choose_target(saver, path, resolved, diag))
        return NULL;
    SaveRequest *request = add_request(saver, resolved);
    if (!request) {
        diag_set(diag, RH_ERROR_NO_MEMORY, "the save failed: %s: out of memory", resolved);
        return NULL;
    }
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
    SaveRequest *request = add_request(saver, saver->file.path);
    if (request) {
        request->released = true;
        return;
    }
    saver->autosave_due = now + saver->autosave;
    log_error(saver->log, "the save failed: %s: out of memory", saver->file.path);
}

void saver_poll(Saver *saver, int64_t now)
{
    if (saver->job.running && !saver->job.finished)
        return;
    if (saver->job.running)
        collect_job(saver);
    if (now >= saver_deadline(saver) && !first_pending(saver, true))
        request_autosave(saver, now);
    start_next(saver, now);
}

int saver_descriptor(const Saver *saver)
{
    return saver->completion;
}

int64_t saver_deadline(const Saver *saver)
{
    return saver->autosave && !saver->job.running ? saver->autosave_due : NEVER;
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
    if (!saver->has_file)
        return true;
    SaveTicket *ticket = saver_request(saver, NULL, diag);
    if (!ticket) {
        log_error(saver->log, "%s", diag->message);
        return false;
    }
    saver_wait(saver);
    bool done = !ticket->diag.code;
    if (done)
        log_info(saver->log, "saved %s at tick %" PRIu64, ticket->path, ticket->tick);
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

static bool open_file(Saver *saver, const char *path, Diag *diag)
{
    char resolved[PATH_MAX];
    if (!save_file_resolve(path, resolved, diag) || !save_file_lock(&saver->file, resolved, diag))
        return false;
    saver->has_file = true;
    saver->original = file_open(resolved);
    if (saver->original < 0 && errno == ENOENT) {
        warn_of_previous(saver, path);
        return true;
    }
    if (saver->original < 0 || fstat(saver->original, &saver->file.trusted) != 0)
        return diag_errno(diag, "%s", path);
    if (!restore_descriptor(saver->state, saver->original, path, diag))
        return false;
    saver->opened = true;
    log_info(saver->log, "opened %s at tick %" PRIu64, path, saver->state->tick);
    return true;
}

Saver *saver_create(State *state, const Log *log, SaverOptions options, Diag *diag)
{
    Saver *saver = diag_allocated(diag, calloc(1, sizeof *saver));
    if (!saver)
        return NULL;
    saver->state = state;
    saver->log = log;
    saver->file.lock = -1;
    saver->original = -1;
    saver->completion = bell_open(diag);
    if (saver->completion < 0 || (options.path && !open_file(saver, options.path, diag))) {
        saver_free(saver);
        return NULL;
    }
    saver->autosave = options.path ? MIN(options.autosave, INT64_MAX / 2) : 0;
    saver->autosave_due = clock_now() + saver->autosave;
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
    save_file_unlock(&saver->file);
    if (saver->original >= 0)
        close(saver->original);
    if (saver->completion >= 0)
        close(saver->completion);
    free(saver);
}

bool saver_opened(const Saver *saver)
{
    return saver->opened;
}

bool saver_keep_opened(void *user, Diag *diag)
{
    Saver *saver = user;
    if (saver->original < 0)
        return true;
    char kept[PATH_MAX];
    if (!save_file_keep(&saver->file, saver->original, kept, diag)) {
        diag_prefix(diag, "the load would lose saved values, and the save cannot be kept first: ");
        return false;
    }
    close(saver->original);
    saver->original = -1;
    log_warning(saver->log,
                "this load loses values from %s; the file as it was opened is kept as %s",
                saver->file.path,
                kept);
    return true;
}
