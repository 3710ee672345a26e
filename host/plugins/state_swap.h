// Puts another State in place of the running one, with the plugins loaded anew on it, all or
// nothing.
#ifndef PLUGINS_STATE_SWAP_H
#define PLUGINS_STATE_SWAP_H

#include "plugins/plugin_set.h"

typedef ARRAY(Build *) BuildList;

typedef struct StateSwap {
    // Freshly opened. After a success, this is the one that was running. The caller destroys it.
    State *state;
    bool keeps_builds;     // The plugins that are loaded are loaded again. Otherwise `builds` are.
    BuildList builds;      // An attached program stays whatever this says.
    const DataTexts *data; // For `builds`. May be NULL.
    // For the log and the history. If NULL, the log lists the plugins and the history gets nothing.
    const char *heading;
    bool is_quiet; // Neither gets anything.
} StateSwap;

// A failure is not logged. The plugins that were stopped for it are resumed.
bool plugin_set_swap_state(PluginSet *plugin_set, StateSwap *swap, Diag *diag);

#endif
