// Writes files from checkpoints, one at a time, on a thread of its own. It owns the host's save
// file and its lock.
//
// A checkpoint is first opened into a State, which checks all of it. So a host whose memory was
// damaged cannot put a torn world in place of a good save.
#ifndef CHECKPOINTS_FILE_WRITER_H
#define CHECKPOINTS_FILE_WRITER_H

#include "base/log.h"
#include "checkpoints/checkpoint.h"

typedef struct FileWriter FileWriter;

typedef struct FileJob {
    FileKind kind;
    Checkpoint *checkpoint;
    const char *path; // A save's is resolved.
    // Is called on the writer's thread. `failure` is NULL if the file is on disk. May be NULL.
    void (*done)(const struct FileJob *job, uint64_t size, const Diag *failure);
    void *user;
    uint64_t tag;

    // For work other than a save or a dump: what does it, and what that needs.
    bool (*run)(const struct FileJob *job, uint64_t *size, Diag *diag);
    void *owner;
    uint64_t last_id;
    uint64_t last_tick;
} FileJob;

// Locks the save, unless `save_file` is NULL. The log is called on any thread.
FileWriter *file_writer_create(const char *save_file, const Log *log, Diag *diag);
// Finishes the jobs first. NULL does nothing.
void file_writer_destroy(FileWriter *writer);

// The save's resolved path, or "" if there is none.
const char *file_writer_save_path(const FileWriter *writer);

// Copies the path and retains the checkpoint.
bool file_writer_add(FileWriter *writer, FileJob job, Diag *diag);
// Blocks until every job is done.
void file_writer_wait(FileWriter *writer);

// Tells of a load that succeeded. The world before it is kept beside the save: at once and for good
// if the load lost values, and otherwise with the next save.
void file_writer_note_load(FileWriter *writer, Checkpoint *before, bool lost_values);

// Keeps the save as it was when the writer was made, once, under a name that nothing overwrites.
bool file_writer_keep_opened(FileWriter *writer, Diag *diag);

#endif
