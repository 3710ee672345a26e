// The host's end of the checkpoint store. Call these between ticks, outside any transaction.
//
// To take a checkpoint, the host copies the pieces that changed into a shared buffer, makes that
// read-only, and goes on. The store does the rest. From then on the checkpoint outlives this
// process.
#ifndef CHECKPOINTS_STORE_CLIENT_H
#define CHECKPOINTS_STORE_CLIENT_H

#include "base/log.h"
#include "checkpoints/messages.h"
#include "os/shared_memory.h"
#include "persist/recording.h"

#include <limits.h>

typedef struct StoreClient {
    int socket; // Readable when store_client_poll has work.
    const Log *log;
    char save_path[PATH_MAX]; // Resolved. Empty if the store has no save file.

    // The answer to the latest MESSAGE_WRITE.
    bool is_writing;
    WrittenFile written;
    Diag write_failure;

    // Set it after a message that the store will follow with a line for the log.
    bool awaits_log;

    // The rest is private.
    SharedMemory buffer;
    void (*wait_for_borrower)(void *borrower);
    void *borrower;
    uint64_t next_id;
    Map versions;      // Of the pieces that the store has from the last checkpoint.
    bool is_taking;    // The store has yet to say that it is done with the buffer.
    bool is_failing;   // The last checkpoint failed, and the log has said so.
    Diag take_failure; // Of the last checkpoint.
    Inbox inbox;
} StoreClient;

typedef struct CheckpointRequest {
    CheckpointReason reason;
    uint32_t flags;
    const char *name;               // May be NULL.
    bool only_if_changed;           // Takes none if all is as in the last one.
    const CheckpointBuilds *builds; // May be NULL.
} CheckpointRequest;

// Takes over the socket. Close the client either way.
bool store_client_open(StoreClient *client,
                       int socket,
                       RecordedSettings settings,
                       const Log *log,
                       Diag *diag);
void store_client_close(StoreClient *client);

// Takes in what the store has sent, without waiting. It makes no system call if nothing is awaited.
void store_client_poll(StoreClient *client);

// A checkpoint is taken in three steps, so that the caller can add a PLUGINS_SECTION to the
// snapshot. The first waits for the store to be done with the one before. With `whole`, it copies
// even what seems unchanged in the state. The snapshot is as for snapshot_retake.
bool store_client_begin(StoreClient *client,
                        State *state,
                        bool whole,
                        Snapshot *snapshot,
                        Diag *diag);
// *id is zero if none was needed. *copied is how many bytes had changed.
bool store_client_send(StoreClient *client,
                       const Snapshot *snapshot,
                       const CheckpointRequest *request,
                       uint64_t *id,
                       uint64_t *copied,
                       Diag *diag);
// Waits for the store to have the last checkpoint, and fails if it could not take it.
bool store_client_confirm(StoreClient *client, Diag *diag);

// Logs the failure, unless the checkpoint before failed too.
void store_client_report_failure(StoreClient *client, const Diag *failure);
// Has the next checkpoint copy everything. Call it when another State takes over.
void store_client_forget_pieces(StoreClient *client);

typedef struct StoreUsage {
    uint64_t bytes;
    uint64_t budget;
} StoreUsage;

// Adds to an empty list. `usage` may be NULL.
bool store_client_list(StoreClient *client, CheckpointList *list, StoreUsage *usage, Diag *diag);

// Gives the flattened checkpoint, which is good until the client next takes or fetches one.
bool store_client_fetch(StoreClient *client, const CheckpointInfo *info, Bytes *flat, Diag *diag);

// Lets another thread read what was fetched. The client calls `wait` before it next uses the
// buffer.
void store_client_lend_buffer(StoreClient *client, void (*wait)(void *borrower), void *borrower);

// Begins to write a file, which clears `is_writing` when it is done. One at a time.
bool store_client_write(StoreClient *client,
                        uint64_t id,
                        FileKind kind,
                        LogRange range,
                        const char *path,
                        Diag *diag);
void store_client_await_write(StoreClient *client);

// Sends a message and waits for its answer, whose body lasts until the next call.
bool store_client_ask(StoreClient *client, Message message, Message *answer, Diag *diag);
// For a message that has no answer.
void store_client_tell(StoreClient *client, Message message);

#endif
