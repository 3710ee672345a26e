// A query is filed under a few components, its anchors, of which any matching table must have one.
// A new table is tested only against the queries that are filed under its own components. Each
// query lists the active tables that it matches, so inactive ones cost nothing.
#include "ecs/query.h"

#include "ecs/ecs.h"

bool query_matches(const Query *query, const Table *table)
{
    return table->world && filter_matches(query->filter.items, table);
}

static bool is_watched(const Query *query)
{
    return query->enter_watchers || query->leave_watchers;
}

// ---- Matches ----

static bool reserve_visit(Query *query, const World *world)
{
    while (query->worlds.count <= world->index)
        if (!array_push(&query->worlds, (QueryWorld){0}))
            return false;
    return array_reserve(&query->worlds.items[world->index].tables, 1);
}

static void add_visit(Query *query, Table *table)
{
    QueryWorld *cache = &query->worlds.items[table->world->index];
    cache->tables.items[cache->tables.count++] = table;
    cache->needs_sorting = true;
}

static bool add_match(Query *query, Table *table)
{
    if (!array_reserve(&query->matches, 1) || !array_reserve(&table->queries, 1) ||
        (table->active && !reserve_visit(query, table->world)))
        return false;
    query->matches.items[query->matches.count++] = table;
    table->queries.items[table->queries.count++] = query;
    table->watchers += is_watched(query);
    if (table->active)
        add_visit(query, table);
    return true;
}

static bool match_against(const QueryList *queries, Table *table, uint64_t offer)
{
    for (uint32_t i = 0; i < queries->count; i++) {
        Query *query = queries->items[i];
        if (query->offered != offer && query_matches(query, table) && !add_match(query, table))
            return false;
        query->offered = offer;
    }
    return true;
}

bool queries_match_table(Ecs *ecs, Table *table)
{
    uint64_t offer = ++ecs->last_stamp;
    bool offered = match_against(&ecs->unanchored, table, offer);
    for (uint32_t i = 0; offered && i < table->column_count; i++)
        offered = match_against(&table->columns[i].component->anchored, table, offer);
    for (uint32_t i = 0; !offered && i < table->queries.count; i++)
        table->queries.items[i]->matches.count--;
    return offered;
}

bool queries_activate(Table *table)
{
    for (uint32_t i = 0; i < table->queries.count; i++)
        if (!reserve_visit(table->queries.items[i], table->world))
            return false;
    for (uint32_t i = 0; i < table->queries.count; i++)
        add_visit(table->queries.items[i], table);
    return true;
}

void queries_invalidate(const Table *table)
{
    for (uint32_t i = 0; i < table->queries.count; i++)
        table->queries.items[i]->version++;
}

void queries_deactivate(Table *table)
{
    for (uint32_t i = 0; i < table->queries.count; i++)
        table->queries.items[i]->worlds.items[table->world->index].needs_sorting = true;
}

// Sorts the tables that were added, and merges them in from the end.
static void sort_tables(QueryWorld *cache)
{
    Table *added[256];
    Table **tables = cache->tables.items;
    uint32_t count = cache->tables.count - cache->sorted;
    if (count > LENGTH(added)) {
        array_sort(&cache->tables, table_compare);
        return;
    }
    memcpy(added, tables + cache->sorted, count * sizeof(Table *));
    qsort(added, count, sizeof(Table *), table_compare);
    for (uint32_t old = cache->sorted; count;) {
        Table **end = &tables[old + count - 1];
        bool old_is_later = old && table_compare(&tables[old - 1], &added[count - 1]) > 0;
        *end = old_is_later ? tables[--old] : added[--count];
    }
}

void query_sort(QueryWorld *cache)
{
    sort_tables(cache);
    Table **tables = cache->tables.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cache->tables.count; i++)
        if (tables[i]->active && (!kept || tables[kept - 1] != tables[i]))
            tables[kept++] = tables[i];
    cache->tables.count = kept;
    cache->sorted = kept;
    cache->needs_sorting = false;
}

void query_drop_garbage(Query *query)
{
    table_list_drop_garbage(&query->matches);
    for (uint32_t i = 0; i < query->worlds.count; i++) {
        QueryWorld *cache = &query->worlds.items[i];
        if (cache->needs_sorting)
            query_sort(cache);
        table_list_drop_garbage(&cache->tables);
        cache->sorted = cache->tables.count;
        if (!cache->tables.count)
            array_free(&cache->tables);
    }
    while (query->worlds.count && !query->worlds.items[query->worlds.count - 1].tables.count)
        query->worlds.count--;
    array_shrink(&query->worlds);
    query->version++;
}

