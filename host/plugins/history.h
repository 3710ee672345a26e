// The latest loads, refusals and faults, for `stats` and the inspector's timeline.
#ifndef PLUGINS_HISTORY_H
#define PLUGINS_HISTORY_H

#include <jansson.h>
#include <stdint.h>

enum {
    HISTORY_LENGTH = 256
};

// A zeroed History is empty.
typedef struct History {
    json_t *events[HISTORY_LENGTH]; // A ring.
    uint64_t count;                 // Of all that there have been.
} History;

// Adds {"id", "time", "tick", "kind", "plugins": [], "message"}, where "time" is Unix seconds and
// "id" counts from one, and returns it for the caller to fill in. NULL if out of memory.
// The kinds are load, reload, rollback, unload, refused, load_failed, bad_plugin, fault, suspended
// and data. The first four also have "pause_us" and "components": plan items with "values".
json_t *history_add(History *history, uint64_t tick, const char *kind, const char *message);

// Adds a name to the event's "plugins". A NULL event does nothing.
void history_name_plugin(json_t *event, const char *plugin);

// An array of the events with an id above `after`, oldest first. NULL if out of memory.
json_t *history_since(const History *history, uint64_t after);

void history_free(History *history);

#endif
