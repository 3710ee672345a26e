// The latest loads, refusals and faults, for `history`, `stats` and the inspector's timeline.
//
// An event is one block of `size` bytes with no pointer in it, so it can be copied, or sent to
// another process, as it is. history_json.h turns events into JSON.
#ifndef PLUGINS_HISTORY_H
#define PLUGINS_HISTORY_H

#include "plan/plan.h"

enum {
    HISTORY_LENGTH = 256,
    HISTORY_BYTES = 16 << 20, // Past this, older events are forgotten sooner.
};

typedef enum HistoryKind {
    // These four change the set of plugins, and have a pause and components.
    HISTORY_LOAD,
    HISTORY_RELOAD,
    HISTORY_ROLLBACK,
    HISTORY_UNLOAD,

    HISTORY_REFUSED,
    HISTORY_LOAD_FAILED,
    HISTORY_BAD_PLUGIN,
    HISTORY_FAULT,
    HISTORY_SUSPENDED,
    HISTORY_DATA,
    HISTORY_REWIND,
    HISTORY_RESTART,
    HISTORY_WARNING,   // A compiler's, of a build that it did make.
    HISTORY_UNCHANGED, // A file that had failed gives the running build again.
    HISTORY_BAD_DATA,
    HISTORY_KINDS,
} HistoryKind;

// Strings that follow each other in an event's block, each ended by a NUL.
typedef struct HistoryStrings {
    uint32_t offset; // From the start of the event.
    uint32_t count;
} HistoryStrings;

// What a load did to one key. See PlanItem.
typedef struct HistoryComponent {
    uint32_t key; // An offset from the start of the event.
    rh_role role;
    rh_verdict verdict;
    // Flags. Not bools, since an event from another process may hold any byte there.
    uint8_t loses;
    uint8_t has_old_hash;
    uint8_t has_new_hash;
    uint64_t old_hash;
    uint64_t new_hash;
    HistoryStrings changes;
    uint64_t values;
    uint64_t restored;
    uint64_t overwritten;
} HistoryComponent;

typedef struct HistoryEvent {
    uint32_t size; // Of the whole block: this, the components and then the strings.
    HistoryKind kind;
    uint64_t id;     // Counts from one.
    int64_t time_ms; // Since 1970.
    uint64_t tick;
    int64_t pause_us;
    uint64_t checkpoint;
    uint32_t message; // An offset from the start of the event.
    HistoryStrings plugins;
    HistoryStrings files;
    HistoryStrings builds;
    uint32_t component_count;
    HistoryComponent components[];
} HistoryEvent;

// A zeroed History is empty.
typedef struct History {
    HistoryEvent *events[HISTORY_LENGTH]; // A ring.
    uint64_t count;                       // The id of the latest event.
    size_t bytes;
} History;

typedef struct CountedItem {
    const PlanItem *item;
    uint64_t values;      // How many there were before the load.
    uint64_t restored;    // How many a rollback put back.
    uint64_t overwritten; // How many of those lost a change.
} CountedItem;

// What an event is made from. All of it is copied.
typedef struct HistoryEntry {
    HistoryKind kind;
    uint64_t tick;
    const char *message;
    const char *const *plugins;
    uint32_t plugin_count;
    const char *const *files; // That it came from: origins of builds, or a data file.
    uint32_t file_count;
    const char *const *builds; // Labels, of the first of the plugins.
    uint32_t build_count;
    uint64_t checkpoint; // That was taken just before it, or zero.
    const CountedItem *components;
    uint32_t component_count;
} HistoryEntry;

// Gives the new event, which the history owns, or NULL if out of memory.
HistoryEvent *history_add(History *history, const HistoryEntry *entry);

// Adds a copy of an event from another history, under its own id. False if out of memory, if the
// bytes are not a whole event, or if its id is not above those that are there.
bool history_add_copy(History *history, const void *bytes, size_t size);

// The oldest event with an id above `after`, or NULL.
const HistoryEvent *history_next(const History *history, uint64_t after);

void history_free(History *history);

static inline const char *history_string(const HistoryEvent *event, uint32_t offset)
{
    return (const char *)event + offset;
}

static inline bool history_changes_plugins(HistoryKind kind)
{
    return kind <= HISTORY_UNLOAD;
}

// The kind for a load that failed with this code.
HistoryKind history_failure_kind(rh_error code);

#endif
