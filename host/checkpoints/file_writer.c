#include "checkpoints/file_writer.h"

#include "os/files.h"
#include "os/thread.h"
#include "persist/dump.h"
#include "persist/save_file.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

typedef struct Job {
    FileJob file;
    struct Job *next;
    char path[];
} Job;

struct FileWriter {
    const Log *log;
    SaveFile save;           // After the start, only the thread changes it. Its path never changes.
    int opened;              // The save as it was at the start, until it is kept; else negative.
    char fallback[PATH_MAX]; // See write_fallback.
    bool has_thread;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    Job *jobs; // The first is being done.
    bool stopping;
    // From before the first and the latest of the loads since the last save. The first may be the
    // mistake, and the latest its cure.
    Checkpoint *before_loads[2];
};

// ---- Saves ----

typedef struct Opened {
    State *state;
    Snapshot snapshot;
} Opened;

// Close it either way.
static bool open_for_saving(Opened *opened, const Checkpoint *checkpoint, Diag *diag)
{
    *opened = (Opened){.state = checkpoint_open(checkpoint, diag)};
    if (opened->state)
        strings_free(&opened->state->switched_off); // The next run starts with all systems on.
    return opened->state &&
           (snapshot_take(&opened->snapshot, opened->state, NULL) || diag_no_memory(diag));
}

static void close_opened(Opened *opened)
{
    snapshot_free(&opened->snapshot);
    state_destroy(opened->state);
}

static void keep_world(FileWriter *writer, const Checkpoint *checkpoint, bool for_good)
{
    Opened opened;
    Diag diag;
    char kept[PATH_MAX];
    bool done = open_for_saving(&opened, checkpoint, &diag) &&
                (for_good ? save_file_keep_snapshot(&writer->save, &opened.snapshot, kept, &diag)
                          : save_file_keep_before(&writer->save, &opened.snapshot, kept, &diag));
    close_opened(&opened);
    if (!done)
        log_warning(writer->log, "cannot keep the world from before a load: %s", diag.message);
    else if (for_good)
        log_warning(writer->log, "that load lost values; the world before it is kept as %s", kept);
}

static void keep_worlds_before_loads(FileWriter *writer, const Checkpoint *saved)
{
    for (size_t i = 0; i < LENGTH(writer->before_loads); i++) {
        pthread_mutex_lock(&writer->lock);
        Checkpoint *before = writer->before_loads[i];
        // A save that was asked for before the load is not the first after it.
        if (before && before->info.id < saved->info.id)
            writer->before_loads[i] = NULL;
        else
            before = NULL;
        pthread_mutex_unlock(&writer->lock);
        if (before)
            keep_world(writer, before, false);
        checkpoint_release(before);
    }
}

// To refuse for ever would cost the world, so a file that must not be replaced is moved aside.
static bool set_aside(FileWriter *writer, const char *why, Diag *diag)
{
    char kept[PATH_MAX];
    if (!save_file_set_aside(&writer->save, kept, diag))
        return false;
    log_warning(writer->log, "%s %s; that file is kept as %s", writer->save.path, why, kept);
    return true;
}

// The file is another host's now, so this world goes beside it, in place of its last such copy.
static void write_fallback(FileWriter *writer, Snapshot *snapshot, Diag *diag)
{
    char kept[PATH_MAX];
    Diag ignored;
    diag_set(diag, RH_ERROR_TAKEN, "its lock was removed, and another host now has the file");
    if (!save_file_keep_snapshot(&writer->save, snapshot, kept, &ignored))
        return;
    if (*writer->fallback && strcmp(writer->fallback, kept) != 0)
        unlink(writer->fallback);
    memcpy(writer->fallback, kept, sizeof kept);
    diag_append(diag, "\n  this host's world is in %s", kept);
}

static bool clear_the_way(FileWriter *writer, Snapshot *snapshot, Diag *diag)
{
    bool was_lost;
    if (!save_file_relock(&writer->save, &was_lost, diag)) {
        if (diag->code == RH_ERROR_TAKEN)
            write_fallback(writer, snapshot, diag);
        return false;
    }
    if (was_lost && !save_file_is_ours(&writer->save))
        return set_aside(writer, "was written by another host after its lock was removed", diag);
    return save_file_check(&writer->save, diag) ||
           (diag->code == RH_ERROR_BAD_SAVE &&
            set_aside(writer, "was damaged or replaced while the host ran", diag));
}

static bool write_other(const char *path, Snapshot *snapshot, uint64_t *size, Diag *diag)
{
    SaveFile file;
    if (!save_file_lock(&file, path, diag))
        return false;
    bool done = save_file_check(&file, diag);
    if (done)
        done = save_file_replace(&file, snapshot, size, diag);
    else
        diag_append(diag, "\n  that file is left as it is; move it away, or name another");
    save_file_unlock(&file);
    return done;
}

static bool write_save(FileWriter *writer, const FileJob *job, uint64_t *size, Diag *diag)
{
    bool is_own = strcmp(job->path, writer->save.path) == 0;
    if (is_own)
        keep_worlds_before_loads(writer, job->checkpoint);
    Opened opened;
    bool done = open_for_saving(&opened, job->checkpoint, diag);
    if (done && is_own)
        done = clear_the_way(writer, &opened.snapshot, diag) &&
               save_file_replace(&writer->save, &opened.snapshot, size, diag);
    else if (done)
        done = write_other(job->path, &opened.snapshot, size, diag);
    close_opened(&opened);
    if (!done && !has_prefix(diag->message, job->path))
        diag_prefix(diag, "%s: ", job->path);
    if (!done)
        diag_prefix(diag, "the save failed: ");
    return done;
}

