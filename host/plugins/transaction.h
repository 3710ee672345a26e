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

    // What came of it. These are good until it is ended.
    Plan plan;
    uint64_t *counts;    // As plan.items: how many values there were before.
    PluginList incoming; // In running order.
    PluginList outgoing; // Likewise.
    int64_t start;
    bool done;
} Transaction;

// False only if out of memory. Free the plan either way.
bool transaction_plan(const Transaction *transaction, Plan *plan);

// Plans it and carries it out. A refusal is RH_ERROR_REFUSED, with the plan's own text.
bool transaction_run(Transaction *transaction, Diag *diag);

// Frees what is no longer needed, and runs the observers that were held back.
void transaction_end(Transaction *transaction);

// The outgoing plugin of that name, or NULL.
Plugin *transaction_outgoing(const Transaction *transaction, const char *name);

#endif
