// All the worlds of one host: the data that the rest of this folder works on.
//
// Entities with the same components in the same world share a table, which has one column for each
// component. Tables, components and worlds never move. Only ecs/collect.h frees any.
// A function of this folder that fails sets Ecs.error and changes nothing.
#ifndef ECS_ECS_H
#define ECS_ECS_H

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "ecs/entity_index.h"
#include "ecs/table.h"
#include "ecs/world.h"
#include "types/heap.h"

typedef struct Queue {
    ARRAY(struct Command) commands;
    Arena values;
    size_t value_bytes;
    uint32_t peak;         // The most commands in a flush since the last sweep.
    uint32_t listed;       // So many commands are listed under their worlds.
    uint32_t in_place;     // The first so many commands are spawns in place.
    uint64_t in_place_era; // The journal's, when the last of those was begun.
    uint64_t epoch;        // Counts flushes.
    uint64_t stamp;        // As a table's, for references to queued values.
} Queue;

typedef struct Journal {
    struct JournalEntry *latest;
    Arena arena;
    uint64_t era; // Counts marks, rewinds and moves of rows. Within one, a value needs one entry.
    Map large;    // The entries of large values, by a hash of their place.
} Journal;

typedef struct Notices {
    ARRAY(struct Notice) list;
    uint32_t peak; // The most that were cleared at once since the last trim.
    Arena values;
} Notices;

typedef struct ChangeTracker {
    ARRAY(struct TrackedRow) rows;
    ARRAY(struct TrackedColumn) columns;
    Map known_rows;
    Arena values;
    uint64_t round;
} ChangeTracker;

// An add or a remove that was checked and queued. A plugin tends to make the same change to many
// entities of a table, and those that follow need few checks; see ecs/fast_paths.h.
typedef struct LastToggle {
    const void *caller; // NULL for none. It knows the component by `id`.
    uint32_t id;
    uint32_t from; // Tables.
    uint32_t to;
    uint32_t action;
    uint32_t size; // Of the value.
} LastToggle;

struct Ecs {
    EntityIndex index;
    TableList tables;   // By id. Table zero is in no world, and stands in for the free ids.
    Table *recent;      // See table_of_slot.
    uint32_t deferring; // While not zero, structural changes are queued.
    uint32_t recording; // While not zero, every change is journalled.
    rh_error error;
    rh_error reason_code;    // The error that `reason` explains.
    struct Checked *checked; // NULL unless stale pointers are being caught.
    Queue queue;
    LastToggle last_add;
    LastToggle last_remove;
    Journal journal;
    Notices notices;
    ChangeTracker tracker;
    uint64_t last_stamp;
    const char *actor; // The label of the outermost callback, or NULL. It is for reports.

    ComponentList components; // By id. The first is NULL, and free ones are `no_component`.
    StringMap components_by_key;
    Layout *tag_layout;
    Map tables_by_signature;
    TableList active;
    StringMap queries;          // By their filters.
    QueryList unanchored;       // Those that can match a table without any given component.
    Map names;                  // From a slot's number plus one.
    uint64_t name_changes;      // For checkpoints.
    ARRAY(World *) worlds;      // By index. Free ones are NULL.
    ARRAY(World *) open_worlds; // Main, the holder, then the others by name.
    StringMap worlds_by_name;
    World *main;
    World *holder;
    World *freed_world; // Always closed and empty. It stands in for those that have been freed.
    bool has_new_world; // One is open and not announced.
    uint64_t worlds_made;
    uint64_t closings;

    ARRAY(Relation *) relations; // By key.
    ARRAY(uint32_t) tree;        // Slots' numbers; see tree_list.
    ARRAY(struct TreeStep) tree_path;
    uint32_t link_mark;
    char reason[768];

    Component no_component;
    uint32_t free_table_id; // These three are the cursors of ecs/ids.h.
    uint32_t free_component_id;
    uint32_t free_world_index;
    uint64_t garbage; // Tables and tags that may have fallen out of use since the last collection.
    StringMap lent_keys; // Copies of string tags' keys; see component_lasting_key.

    Heap heap;           // The contents of texts and lists.
    struct Loans *loans; // See checked_lists.h.
};

// Makes the main world and the holder. With `checked`, see ecs/checked.h. Free it either way.
bool ecs_init(Ecs *ecs, bool checked);
void ecs_free(Ecs *ecs);

// Call it when a table's id, or a caller's, may have come to mean something else.
static inline void ecs_forget_toggles(Ecs *ecs)
{
    ecs->last_add.caller = ecs->last_remove.caller = NULL;
}

// Always false.
static inline bool ecs_fail(Ecs *ecs, rh_error error)
{
    ecs->error = error;
    ecs->reason_code = RH_OK;
    return false;
}

// The same, with a phrase for ecs_error_text.
COLD PRINTF(3) bool ecs_fail_because(Ecs *ecs, rh_error error, const char *format, ...);

static inline bool ecs_error_has_reason(const Ecs *ecs)
{
    return ecs->error == ecs->reason_code;
}

// `limit` is one of the texts below.
COLD bool ecs_fail_at_limit(Ecs *ecs, const char *limit);

#define LIMIT_OF_ENTITIES "there can be at most 1,073,741,824 entities"
#define LIMIT_OF_WORLDS "there can be at most 65,536 worlds at once"
#define LIMIT_OF_KEYS "at most 1,048,576 component keys and string tags can be in use"
#define LIMIT_OF_QUEUED_CHANGES "at most 16,777,216 changes can be queued at once"
#define LIMIT_OF_QUEUED_BYTES "at most 1 GiB of values can be queued at once"
#define LIMIT_OF_CLAIM_GAP "a handle's index can be at most 33,554,432 beyond the slots that exist"

// Why the last function failed, as a phrase.
const char *ecs_error_text(const Ecs *ecs);

// Between these two, structural changes are queued until a flush. The pairs nest.
ALWAYS_INLINE void ecs_defer(Ecs *ecs)
{
    ecs->deferring++;
}

ALWAYS_INLINE void ecs_end_defer(Ecs *ecs)
{
    ecs->deferring--;
}

ALWAYS_INLINE bool ecs_is_deferring(const Ecs *ecs)
{
    return ecs->deferring;
}

#endif
