// Every world as one scene, with handles and layouts: an empty host that applies it has an equal
// world, with or without the plugins.
#ifndef PERSIST_DUMP_H
#define PERSIST_DUMP_H

#include "ecs/ecs.h"

#include <jansson.h>

// Entities are in the order of their slots. Transient components are left out. Nothing may be
// queued. NULL if out of memory.
json_t *dump_worlds(Ecs *ecs);

#endif
