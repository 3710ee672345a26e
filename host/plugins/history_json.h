// The history as the console and the inspector give it. Each of these is NULL if out of memory.
#ifndef PLUGINS_HISTORY_JSON_H
#define PLUGINS_HISTORY_JSON_H

#include "plugins/history.h"

// {"id", "time", "tick", "kind", "plugins", "message"}, where "time" is Unix seconds. An event that
// changed the set of plugins also has "components" and "pause_us".
json_t *history_event_to_json(const HistoryEvent *event);

// The event's "components": plan items with "values", and after a rollback "restored".
json_t *history_components_to_json(const HistoryEvent *event);

// The events with an id above `after`, oldest first.
json_t *history_to_json(const History *history, uint64_t after);

// {"id", "tick", "kind", "plugins", "pause_us"} for each event that changed the set of plugins.
json_t *history_pauses_to_json(const History *history);

#endif
