// An entity that exists. Making one is in spawn.c.
#include "ecs/entity.h"

#include "ecs/access.h"
#include "ecs/changes.h"
#include "ecs/component.h"
#include "ecs/relation.h"

Table *entity_table(const Ecs *ecs, rh_entity entity)
{
    const EntitySlot *slot = entity_index_find(&ecs->index, entity);
    return slot ? slot_table(ecs, slot) : ecs->tables.items[0];
}

bool entity_components(Ecs *ecs, rh_entity entity, bool with_orphans, ComponentList *components)
{
    const Table *table = entity_table(ecs, entity);
    if (!array_reserve(components, table->column_count))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    for (uint32_t i = 0; i < table->column_count; i++)
        if (with_orphans || !table->columns[i].component->options.orphan)
            components->items[components->count++] = table->columns[i].component;
    array_sort(components, component_compare_keys);
    return true;
}

bool entity_destroy(Ecs *ecs, World *world, rh_entity entity)
{
    return entity_destroy_as(ecs, world, entity, NULL);
}

bool entity_destroy_as(Ecs *ecs, World *world, rh_entity entity, const char *author)
{
    Located at;
    if (!locate(ecs, world, entity, &at))
        return ecs_fail(ecs, RH_ERROR_NO_ENTITY);
    return change_destroy(ecs, at, RH_CAUSE_DESTROYED, author);
}

rh_entity entity_copy(Ecs *ecs, World *world, rh_entity entity)
{
    return entity_alive(ecs, world, entity) ? tree_copy(ecs, entity, NULL)
                                            : ecs_fail(ecs, RH_ERROR_NO_ENTITY);
}

rh_entity entity_move(Ecs *ecs, World *world, rh_entity entity, World *destination)
{
    return entity_alive(ecs, world, entity) ? tree_move(ecs, entity, destination, NULL)
                                            : ecs_fail(ecs, RH_ERROR_NO_ENTITY);
}

const void *entity_get(Ecs *ecs, const World *world, rh_entity entity, const Component *component)
{
    Place place;
    return place_find(ecs, world, entity, component, &place) ? place.value : NULL;
}

void *entity_get_mut(Ecs *ecs, const World *world, rh_entity entity, Component *component)
{
    if (component->relation_rule) {
        ecs_fail_because(ecs, RH_ERROR_MISUSE, "a relation cannot be written in place");
        return NULL;
    }
    Place place;
    if (!place_find(ecs, world, entity, component, &place) ||
        !place_prepare_write(ecs, &place, component))
        return NULL;
    return place.value;
}

// A NULL value is the defaults, and leaves a present one alone.
static bool put(Ecs *ecs, World *world, rh_entity entity, Component *component, const void *value)
{
    if (component->relation_rule) {
        RelationValue link = {0};
        if (value)
            memcpy(&link, value, sizeof link);
        return relation_set(ecs, world, entity, component, link);
    }
    Located at;
    if (!locate(ecs, world, entity, &at))
        return ecs_fail(ecs, RH_ERROR_NO_ENTITY);
    const TableLink *link = table_link(at.table, component->id);
    if (!link->column)
        return change_add(ecs, at, link, component, value);
    if (!value || !component->size)
        return true;
    void *present = entity_get_mut(ecs, world, entity, component);
    if (present)
        memmove(present, value, component->size);
    return present != NULL;
}

bool entity_add(Ecs *ecs, World *world, rh_entity entity, Component *component)
{
    return put(ecs, world, entity, component, NULL);
}

bool entity_set(Ecs *ecs, World *world, rh_entity entity, Component *component, const void *value)
{
    return put(ecs, world, entity, component, value);
}

bool entity_restore(Ecs *ecs,
                    rh_entity entity,
                    Component *component,
                    const void *value,
                    bool *restored)
{
    *restored = entity_set(ecs, entity_table(ecs, entity)->world, entity, component, value);
    return *restored || (component->relation_rule &&
                         (ecs->error == RH_ERROR_NO_ENTITY || ecs->error == RH_ERROR_BAD_VALUE));
}

bool entity_remove(Ecs *ecs, World *world, rh_entity entity, Component *component)
{
    Located at;
    if (!locate(ecs, world, entity, &at))
        return ecs_fail(ecs, RH_ERROR_NO_ENTITY);
    const TableLink *link = table_link(at.table, component->id);
    if (!link->column)
        return ecs_fail(ecs, RH_ERROR_ABSENT);
    if (component->relation_rule)
        return relation_remove(ecs, at, link, component);
    return change_remove(ecs, at, link, component);
}
