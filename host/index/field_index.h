// One RH_INDEX or RH_SPATIAL, in every world.
//
// No write and no structural change does anything for an index. It catches up when it is asked:
// Table.stamp and Column.writes say which tables may differ from its copy of their fields, and it
// compares those. Checkpoints go by the same two marks.
#ifndef INDEX_FIELD_INDEX_H
#define INDEX_FIELD_INDEX_H

#include "ecs/ecs.h"
#include "index/grid.h"
#include "index/value_map.h"
#include "plan/declaration.h"

// The index as one world had it when it was last brought up to date.
typedef struct WorldIndex {
    ARRAY(struct TableCopy) tables;
    uint64_t callback; // IndexTime.callback, at the last update.
    ValueMap values;
    Points points; // In the order of the tables and their rows.
    Grid grid;
    bool grid_is_stale;
    uint64_t system_run; // The last in which it was brought up to date.
    bool has_failed;     // For want of memory, in that run.
} WorldIndex;

typedef struct FieldIndex {
    const IndexDecl *decl;
    Ecs *ecs;
    Component *component;
    Query *query;
    ARRAY(WorldIndex *) worlds; // By world index. NULL where nobody has asked.
} FieldIndex;

// When an index is asked.
typedef struct IndexTime {
    // Unless this is zero, only the first update with each number does anything. So the index
    // stands still during the run of a system.
    uint64_t system_run;
    // Tells one outermost callback from the next. A plugin may write through a pointer that it was
    // given before the update, so the next callback compares those columns once more.
    uint64_t callback;
    bool nothing_is_lent; // It has been given no such pointer.
} IndexTime;

// The declaration must outlast it. False if out of memory. Free it either way.
bool field_index_init(FieldIndex *index, Ecs *ecs, Component *component, const IndexDecl *decl);
void field_index_free(FieldIndex *index);

// Copies the fields as they are now, and leaves what else can wait. NULL if out of memory.
WorldIndex *field_index_copy(FieldIndex *index, const World *world, IndexTime time);

// The same, and makes it ready for searching.
const WorldIndex *field_index_update(FieldIndex *index, const World *world, IndexTime time);

// Marks the component's columns in the query's tables as written. A system that follows its route
// does not do that itself.
void field_index_note_writes(const FieldIndex *index, Query *query, const World *world);

// The key for a field that is not a string. All NaNs are one key, and so are the two zeroes.
IndexKey field_number_key(const IndexedField *field, const void *value);

// The coordinates in a value of the component.
void field_index_place(const IndexDecl *decl, const void *value, double at[AXES]);

#endif
