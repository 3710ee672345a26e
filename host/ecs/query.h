// Cached queries. Those with the same filter are one object, which serves every world.
#ifndef ECS_QUERY_H
#define ECS_QUERY_H

#include "base/hints.h"
#include "ecs/filter.h"
#include "ecs/world.h"

// The active tables of one world that match.
typedef struct QueryWorld {
    TableList tables;
    uint32_t sorted;    // So many at the start are in order.
    bool needs_sorting; // Some are out of order, repeated or inactive.
} QueryWorld;

struct Query {
    // Changes when a matching table becomes active or inactive, or its columns are reallocated. It
    // is never zero.
    uint64_t version;
    ARRAY(QueryWorld) worlds; // By world index.
    Filter filter;
    TableList matches;
    ComponentList
        anchors;     // Any table that matches has one of these, so only those tables are tested.
    bool unanchored; // It has no such components, and every new table is tested.
    uint32_t references;
    uint32_t enter_watchers;
    uint32_t leave_watchers;
    uint64_t offered; // Keeps one table from being offered twice.
    char *name;       // Its key in Ecs.queries.
};

// A key that is not in use now, and an orphan unless `with_orphans`, counts as one that no entity
// has: acquire the query again after a load. One `with_orphans` is for use at once: it makes no
// string tag, and so misses those that are made later.
Query *query_acquire(Ecs *ecs, Terms terms, bool with_orphans);
// NULL does nothing.
void query_release(Ecs *ecs, Query *query);

bool query_matches(const Query *query, const Table *table);

void query_sort(QueryWorld *cache);

// The world's tables that match, in the order to visit them. Some may be empty. The list is good
// until the next structural change is applied.
ALWAYS_INLINE TableList query_tables(Query *query, const World *world)
{
    if (world->index >= query->worlds.count)
        return (TableList){0};
    QueryWorld *cache = &query->worlds.items[world->index];
    if (UNLIKELY(cache->needs_sorting))
        query_sort(cache);
    return cache->tables;
}

uint64_t query_count(Query *query, const World *world);

// Adds to the numbers of its observers. Either may be negative.
void query_watch(Query *query, int enter, int leave);

// For the collector.
void query_drop_garbage(Query *query);

// For tables: a new one is tested against the queries, and they hear when it becomes active or
// inactive.
bool queries_match_table(Ecs *ecs, Table *table);
bool queries_activate(Table *table);
void queries_deactivate(Table *table);
void queries_invalidate(const Table *table);

#endif
