// The plugins that this data has met, which decides the reason that a load hook is given.
#ifndef STATE_KNOWN_PLUGINS_H
#define STATE_KNOWN_PLUGINS_H

#include "base/array.h"

#include <rehull/abi.h>

typedef struct KnownPlugin {
    char *plugin;
    // For its next load: RH_LOAD_RESTORED if a save tells of it, RH_LOAD_RELOAD once it has loaded
    // here. RH_LOAD_FIRST means that the two have not met after all.
    rh_load_reason reason;
    bool has_random; // It has drawn from its random source, or seeded it.
    uint64_t random; // That source's state.
} KnownPlugin;

typedef ARRAY(KnownPlugin) KnownPlugins; // By name.

// Finds the plugin, or adds it with RH_LOAD_FIRST. Good until the next call. NULL if out of memory.
KnownPlugin *known_plugins_get(KnownPlugins *known_plugins, const char *plugin);
void known_plugins_free(KnownPlugins *known_plugins);

#endif
