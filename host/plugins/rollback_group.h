// What a rollback would load and unload, and whether that would be accepted.
#ifndef PLUGINS_ROLLBACK_GROUP_H
#define PLUGINS_ROLLBACK_GROUP_H

#include "plugins/transaction.h"

// Fills in a transaction that gives each plugin of the group its previous build. Those that had
// none leave. Its lists are in the arena. False if out of memory.
bool rollback_group_describe(PluginSet *plugin_set,
                             uint64_t group,
                             Arena *arena,
                             Transaction *transaction);

// Whether it has a previous build, and the plan accepts that beside the plugins that run now.
bool plugin_can_roll_back(PluginSet *plugin_set, const Plugin *plugin);

#endif