uint64_t query_count(Query *query, const World *world)
{
    TableList tables = query_tables(query, world);
    uint64_t count = 0;
    for (uint32_t i = 0; i < tables.count; i++)
        count += tables.items[i]->count;
    return count;
}

void query_watch(Query *query, int enter, int leave)
{
    bool was_watched = is_watched(query);
    query->enter_watchers += (uint32_t)enter;
    query->leave_watchers += (uint32_t)leave;
    for (uint32_t i = 0; is_watched(query) != was_watched && i < query->matches.count; i++)
        query->matches.items[i]->watchers += was_watched ? UINT32_MAX : 1;
}

// ---- Lifetime ----

static void forget(QueryList *queries, const Query *query)
{
    for (uint32_t i = queries->count; i-- > 0;) {
        if (queries->items[i] == query) {
            queries->items[i] = queries->items[--queries->count];
            return;
        }
    }
}

static void free_query(Ecs *ecs, Query *query)
{
    for (uint32_t i = 0; i < query->matches.count; i++)
        forget(&query->matches.items[i]->queries, query);
    for (uint32_t i = 0; i < query->anchors.count; i++)
        forget(&query->anchors.items[i]->anchored, query);
    if (query->unanchored)
        forget(&ecs->unanchored, query);
    for (uint32_t i = 0; i < query->worlds.count; i++)
        array_free(&query->worlds.items[i].tables);
    array_free(&query->worlds);
    array_free(&query->matches);
    array_free(&query->anchors);
    array_free(&query->filter);
    free(query->name);
    free(query);
}

static bool match_tables(Query *query, const TableList *tables)
{
    for (uint32_t i = 0; i < tables->count; i++) {
        Table *table = tables->items[i];
        bool known =
            table->queries.count && table->queries.items[table->queries.count - 1] == query;
        if (!known && query_matches(query, table) && !add_match(query, table))
            return false;
    }
    return true;
}

static bool anchor(Ecs *ecs, Query *query)
{
    query->version = 1;
    query->unanchored = !filter_has_anchors(ecs, query->filter.items);
    if (query->unanchored)
        return array_push(&ecs->unanchored, query) && match_tables(query, &ecs->tables);
    if (!filter_add_anchors(ecs, query->filter.items, &query->anchors))
        return false;
    for (uint32_t i = 0; i < query->anchors.count; i++) {
        Component *component = query->anchors.items[i];
        if (!array_push(&component->anchored, query) || !match_tables(query, &component->tables))
            return false;
    }
    return true;
}

static char *name_filter(const Filter *filter)
{
    enum {
        DIGITS = 6
    };
    char *name = malloc((size_t)filter->count * (1 + DIGITS) + 1);
    char *end = name;
    for (uint32_t i = 0; name && i < filter->count; i++) {
        const FilterNode *node = &filter->items[i];
        uint32_t number = node->kind == RH_TERM_READ ? node->component : node->size;
        *end++ = (char)('A' + node->kind);
        for (int digit = 0; digit < DIGITS; digit++, number >>= 4)
            *end++ = (char)('a' + (number & 15));
    }
    if (name)
        *end = '\0';
    return name;
}

Query *query_acquire(Ecs *ecs, Terms terms, bool with_orphans)
{
    ecs->error = RH_ERROR_NO_MEMORY;
    Query *query = calloc(1, sizeof *query);
    if (!query)
        return NULL;
    if (filter_make(ecs, terms, with_orphans, &query->filter))
        query->name = name_filter(&query->filter);
    Query *found = query->name ? string_map_get(&ecs->queries, query->name) : NULL;
    if (query->name && !found && anchor(ecs, query) &&
        string_map_set(&ecs->queries, query->name, query))
        found = query;
    else
        free_query(ecs, query);
    if (found)
        found->references++;
    return found;
}

void query_release(Ecs *ecs, Query *query)
{
    if (!query || --query->references)
        return;
    map_remove(&ecs->queries, string_map_find(&ecs->queries, query->name));
    free_query(ecs, query);
}
