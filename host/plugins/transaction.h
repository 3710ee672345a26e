// Changes which builds are loaded, all or nothing, between two ticks.
#ifndef PLUGINS_TRANSACTION_H
#define PLUGINS_TRANSACTION_H

#include "plugins/plugin_set.h"

typedef struct Transaction {
    PluginSet *plugin_set;
    Build *const *builds;
    uint32_t build_count;
    const char *const *leaving;
    uint32_t leaving_count;
    bool rollback; // The builds are previous ones.
    bool keep;     // See Rollback.

    // For the first load on a state that replaces another. These may be NULL.
    const DataTexts *data;      // Stand in for data files that are bad.
    const PluginList *programs; // Are taken as they are, for those builds that are theirs.

    // What came of it. These are good until it is ended.
    Plan plan;
    uint64_t *counts;        // As plan.items: how many values there were before.
    PluginList incoming;     // In running order.
    PluginList outgoing;     // Likewise.
    PluginList next;         // All the plugins that there will be.
    uint64_t checkpoint;     // That was taken before it, or zero.
    struct Prefabs *prefabs; // Theirs, until the wiring takes them.
    int64_t start;
    bool done;
} Transaction;

// False only if out of memory. Free the plan either way.
bool transaction_plan(const Transaction *transaction, Plan *plan);

// Plans it and carries it out. A refusal is RH_ERROR_REFUSED, with the plan's own text.
bool transaction_run(Transaction *transaction, Diag *diag);

// The steps of that, for a caller that has something to do in between. They tell no listener. The
// first two leave the world and the running plugins alone.
bool transaction_prepare(Transaction *transaction, Diag *diag);
bool transaction_open(Transaction *transaction, Diag *diag);
bool transaction_apply(Transaction *transaction, Diag *diag);

// Frees what is no longer needed, and runs the observers that were held back.
void transaction_end(Transaction *transaction);

// The outgoing plugin of that name, or NULL.
Plugin *transaction_outgoing(const Transaction *transaction, const char *name);

#endif
