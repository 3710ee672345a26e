// What the command line needs of a host beyond <rehull/host.h>.
//
// Its loop sleeps on rh_host_descriptor, which also covers the host's own deadlines, and calls
// rh_host_poll only when that is readable. It keeps the clock, and calls rh_host_tick unless the
// console is paused. It serves its clients through console/console.h.
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include "checkpoints/checkpoint_info.h"
#include "console/console.h"

#include <rehull/host.h>

// For a host whose checkpoint store is in another process.
typedef struct HostLink {
    int store;           // From store_server_connect. The host closes it, also if it fails.
    uint64_t resume;     // The checkpoint to start from, in place of the save. Zero: none.
    bool without_builds; // Its plugins are not loaded.
    KeptFds *kept_fds;   // If not NULL, the host takes these over, and leaves none there.
} HostLink;

// As rh_host_create, but a failure is not logged. With a NULL link it runs its own store. With one,
// options->save_file serves only to name the store's save in messages.
rh_host *host_create(const rh_host_options *options, const HostLink *given, Diag *diag);

// Takes a checkpoint, and waits until the store has it.
bool host_checkpoint(rh_host *host, CheckpointReason reason, Diag *diag);

// For requests, and for `paused`, `quitting`, `rate`, the tick's number and the slowest system.
Console *host_console(rh_host *host);

const Log *host_log(const rh_host *host);

typedef enum StartState {
    START_PENDING,
    START_COMPLETE, // Every plugin loaded.
    START_PARTIAL,  // Some did not, and the log says why.
} StartState;

// Begins to load what it can of the plugins at these paths, and with `watch` keeps them loaded.
// Fails, unlogged, only for a path that cannot be read, or for want of memory or a thread. Then
// poll the host for as long as host_start_state is pending. Call it once.
bool host_start(rh_host *host, const char *const *paths, uint32_t count, bool watch, Diag *diag);
StartState host_start_state(rh_host *host);

// As host_start with `watch`, for a host that is not the first of its run. It leaves out the builds
// that are running or listed, until their files change.
bool host_start_again(rh_host *host,
                      const char *const *paths,
                      uint32_t count,
                      const uint64_t *kept_out,
                      uint32_t kept_out_count,
                      Diag *diag);
// The loading goes on, but the host counts as started.
void host_stop_waiting_for_start(rh_host *host);

// Polls the request, and the host if need be, until the request is done.
void host_finish_request(rh_host *host, Request *request);

// Applies the scene to the main world, unless a save was opened or the world has run. A failure is
// not logged.
bool host_apply_first_scene(rh_host *host, const char *path, Diag *diag);

// Makes the final save, if one is due. A failure is logged.
bool host_save_last(rh_host *host);

// As rh_host_destroy, but the save is left as it was.
void host_discard(rh_host *host);

#endif
