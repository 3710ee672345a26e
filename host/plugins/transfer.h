// Carries out a plan on the world's data. All of it happens within the load's transaction.
#ifndef PLUGINS_TRANSFER_H
#define PLUGINS_TRANSFER_H

#include "plugins/transaction.h"

// Defines, keeps, drops, migrates or orphans one key. `owner` is the incoming plugin that declares
// it, if any, and gets what is lost. With `backwards`, a migration undoes renames.
bool transfer_item(Schedule *schedule,
                   const PlanItem *item,
                   Plugin *owner,
                   bool backwards,
                   Diag *diag);

// Carries values that are in no world from the item's old layout to its new one, as a migration
// would. The item's owner must be loaded.
bool transfer_values(const PluginSet *plugin_set,
                     const PlanItem *item,
                     const rh_entity *entities,
                     const void *from,
                     void *to,
                     uint32_t count,
                     Diag *diag);

// Gives pending timers the names that the incoming build knows them by. In a rollback, `rejected`
// is the build whose renames are undone, and otherwise NULL. False if out of memory.
bool transfer_timers(Schedule *schedule, const PluginDecl *plugin, const PluginDecl *rejected);

// For a rollback, once the layouts are the old ones again: puts back what the plugin's load dropped
// or migrated, and tells no observer. `successor` is the build that replaces it. Counts the values
// in each Loss.
bool transfer_restore(const Transaction *transaction,
                      const Plugin *rejected,
                      Plugin *successor,
                      Diag *diag);

#endif
