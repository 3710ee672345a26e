// What a host is made of. Only this folder sees it.
#ifndef RUNTIME_PARTS_H
#define RUNTIME_PARTS_H

#include "checkpoints/saver.h"
#include "checkpoints/store_server.h"
#include "loader/loader.h"
#include "rewind/timeline.h"
#include "runtime/alarm.h"
#include "runtime/runtime.h"

struct rh_host {
    Log caller_log;
    Log log;           // Passes messages on to the caller's.
    uint32_t logging;  // While not zero, the caller's log is running.
    Schedule schedule; // Its state is the host's to destroy.
    PluginSet plugin_set;
    StoreServer *own_store; // NULL if another process has the store.
    Timeline timeline;
    Saver *saver;
    Loader *loader;
    Console console;
    Alarm alarm;

    uint64_t followed_changes; // The plugin set's, when the kept descriptors were last seen to.
    LoadRequest *start;        // Of host_start, until it is done.
    StartState start_state;
    bool has_opened;       // The world came from a save, or from a checkpoint of one that had run.
    bool last_load_failed; // The program's latest load, watch or attach failed.

    Text answer; // Of rh_host_command.
    rh_error error;
    Text error_text;
};

// Does what is ready.
void host_poll(rh_host *host);

// Call it after a tick, a phase or a command.
void host_note_work(rh_host *host);

// Call it after anything that may have changed the worlds or the plugins.
void host_settle(rh_host *host);

#endif
