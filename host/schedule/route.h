// A route is a cache of a system's batches in one world, laid out one after another with their
// columns' addresses. Going from a query to a column takes eight dependent loads, which is most of
// what a small batch costs.
#ifndef SCHEDULE_ROUTE_H
#define SCHEDULE_ROUTE_H

#include "ecs/query.h"
#include "schedule/module.h"

typedef struct RouteEntry {
    Table *table;
    const rh_entity *entities;
    // By the place in Callback.access, less one. NULL where the table lacks the component.
    unsigned char *columns[];
} RouteEntry;

typedef struct Route {
    uint64_t version;       // The query's, when this was made.
    ARRAY(uintptr_t) words; // Its entries, each of entry_words.
} Route;

ALWAYS_INLINE uint32_t entry_words(const Callback *system)
{
    return sizeof(RouteEntry) / sizeof(uintptr_t) + system->column_count;
}

// NULL if it must be rebuilt: a table has become active or inactive, or its columns were
// reallocated.
ALWAYS_INLINE const Route *route_if_fresh(const Callback *system, const World *world)
{
    if (UNLIKELY(!system->query || world->index >= system->routes.count))
        return NULL;
    const Route *route = &system->routes.items[world->index];
    return LIKELY(route->version == system->query->version) ? route : NULL;
}

// For a system with terms. False if out of memory.
bool route_refresh(Callback *system, const World *world);

void routes_free(Callback *system);

#endif