// ---- The thread ----

static bool write_dump(const FileJob *job, uint64_t *size, Diag *diag)
{
    State *state = checkpoint_open(job->checkpoint, diag);
    bool done = state && dump_to_file(&state->ecs, job->path, size, diag);
    state_destroy(state);
    return done;
}

static void run_job(FileWriter *writer, const FileJob *job)
{
    uint64_t size = 0;
    Diag diag;
    bool done = job->run                 ? job->run(job, &size, &diag)
                : job->kind == FILE_DUMP ? write_dump(job, &size, &diag)
                                         : write_save(writer, job, &size, &diag);
    if (job->done)
        job->done(job, size, done ? NULL : &diag);
}

static bool keep_for_good(const FileJob *job, uint64_t *size, Diag *diag)
{
    (void)size;
    (void)diag;
    keep_world(job->owner, job->checkpoint, true);
    return true;
}

static void *run_jobs(void *argument)
{
    FileWriter *writer = argument;
    pthread_mutex_lock(&writer->lock);
    while (writer->jobs || !writer->stopping) {
        Job *job = writer->jobs;
        if (!job) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        pthread_mutex_unlock(&writer->lock);
        run_job(writer, &job->file);
        checkpoint_release(job->file.checkpoint);
        pthread_mutex_lock(&writer->lock);
        writer->jobs = job->next;
        free(job);
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

bool file_writer_add(FileWriter *writer, FileJob file, Diag *diag)
{
    size_t path_size = strlen(file.path) + 1;
    Job *job = diag_allocated(diag, malloc(sizeof *job + path_size));
    if (!job)
        return false;
    *job = (Job){.file = file};
    job->file.path = memcpy(job->path, file.path, path_size);
    pthread_mutex_lock(&writer->lock);
    if (!writer->has_thread)
        writer->has_thread = thread_start(&writer->thread, "rehull-save", run_jobs, writer, diag);
    bool added = writer->has_thread;
    if (added) {
        Job **end = &writer->jobs;
        while (*end)
            end = &(*end)->next;
        *end = job;
        checkpoint_retain(file.checkpoint);
        pthread_cond_broadcast(&writer->changed);
    } else {
        free(job);
    }
    pthread_mutex_unlock(&writer->lock);
    return added;
}

void file_writer_wait(FileWriter *writer)
{
    pthread_mutex_lock(&writer->lock);
    while (writer->jobs)
        pthread_cond_wait(&writer->changed, &writer->lock);
    pthread_mutex_unlock(&writer->lock);
}

void file_writer_note_load(FileWriter *writer, Checkpoint *before, bool lost_values)
{
    // The world before the first tick or command is the one in the file that was opened. Nor is
    // there play to protect while no plugin runs.
    if (!*writer->save.path || before->info.flags & BEFORE_START)
        return;
    // A checkpoint lists the builds that were running first.
    if (!lost_values && (!before->builds.count || before->builds.items[0].incoming))
        return;
    Diag diag;
    FileJob job = {.checkpoint = before, .path = "", .run = keep_for_good, .owner = writer};
    if (lost_values && file_writer_add(writer, job, &diag))
        return;
    pthread_mutex_lock(&writer->lock);
    Checkpoint **place = &writer->before_loads[writer->before_loads[0] != NULL];
    checkpoint_release(*place);
    *place = checkpoint_retain(before);
    pthread_mutex_unlock(&writer->lock);
}

bool file_writer_keep_opened(FileWriter *writer, Diag *diag)
{
    if (writer->opened < 0)
        return true;
    char kept[PATH_MAX];
    if (!save_file_keep(&writer->save, writer->opened, kept, diag)) {
        diag_prefix(diag, "the load would lose saved values, and the save cannot be kept first: ");
        return false;
    }
    close(writer->opened);
    writer->opened = -1;
    log_warning(writer->log,
                "this load loses values from %s; the file as it was opened is kept as %s",
                writer->save.path,
                kept);
    return true;
}

// ---- Starting and stopping ----

static bool take_save(FileWriter *writer, const char *path, Diag *diag)
{
    char resolved[PATH_MAX];
    if (!save_file_resolve(path, resolved, diag) || !save_file_lock(&writer->save, resolved, diag))
        return false;
    writer->opened = file_open(resolved);
    if (writer->opened < 0 && errno == ENOENT)
        return true;
    return (writer->opened >= 0 && fstat(writer->opened, &writer->save.trusted) == 0) ||
           diag_errno(diag, "%s", path);
}

FileWriter *file_writer_create(const char *save_file, const Log *log, Diag *diag)
{
    FileWriter *writer = diag_allocated(diag, calloc(1, sizeof *writer));
    if (!writer)
        return NULL;
    writer->log = log;
    writer->save.lock = writer->opened = -1;
    pthread_mutex_init(&writer->lock, NULL);
    pthread_cond_init(&writer->changed, NULL);
    if (!save_file || take_save(writer, save_file, diag))
        return writer;
    file_writer_destroy(writer);
    return NULL;
}

void file_writer_destroy(FileWriter *writer)
{
    if (!writer)
        return;
    pthread_mutex_lock(&writer->lock);
    writer->stopping = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    if (writer->has_thread)
        pthread_join(writer->thread, NULL);
    for (size_t i = 0; i < LENGTH(writer->before_loads); i++)
        checkpoint_release(writer->before_loads[i]);
    save_file_unlock(&writer->save);
    if (writer->opened >= 0)
        close(writer->opened);
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
}

const char *file_writer_save_path(const FileWriter *writer)
{
    return writer->save.path;
}
