// A host's saving. The host's thread takes a snapshot; another checksums it and writes it. One save
// is written at a time. Call these between ticks, outside any callback or transaction.
//
// The saver logs the opening of a save and each save that fails after it was begun, so a caller
// need not. The failures that it returns at once are the caller's to report.
#ifndef PERSIST_SAVER_H
#define PERSIST_SAVER_H

#include "base/log.h"
#include "state/state.h"

typedef struct Saver Saver;

typedef struct SaverOptions {
    const char *path; // The host's save. If NULL, only requests that name a file are served.
    int64_t autosave; // Nanoseconds from one save of `path` to the next. Zero: never.
} SaverOptions;

// Locks the save against other hosts (RH_ERROR_TAKEN) and, if it exists, opens it as
// persist/restore.h says. Call it before any plugin loads. After a failure no file has changed, and
// the state and its Ecs are only fit to be freed. It logs to state->log.
Saver *saver_create(State *state, const Log *log, SaverOptions options, Diag *diag);

// Waits for the save that is being written, but starts no other. Frees every ticket. NULL does
// nothing.
void saver_free(Saver *saver);

// Whether a save was opened.
bool saver_opened(const Saver *saver);

// For PluginSetOptions.before_losing_orphans, with the Saver as `user`. Keeps the file that was
// opened under a name that nothing overwrites, once, and logs that name. True if none was opened.
bool saver_keep_opened(void *user, Diag *diag);

// The answer to one request. Read it only once it is done.
typedef struct SaveTicket {
    bool done;
    Diag diag;      // RH_OK if the data is on disk.
    char *path;     // Absolute, with links followed.
    uint64_t tick;  // Of the snapshot.
    uint64_t bytes; // Of the file.
} SaveTicket;

// Asks for a save to `path`, or with NULL to the host's own. The ticket is done once a snapshot
// taken now or later is on disk, or has failed. A file that is not a whole save of a known format,
// or that another host has locked, is never replaced. Fails at once with RH_ERROR_USAGE if there is
// no file to save to.
SaveTicket *saver_request(Saver *saver, const char *path, Diag *diag);

// Gives the ticket back, done or not. The save goes on.
void saver_release(Saver *saver, SaveTicket *ticket);

// Finishes tickets, and starts the next request or an autosave that is due. `now` is clock_now().
// It makes no system call when there is nothing to do.
void saver_poll(Saver *saver, int64_t now);

// Is readable while saver_poll has a finished save to collect.
int saver_descriptor(const Saver *saver);

// When saver_poll will start an autosave, by clock_now(). NEVER if it will not, or not before
// the descriptor is readable.
int64_t saver_deadline(const Saver *saver);

// Blocks until every ticket is done.
void saver_wait(Saver *saver);

// The last save of a clean exit: waits for the others, saves the host's file, if it has one, and
// waits for that. False if that save failed, which it has logged.
bool saver_finish(Saver *saver, Diag *diag);

#endif
