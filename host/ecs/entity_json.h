// An entity's components as a JSON object by key.
#ifndef ECS_ENTITY_JSON_H
#define ECS_ENTITY_JSON_H

#include "ecs/ecs.h"
#include "types/value_json.h"

// The entity must be alive. Keys are sorted.
void entity_write_json(JsonWriter *writer, Ecs *ecs, rh_entity entity, bool with_orphans);

// Opens an object, and writes the entity's handle and name as its first members.
void entity_begin_json(JsonWriter *writer, const Ecs *ecs, rh_entity entity);

// The entity that a handle's text or a name means in the world, or a failure that says why there is
// none and which name is nearest.
bool entity_resolve(const Ecs *ecs,
                    const World *world,
                    const char *text,
                    rh_entity *entity,
                    Diag *diag);

// Whether the plugin `author` may add or write the component. NULL is the operator, who may.
bool component_check_author(const Component *component, const char *author, Diag *diag);

// Merges each member of the object onto the live entity's value, or onto the defaults, all or
// nothing. A null removes the component. `author` is the plugin whose rights apply, or NULL for the
// operator, who may write anything. If reader->resolve is NULL, entity fields take any handle and
// this world's names. After a failure, reader->path starts with the key.
bool entity_merge_json(Ecs *ecs,
                       World *world,
                       rh_entity entity,
                       const json_t *object,
                       const char *author,
                       ValueReader *reader,
                       Diag *diag);

#endif
