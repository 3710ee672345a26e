#include "checkpoints/recorder.h"

#include "os/files.h"

#include <sys/stat.h>

static bool add_hash(const FileJob *job, uint64_t *size, Diag *diag)
{
    Recorder *recorder = job->owner;
    State *state = checkpoint_open(job->checkpoint, diag);
    StateHash hash;
    if (state && state_hash(state, &hash, diag)) {
        pthread_mutex_lock(recorder->lock);
        stored_log_set_hash(&recorder->log, job->checkpoint->info.id, hash);
        pthread_mutex_unlock(recorder->lock);
    }
    state_destroy(state);
    recorder->waiting_hashes--;
    *size = 0;
    return true;
}

// Each job that waits keeps its checkpoint in memory.
void recorder_hash(Recorder *recorder, Checkpoint *checkpoint)
{
    enum {
        MOST_WAITING = 8
    };
    if (recorder->waiting_hashes >=
        (checkpoint->info.reason == CHECKPOINT_PERIODIC ? 1 : MOST_WAITING))
        return;
    Diag ignored;
    recorder->waiting_hashes++;
    FileJob job = {.run = add_hash, .owner = recorder, .checkpoint = checkpoint, .path = ""};
    if (!file_writer_add(recorder->writer, job, &ignored))
        recorder->waiting_hashes--;
}

typedef struct RecordingFile {
    RecordingParts parts;
    Snapshot save;
    uint64_t size;
} RecordingFile;

static bool fill_file(void *user, int descriptor)
{
    RecordingFile *contents = user;
    return recording_write(descriptor, &contents->parts, &contents->save, &contents->size);
}

static bool write_file(const FileJob *job, RecordingFile *contents, Diag *diag)
{
    struct stat present;
    if (stat(job->path, &present) == 0 && present.st_size > 0 &&
        !container_file_is(&recording_container, job->path))
        return diag_fail(diag,
                         RH_ERROR_TAKEN,
                         "%s exists, and a recording replaces only another recording",
                         job->path);
    State *state = checkpoint_open(job->checkpoint, diag);
    bool done = state && (snapshot_take(&contents->save, state, NULL) || diag_no_memory(diag)) &&
                file_replace_by(job->path, fill_file, contents, diag);
    snapshot_free(&contents->save);
    state_destroy(state);
    return done;
}

static bool write_recording(const FileJob *job, uint64_t *size, Diag *diag)
{
    Recorder *recorder = job->owner;
    Excerpt excerpt = {job->checkpoint, job->last_id, .to = job->last_tick};
    RecordingFile contents = {.parts = {.from = job->checkpoint->info.tick, .to = excerpt.to}};
    Text plugins = {0};
    Text loads = {0};
    Text inputs = {0};
    pthread_mutex_lock(recorder->lock);
    contents.parts.settings = recorder->log.settings;
    bool done = stored_log_copy(&recorder->log, &excerpt, &loads, &inputs, diag);
    pthread_mutex_unlock(recorder->lock);
    checkpoint_copy_section(job->checkpoint, PLUGINS_SECTION, &plugins);
    contents.parts.plugins = (Bytes){plugins.bytes, plugins.length};
    contents.parts.loads = (Bytes){loads.bytes, loads.length};
    contents.parts.inputs = (Bytes){inputs.bytes, inputs.length};
    done = done && (!plugins.failed || diag_no_memory(diag)) && write_file(job, &contents, diag);
    *size = contents.size;
    text_free(&plugins);
    text_free(&loads);
    text_free(&inputs);
    return done;
}

bool recorder_write(Recorder *recorder, const Excerpt *excerpt, FileJob job, Diag *diag)
{
    job.run = write_recording;
    job.owner = recorder;
    job.checkpoint = excerpt->start;
    job.last_id = excerpt->last_id;
    job.last_tick = excerpt->to;
    return file_writer_add(recorder->writer, job, diag);
}
