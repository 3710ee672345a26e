// A host's requests for saves, dumps and recordings. Each takes a checkpoint, which the store
// writes out while the world ticks on. One file is written at a time. Call these between ticks,
// outside any callback or transaction.
//
// The saver logs the opening of a save and each save that fails after it was begun, so a caller
// need not. The failures that it returns at once are the caller's to report.
#ifndef CHECKPOINTS_SAVER_H
#define CHECKPOINTS_SAVER_H

#include "checkpoints/store_client.h"

typedef struct Saver Saver;

typedef struct SaverOptions {
    int64_t autosave; // Nanoseconds from one save of the store's file to the next. Zero: never.
    // Takes a checkpoint of everything, and fills in its id and tick.
    bool (*take_checkpoint)(void *user, CheckpointReason reason, CheckpointInfo *info, Diag *diag);
    void *user;
} SaverOptions;

// NULL if out of memory.
Saver *saver_create(StoreClient *store, SaverOptions options);

// Waits for the file that is being written, but starts no other. Frees every ticket. NULL does
// nothing.
void saver_free(Saver *saver);

// Opens the store's save, if it has one and that exists, as persist/restore.h says. `name` is the
// file as the user spelt it.
bool saver_open(Saver *saver, State *state, const char *name, Diag *diag);

// The answer to one request. Read it only once it is done.
typedef struct SaveTicket {
    bool done;
    Diag diag;  // RH_OK if the data is on disk.
    char *path; // Absolute. A save's has its links followed.
    WrittenFile file;
} SaveTicket;

// Asks for a save or a dump to `path`, or with NULL for a save to the host's own. The ticket is
// done once a checkpoint taken now or later is on disk, or has failed. A save never replaces a file
// that is not a whole save of a known format, or that another host has locked. Fails at once with
// RH_ERROR_USAGE if there is no file to save to.
SaveTicket *saver_request(Saver *saver, FileKind kind, const char *path, Diag *diag);

// The same for a recording of that part of the log of inputs.
SaveTicket *saver_request_recording(Saver *saver, LogRange range, const char *path, Diag *diag);

// Gives the ticket back, done or not. The save goes on.
void saver_release(Saver *saver, SaveTicket *ticket);

// Finishes tickets, and starts the next request or an autosave that is due. Poll the store first.
// `now` is clock_now(). It makes no system call when there is nothing to do.
void saver_poll(Saver *saver, int64_t now);

// When saver_poll has work, by clock_now(). NEVER if it has none before the store's next answer.
int64_t saver_deadline(const Saver *saver);

// Blocks until every ticket is done.
void saver_wait(Saver *saver);

// The last save of a clean exit: waits for the others, saves the host's file, if it has one, and
// waits for that. False if that save failed, which it has logged.
bool saver_finish(Saver *saver, Diag *diag);

#endif
