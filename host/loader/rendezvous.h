// Where the host's thread and the loader's meet. The plugin set belongs to the host's thread, so
// the loader's sends it errands, one at a time, and sleeps until each is done.
#ifndef LOADER_RENDEZVOUS_H
#define LOADER_RENDEZVOUS_H

#include "loader/loader.h"

#include <pthread.h>
#include <stdatomic.h>

struct LoadRequest {
    LoadRequest *next;
    const char **paths;
    uint32_t path_count;
    unsigned how;
    bool taken; // By the loader's thread.
    bool abandoned;
    bool done;
    // The loader's thread writes these until it is done.
    uint32_t loaded_count;
    uint32_t failed_count;
    json_t *report;
    Diag failure; // The first. Its code is RH_OK if there was none.
    Arena arena;
};

// The builds that were loaded at one moment.
typedef struct Census {
    uint32_t count;
    // Retained. As many again follow: each one's previous build, or NULL. Removing a private copy
    // takes longer than the rest of a reload, and this leaves that to the loader's thread.
    Build *builds[];
} Census;

typedef struct Rendezvous Rendezvous;

// Runs on the host's thread, while the loader's sleeps.
typedef void Errand(Rendezvous *rendezvous, void *argument);

struct Rendezvous {
    PluginSet *plugin_set;
    int host_bell;
    int loader_bell;
    uint64_t changes_seen; // The plugin set's, at the last census. For the host's thread.
    atomic_bool has_errand;
    atomic_bool closing;

    pthread_mutex_t lock; // Over the rest, and never held for long.
    pthread_cond_t answered;
    Errand *errand;
    void *argument;
    Census *census;        // One that the loader's thread has yet to take.
    LoadRequest *requests; // All that there are, oldest first. Only the host's thread changes it.
};

// Free it either way.
bool rendezvous_init(Rendezvous *rendezvous, PluginSet *plugin_set, Diag *diag);
void rendezvous_free(Rendezvous *rendezvous);

// ---- For the host's thread ----

// Runs the errand, if there is one, and takes a census if the plugin set has changed.
void rendezvous_serve(Rendezvous *rendezvous);
void rendezvous_add_request(Rendezvous *rendezvous, LoadRequest *request);
void rendezvous_free_request(Rendezvous *rendezvous, LoadRequest *request);
// From now no errand is run.
void rendezvous_close(Rendezvous *rendezvous);

// ---- For the loader's thread ----

// False if the rendezvous closed before the errand ran.
bool rendezvous_ask(Rendezvous *rendezvous, Errand *errand, void *argument);
// These give NULL if there is no new one.
LoadRequest *rendezvous_take_request(Rendezvous *rendezvous);
Census *rendezvous_take_census(Rendezvous *rendezvous);

// NULL does nothing.
void census_free(Census *census);
// The build of that plugin, or NULL. `census` may be NULL.
const Build *census_find(const Census *census, const char *name);

#endif
