// Frees the texts and lists that nothing refers to any more. This is the one place that knows every
// holder of values: columns, the values kept for a rollback, and data files.
#ifndef PLUGINS_GARBAGE_H
#define PLUGINS_GARBAGE_H

#include "plugins/plugin_set.h"

// Call between ticks. It does nothing unless a collection is due and no change is in progress.
void garbage_collect(PluginSet *set);

#endif
