// Hosts plugins inside your own program, which keeps its main loop. Link with librehull.
//
// Unless its comment says otherwise, each function follows these rules.
// - Use a host on one thread, the one that made it. A process may have any number of hosts.
// - It returns false or null on failure, and rh_host_last_error then says why.
// - It copies the strings that it is given.
// - From inside one of that host's callbacks, the log's included, it fails with RH_ERROR_MISUSE.
// - It never prints and never ends the process.
#ifndef REHULL_HOST_H
#define REHULL_HOST_H

#include "abi.h"

#ifdef __cplusplus
#define RH_HOST_API extern "C" __attribute__((visibility("default")))
#else
#define RH_HOST_API extern __attribute__((visibility("default")))
#endif

typedef struct rh_host rh_host;

// What a load does to the values of a component whose layout has changed.
typedef uint32_t rh_layout_policy;
enum {
    RH_LAYOUT_DROP = 0,    // Drops them, unless the component has RH_MIGRATE.
    RH_LAYOUT_MIGRATE = 1, // Carries them over by field name.
    RH_LAYOUT_REFUSE = 2,  // Refuses any load that would lose data.
};

// For the options in which zero means the default: none at all.
#define RH_HOST_NONE UINT32_MAX

// Zero it, set struct_size, and then set what should differ from the defaults. It may grow at its
// end. A library that is older than this header refuses an option that it does not know.
typedef struct rh_host_options {
    uint32_t struct_size; // sizeof(rh_host_options).
    rh_layout_policy on_layout_change;

    // Gets each message, on the host's thread, as printable UTF-8 with no final newline. The text
    // lasts until it returns. Null: messages are discarded.
    void (*log)(void *user, rh_log_level level, const char *message);
    void *log_user;

    // The save to open, if it exists, and to write. Null: nothing is saved unless a file is named.
    const char *save_file;
    // The path of the `rehull` program, which tries each build in a process of its own first.
    // Null: builds go untried, so a constructor that crashes ends your program; the log says so.
    const char *trial_program;
    // The folder that holds rehull/plugin.h, for plugins that are compiled from source. Null: only
    // the compiler's own include path and compile_flags.txt are searched.
    const char *sdk_include;

    float dt;               // Seconds a tick. Default: 1/60.
    float autosave_seconds; // Needs save_file. Default: never.
    // How long one callback may run. Needs catch_signals. Default: 2000, or none if `checked`.
    uint32_t budget_ms;
    // For how long a fault rolls a new build back instead of suspending it. Default: 60.
    uint32_t probation_ticks;
    uint32_t threads; // That share parallel systems, the host's own included. Default: 1.

    // Installs handlers for the process's fault signals, so that a plugin that crashes or hangs is
    // contained. A fault outside any plugin goes to the handler that was there before.
    bool catch_signals;
    bool checked;     // Makes the use of a stale component pointer fault at once. It is slow.
    bool manual_draw; // rh_host_tick leaves out RH_PHASE_DRAW: run it with rh_host_run_phase.
    bool reserved;    // False.

    // The memory that checkpoints may take, in MiB. Default: 256. RH_HOST_NONE: none is taken
    // unasked. The console's `checkpoint`, `rewind` and `recover` use them; see rh_host_command.
    uint64_t checkpoint_memory;
} rh_host_options;

// Makes a host, and opens its save. Null options are all defaults. On failure it logs the cause,
// and no file has changed. Unless `error` is null, it is given the code, or RH_OK.
RH_HOST_API rh_host *rh_host_create(const rh_host_options *options, rh_error *error);

// Writes the save, runs the unload hooks, and frees the host. What those hooks change is not saved.
// A host that has run no tick, phase or command leaves its save alone, unless its last load, watch
// or attach succeeded. False if the save failed, which is logged; the host is gone even so. From
// inside a callback it is false and does nothing. A null host is true.
RH_HOST_API bool rh_host_destroy(rh_host *host);

// Loads or reloads the plugins at these paths, all or none, and returns when that is done. A path
// is a shared object, a C or C++ source, or a folder of these. The outcome is also logged.
RH_HOST_API bool rh_host_load(rh_host *host, const char *const *paths, uint32_t count);

// Loads what it can of the plugins at these paths, and returns when that is done: false if any did
// not load. Either way, rh_host_poll from then on loads them again as their files change or appear.
// A build that fails is logged, and the old one keeps running.
RH_HOST_API bool rh_host_watch(rh_host *host, const char *const *paths, uint32_t count);

// Makes the program's own declarations a plugin of this host: pass &rh_plugin, which RH_PLUGIN
// defines. Any number of hosts may attach it. The result is the main world as that plugin sees it.
// Use it between ticks as a load hook would, until the host is destroyed: nothing can unload it.
RH_HOST_API rh_world *rh_host_attach(rh_host *host, const rh_manifest *manifest);

// A descriptor that is readable when rh_host_poll has work, for a loop that sleeps in poll or
// epoll. It is the same for as long as the host lives. Never read or close it. It cannot fail.
RH_HOST_API int rh_host_descriptor(const rh_host *host);

// Does what is ready, without waiting: takes in builds and data files, takes checkpoints, starts
// and finishes saves. Call it once a frame, or when the descriptor is readable. Their failures are
// only logged.
RH_HOST_API bool rh_host_poll(rh_host *host);

// Advances every world by one tick, unless the console's `pause` holds. A plugin's fault is logged
// and dealt with, and is no failure of this call.
RH_HOST_API bool rh_host_tick(rh_host *host);

// Runs the systems of one phase in every world, paused or not. No time passes and no timer runs.
RH_HOST_API bool rh_host_run_phase(rh_host *host, rh_phase phase);

// Runs one console command to its end. The answer is one line of JSON with no newline, either
// {"ok": true, "result": ...} or {"ok": false, "error": {"code", "message"}}. It is never null, and
// lasts until this host's next command.
RH_HOST_API const char *rh_host_command(rh_host *host, const char *line);

// Whether the console's `quit` has been given. Acting on it is up to you. It cannot fail.
RH_HOST_API bool rh_host_should_quit(const rh_host *host);

// Saves every world to `path`, or with null to save_file, and returns once the data is on disk.
RH_HOST_API bool rh_host_save(rh_host *host, const char *path);

// Why the last failing call on this host failed. Success does not clear it. They cannot fail.
RH_HOST_API rh_error rh_host_last_error(const rh_host *host);
// The same in printable words, good until the next failure.
RH_HOST_API const char *rh_host_last_error_text(const rh_host *host);

#endif
