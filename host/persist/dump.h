// Every world as one scene, with handles and layouts: an empty host that applies it has an equal
// world, with or without the plugins.
#ifndef PERSIST_DUMP_H
#define PERSIST_DUMP_H

#include "base/diag.h"
#include "ecs/ecs.h"

#include <jansson.h>

// Fails with RH_ERROR_LIMIT if a dump would have more values than a scene may. JSON takes many
// times the memory of the worlds, so ask this first.
bool dump_check_size(const Ecs *ecs, Diag *diag);

// Entities are in the order of their slots. Transient components are left out. Nothing may be
// queued. NULL if out of memory.
json_t *dump_worlds(Ecs *ecs);

#endif
