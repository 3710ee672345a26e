// Everything between a file and plugin_set_load: finding, watching, compiling, copying and the
// trial load, all while the world ticks. Call these on the host's thread, between ticks. The plugin
// set may be changed by others between calls. parts.h says how it works.
//
// Every failure is logged once, and added to the history, whether or not anybody asks for it.
#ifndef LOADER_LOADER_H
#define LOADER_LOADER_H

#include "plugins/plugin_set.h"

typedef struct Loader Loader;
typedef struct LoadRequest LoadRequest;

// The strings are copied.
typedef struct LoaderOptions {
    const char *include_folder; // Holds rehull/plugin.h. NULL if the compiler finds that by itself.
    const char *trial_program;  // The rehull program. With NULL there is no trial load.
    Copies *copies;             // For the builds' private copies. With NULL it makes its own.
    bool poll_files;            // Look at the files now and then, as if there were no inotify.
} LoaderOptions;

// The plugin set must outlast it. Its threads start with the first request.
Loader *loader_create(PluginSet *plugin_set, const LoaderOptions *options, Diag *diag);
// Kills the compilers, and frees the requests that are left. Call it before plugin_set_free. NULL
// does nothing.
void loader_destroy(Loader *loader);

// Readable when loader_poll has work.
int loader_descriptor(const Loader *loader);
// The clock_now by which loader_poll should be called although the descriptor is not readable, or
// NEVER. Ask again after anything that may have changed the plugin set.
int64_t loader_deadline(const Loader *loader);
// Does one short step, such as a load. With nothing to do it makes no system call.
void loader_poll(Loader *loader);

enum {
    // Keep loading from these paths as their files change and appear. Once anything is watched, so
    // are the data files of all plugins.
    LOAD_WATCH = 1,
    // For a host's start: if some plugins are broken or refused, load the rest. The request then
    // fails, with the code of the first failure. Its paths are watched even so, whereas those of an
    // all-or-none request are watched only if it succeeds.
    LOAD_WHAT_CAN = 2,
};

// Starts to load or reload the plugins at the paths, as one group, all or none. Relative paths
// start from the working directory. Requests are served in order. NULL, with RH_ERROR_LOAD_FAILED,
// if there is no memory or thread for it.
LoadRequest *
loader_request(Loader *loader, const char *const *paths, uint32_t count, unsigned how, Diag *diag);

// The start of a host whose plugins are loaded already, as they are after a restart. It is a
// request with LOAD_WATCH and LOAD_WHAT_CAN that leaves out each build that is running, or whose id
// is listed. Such a build stays out until its files change.
LoadRequest *loader_resume(Loader *loader,
                           const char *const *paths,
                           uint32_t count,
                           const uint64_t *kept_out,
                           uint32_t kept_out_count,
                           Diag *diag);

// It becomes true only inside loader_poll or loader_finish.
bool load_request_is_done(const LoadRequest *request);

// Polls until the request is done, if it is not yet, and frees it. Fails with RH_ERROR_REFUSED,
// RH_ERROR_BAD_PLUGIN or RH_ERROR_LOAD_FAILED. `report` may be NULL, and is as plugin_set_load's.
bool loader_finish(Loader *loader, LoadRequest *request, json_t **report, Diag *diag);

// For a caller that no longer wants the answer. The load goes on.
void loader_abandon(Loader *loader, LoadRequest *request);

#endif
