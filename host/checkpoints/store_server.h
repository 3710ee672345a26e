// The checkpoint store: it holds a host's checkpoints and its save file, and writes the saves. It
// runs on threads of its own, in the supervisor or else in the host's process, and never runs
// plugin code. It serves one host at a time, and trusts nothing that the host sends.
#ifndef CHECKPOINTS_STORE_SERVER_H
#define CHECKPOINTS_STORE_SERVER_H

#include "base/diag.h"
#include "base/log.h"
#include "checkpoints/checkpoint_info.h"

typedef struct StoreServer StoreServer;

typedef struct StoreOptions {
    const char *save_file; // May be NULL.
    uint64_t budget;       // Bytes.
    // Is called on the store's threads. If NULL, messages go to the host's log.
    const Log *log;
} StoreOptions;

// Locks the save against other hosts (RH_ERROR_TAKEN). After a failure no file has changed.
StoreServer *store_server_create(StoreOptions options, Diag *diag);

// Disconnects, and waits for the files that are being written. NULL does nothing.
void store_server_destroy(StoreServer *server);

// Disconnects, and gives the next host its end of a new connection, which has FD_CLOEXEC. Or -1.
int store_server_connect(StoreServer *server, Diag *diag);

// Takes in all that the host has sent so far, and then hears no more from it. After a host's death,
// call this before choosing a checkpoint.
void store_server_disconnect(StoreServer *server);

// These add to an empty array, and are false if out of memory or if there is no such checkpoint.
bool store_server_list(StoreServer *server, CheckpointList *list);
bool store_server_builds(StoreServer *server, uint64_t id, CheckpointBuilds *builds);

// Begins to write a recording of the latest ticks. After a host's death, `tick` is the one that it
// died in. False if there is nothing to record. A failure to write is logged.
bool store_server_record(StoreServer *server, const char *path, uint64_t tick);

// Resolved. Empty if there is none.
const char *store_server_save_path(const StoreServer *server);

// Writes the save file from that checkpoint, and waits for it. The outcome is logged. True also if
// there is no save file.
bool store_server_save(StoreServer *server, uint64_t id);

#endif
