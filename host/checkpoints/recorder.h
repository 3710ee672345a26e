// The store's work on the log of inputs that takes long, and so is done on the FileWriter's thread:
// hashing each checkpoint, and writing recordings.
#ifndef CHECKPOINTS_RECORDER_H
#define CHECKPOINTS_RECORDER_H

#include "checkpoints/file_writer.h"
#include "checkpoints/stored_log.h"

#include <pthread.h>

typedef struct Recorder {
    pthread_mutex_t *lock; // Hold it to use the log.
    StoredLog log;
    FileWriter *writer;
    atomic_uint waiting_hashes;
} Recorder;

// Has the checkpoint's hash added to the log, unless the thread is far behind.
void recorder_hash(Recorder *recorder, Checkpoint *checkpoint);

// Has the excerpt written to job.path, after all hashes so far. It fills in the rest of the job.
bool recorder_write(Recorder *recorder, const Excerpt *excerpt, FileJob job, Diag *diag);

#endif
