// Components by key, and what a load does to their definitions and their data.
#ifndef ECS_COMPONENT_H
#define ECS_COMPONENT_H

#include "ecs/block.h"
#include "ecs/forward.h"
#include "types/type.h"

typedef struct ComponentOptions {
    bool orphan; // No loaded plugin owns it. A string tag is never an orphan.
    bool transient;
    bool transient_entity; // An entity that has it is left out of saves, whole.
    bool owner_writes;
} ComponentOptions;

typedef void WriteHook(void *user, const Component *component);

// A component's columns by their tables' ids, for finding a value in few steps. It is a cache: an
// entry may be NULL, and it ends early so that its size stays in proportion to the columns.
typedef ARRAY(struct Column *) ColumnDirectory;

struct Component {
    ColumnDirectory directory;
    uint32_t id; // From one. It depends on the order of loading, so nothing visible may.
    uint32_t size;
    uint32_t watchers; // Change observers, and the write hook.
    ComponentOptions options;
    rh_relation_rule relation_rule; // The layout's. Zero unless it is a relation.
    Relation *relation;             // See ecs/links.h.
    bool is_string_tag;
    bool is_garbage; // During a collection.
    Layout *layout;  // NULL while the key is unused, as after a load that failed.
    uint64_t key_hash;
    char *key;
    TableList tables;
    QueryList anchored; // Queries that a new table with this component is offered to.
    WriteHook *write_hook;
    void *write_hook_user;
};

// NULL unless the key is in use: it has a layout.
Component *component_find(const Ecs *ecs, const char *key);

// Finds the key, in use or not, or adds it. A string tag is in use until it is collected.
Component *component_intern(Ecs *ecs, const char *key);

// For a key that a person typed: finds it, makes it if it is a string tag's, or says what is wrong
// and which key is nearest.
Component *component_resolve(Ecs *ecs, const char *key, Diag *diag);

// Adds to the number of its change observers. The step may be negative.
static inline void component_watch(Component *component, int step)
{
    component->watchers += (uint32_t)step;
}

// The hook runs once, before the next value is written in place or lent for writing. NULL takes it
// away.
static inline void component_set_write_hook(Component *component, WriteHook *hook, void *user)
{
    component_watch(component, (hook != NULL) - (component->write_hook != NULL));
    component->write_hook = hook;
    component->write_hook_user = user;
}

// How many entities have it, in all worlds.
uint64_t component_count(const Component *component);

// For qsort on a ComponentList.
int component_compare_keys(const void *a, const void *b);

// Its key, as a string that lasts as long as the Ecs, since a plugin may keep it. NULL if out of
// memory.
const char *component_lasting_key(Ecs *ecs, const Component *component);

// For the collector: frees a component that has no tables.
void component_remove(Ecs *ecs, Component *component);
void components_free(Ecs *ecs);

// Values that were taken out of the world, with the entities that had them.
typedef struct RemovedPart {
    Block entities;
    Block values;
    uint32_t count;
} RemovedPart;

typedef ARRAY(RemovedPart) RemovedValues;

void removed_values_free(RemovedValues *removed);

// Writes the new values of `count` entities from their old ones. False fails the change.
typedef bool
Converter(void *user, const rh_entity *entities, const void *from, void *to, uint32_t count);

// The next four need an open transaction, outside any callback, and tell no observer. If one
// fails, undo the transaction. `removed` gets its parts at the commit and must last until then.

// Gives the component options and a layout, which it retains. The bytes of its values, if it has
// any, must mean the same in the new layout.
bool component_define(Ecs *ecs, Component *component, Layout *layout, ComponentOptions options);

// Takes the component off every entity, and then gives it the layout.
bool component_drop(Ecs *ecs, Component *component, Layout *layout, RemovedValues *removed);

// Moves the values and the definition to another key, which has no values. The first is then
// unused.
bool component_rename(Ecs *ecs, Component *from, Component *to);

// Converts every value to the layout.
bool component_migrate(Ecs *ecs,
                       Component *component,
                       Layout *layout,
                       Converter *convert,
                       void *user,
                       RemovedValues *removed);

#endif
