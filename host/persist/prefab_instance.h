// Makes entities from a prefab.
#ifndef PERSIST_PREFAB_INSTANCE_H
#define PERSIST_PREFAB_INSTANCE_H

#include "ecs/ecs.h"
#include "persist/prefabs.h"
#include "types/value_json.h"

typedef struct InstanceOptions {
    const char *author; // The plugin whose rights apply, or NULL for the operator.
    const char *name;   // In place of the template's. May be NULL.
    // Components by key, to merge onto the template's. A null leaves one out. May be NULL.
    const json_t *overrides;
} InstanceOptions;

// Spawns the entity and its children, all or none. Observers hear of each once, with all its
// values. Like any spawn it is queued while changes are. Zero on failure.
rh_entity prefab_instantiate(Ecs *ecs,
                             World *world,
                             const Prefab *prefab,
                             InstanceOptions options,
                             Diag *diag);

// The next two make an entity that exists into an instance. They need a transaction.
typedef struct ExistingInstance {
    World *world;
    rh_entity entity;
    const Prefab *prefab;
    const char *author;       // As for a new one.
    const ValueReader *names; // Says which entity a name means. NULL for the world's own names.
    bool keeps_values;        // A component that the entity has is left alone.
} ExistingInstance;

bool prefab_set_components(Ecs *ecs, ExistingInstance existing, Diag *diag);
// Only for the relations in which the entity has no sources yet.
bool prefab_add_children(Ecs *ecs, ExistingInstance existing, Diag *diag);

#endif
