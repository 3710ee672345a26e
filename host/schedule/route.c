#include "schedule/route.h"

#include "ecs/table.h"

bool route_refresh(Callback *system, const World *world)
{
    if (route_if_fresh(system, world))
        return true;
    while (system->routes.count <= world->index)
        if (!array_push(&system->routes, (Route){0}))
            return false;
    Route *route = &system->routes.items[world->index];
    TableList tables = query_tables(system->query, world);
    route->words.count = 0;
    if (!array_reserve(&route->words, (size_t)tables.count * entry_words(system)))
        return false;
    for (uint32_t i = 0; i < tables.count; i++) {
        RouteEntry *entry = (RouteEntry *)&route->words.items[route->words.count];
        route->words.count += entry_words(system);
        entry->table = tables.items[i];
        entry->entities = table_entities(entry->table);
        for (uint32_t c = 0; c < system->column_count; c++) {
            const Binding *binding = &system->module->bindings[system->column_ids[c]];
            const Column *column = table_column(entry->table, binding->component_id);
            entry->columns[c] = column ? column->block.data : NULL;
        }
    }
    route->version = system->query->version;
    return true;
}

void routes_free(Callback *system)
{
    for (uint32_t i = 0; i < system->routes.count; i++)
        array_free(&system->routes.items[i].words);
    array_free(&system->routes);
}
