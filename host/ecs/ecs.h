// All the worlds of one host: the data that the rest of this folder works on.
//
// Entities with the same components in the same world share a table, which has one column for each
// component. Tables, components and worlds are never freed or renumbered before the Ecs is.
// A function of this folder that fails sets Ecs.error and changes nothing.
#ifndef ECS_ECS_H
#define ECS_ECS_H

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "ecs/entity_index.h"
#include "types/type.h"

typedef struct Table Table;
typedef struct Query Query;
typedef ARRAY(Table *) TableList;
typedef ARRAY(Query *) QueryList;

typedef struct ComponentOptions {
    bool orphan; // No loaded plugin owns it. A string tag is never an orphan.
    bool transient;
    bool owner_writes;
} ComponentOptions;

typedef struct Component {
    uint32_t id; // From one. It depends on the order of loading, so nothing visible may.
    uint32_t size;
    uint32_t watchers; // Change observers.
    ComponentOptions options;
    Layout *layout; // NULL while the key is unused, as after a load that failed.
    uint64_t key_hash;
    char *key;
    TableList tables;
    QueryList anchored; // Queries that a new table with this component is offered to.
} Component;

typedef ARRAY(Component *) ComponentList;

typedef struct Column {
    Block block;
    uint32_t size;       // Of one value; zero for a tag.
    uint32_t row_offset; // In a packed copy of a row.
    Component *component;
    uint64_t tracked_round; // See ecs/change_tracker.h.
    bool lent;              // See ecs/checked.h.
} Column;

// What a table knows of one component: its column, and the table that differs by just that.
typedef struct TableLink {
    uint32_t component; // Zero in a free entry.
    uint32_t neighbour; // Zero until it is first needed.
    Column *column;     // NULL if the table lacks the component.
} TableLink;

typedef struct World {
    uint32_t index;
    bool open;          // False once it is destroyed, until it is made again.
    bool announced;     // The plugins' world hooks have run for it.
    struct World *next; // Main, the holder, then the others by name.
    Table *root;        // Of its entities without components.
    TableList tables;
    StringMap names;      // To entities.
    uint32_t last_replay; // For whoever delivers notices. Zero otherwise.
    char *name;
} World;

struct Table {
    World *world;
    TableLink *links; // Open addressing by component id.
    uint32_t link_mask;
    uint32_t id;
    uint32_t count;
    uint32_t capacity;
    // What references hold. A structural change zeroes it, and the next reference draws a new one.
    uint64_t stamp;
    Block entities;
    uint32_t column_count;
    uint32_t watchers; // Matching queries that have enter or leave observers.
    // The sum of its key hashes. Tables are visited in this order, which no history affects.
    uint64_t signature;
    uint32_t row_size; // Of a packed copy of a row.
    uint32_t row_align;
    uint32_t guarded; // Columns that only their owners write.
    uint32_t link_count;
    bool awake;   // Queries visit it. A table that sleeps is empty and has no storage.
    uint8_t idle; // See ecs/sweep.h.
    uint8_t patience;
    QueryList queries; // That match it.
    Column columns[];  // By component id.
};

typedef struct Queue {
    ARRAY(struct Command) commands;
    Arena values;
    size_t value_bytes;
    uint32_t peak;  // The most commands in a flush since the last sweep.
    uint64_t epoch; // Counts flushes.
    uint64_t stamp; // As a table's, for references to queued values.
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

typedef struct Ecs {
    EntityIndex index;
    TableList tables;   // By id. Table zero is in no world, and has no components.
    Table *recent;      // See table_of_slot.
    uint32_t deferring; // While not zero, structural changes are queued.
    uint32_t recording; // While not zero, every change is journalled.
    rh_error error;
    struct Checked *checked; // NULL unless stale pointers are being caught.
    Queue queue;
    Journal journal;
    Notices notices;
    ChangeTracker tracker;
    uint64_t last_stamp;
    const char *actor; // The label of the outermost callback, or NULL. It is for reports.

    ComponentList components; // By id; the first is NULL.
    StringMap components_by_key;
    Layout *tag_layout;
    Map tables_by_signature;
    TableList awake;
    StringMap queries;     // By their filters.
    QueryList unanchored;  // Those that can match a table without any given component.
    Map names;             // From a slot's number plus one.
    ARRAY(World *) worlds; // By index.
    StringMap worlds_by_name;
    World *main;
    World *holder;
    bool has_new_world; // One is open and not announced.
} Ecs;

// Makes the main world and the holder. With `checked`, see ecs/checked.h. Free it either way.
bool ecs_init(Ecs *ecs, bool checked);
void ecs_free(Ecs *ecs);

// Always false.
static inline bool ecs_fail(Ecs *ecs, rh_error error)
{
    ecs->error = error;
    return false;
}

#endif
