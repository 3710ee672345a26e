// What a save holds, for `rehull inspect` and `rehull check`. It needs no plugin.
#ifndef PERSIST_SUMMARY_H
#define PERSIST_SUMMARY_H

#include "plan/plan.h"
#include "state/state.h"

// Whether the file starts as a save does, be it whole, damaged or of a newer format.
bool file_is_save(const char *path);

typedef struct SaveSummary {
    // By key, without string tags: the PlanInput.orphans of a host that has just opened the save.
    ARRAY(StoredKey) keys;
    uint64_t bytes;
    State *state;
} SaveSummary;

// Reads and checks the whole file, and fails as a host's opening would. Free it either way.
bool summary_read(SaveSummary *summary, const char *path, Diag *diag);
void summary_free(SaveSummary *summary);

// How many entities have the component; zero for a key that the save does not know.
uint64_t summary_values(const SaveSummary *summary, const char *key);

// {"kind": "save", "save_format", "bytes", "tick", "entities", "hash", "plugins": [NAME],
//  "worlds": [{"name", "entities", "names"}], "timers": [{"callback", "count"}],
//  "tags": [{"key", "values"}], "components": [{"key", "values", "hash", "size", "fields", ...}]}.
// NULL if out of memory.
json_t *summary_to_json(const SaveSummary *summary);

// The "timers" of that, for any state.
json_t *summary_timers_to_json(const State *state);

// The same for people, as printable lines.
void summary_describe(const SaveSummary *summary, Text *text);

#endif
