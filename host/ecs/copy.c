// Copying and moving a tree. Its rows are packed first, then the new entities are queued, and only
// then, with all their handles known, are the handles in the rows replaced and the links made.
#include "ecs/entity.h"
#include "ecs/flush.h"
#include "ecs/names.h"
#include "ecs/queue.h"
#include "ecs/relation.h"
#include "ecs/tables.h"
#include "ecs/tree.h"
#include "types/value.h"

#include <assert.h>

typedef struct Member {
    rh_entity original;
    rh_entity copy;
    Table *table; // Of the copy.
    unsigned char *row;
} Member;

typedef struct Copying {
    Ecs *ecs;
    World *world;
    World *destination;
    ARRAY(Member) members; // The root is the first.
    Map by_original;       // To its Member. It is empty if the root owns nothing.
} Copying;

static bool list_members(Copying *copying)
{
    Ecs *ecs = copying->ecs;
    uint32_t count = ecs->tree.count;
    assert(count);
    if (!array_reserve(&copying->members, count) ||
        (count > 1 && !map_reserve(&copying->by_original, count)))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    for (uint32_t i = 0; i < count; i++) {
        Member *member = &copying->members.items[copying->members.count++];
        *member = (Member){.original = entity_index_handle(&ecs->index, ecs->tree.items[i])};
        if (count > 1)
            map_put(&copying->by_original, member->original)->pointer = member;
    }
    return true;
}

static bool is_member(const Copying *copying, rh_entity entity)
{
    return entity == copying->members.items[0].original || map_find(&copying->by_original, entity);
}

// A link cannot reach into another world, so one that leaves the tree is left behind.
static Table *table_in_destination(const Copying *copying, rh_entity entity)
{
    Ecs *ecs = copying->ecs;
    Table *source = entity_table(ecs, entity);
    if (copying->destination == copying->world)
        return source;
    Table *table = table_counterpart(ecs, source, copying->destination);
    for (uint32_t i = 0; table && source->relations && i < source->column_count; i++) {
        Component *component = source->columns[i].component;
        if (component->relation_rule &&
            !is_member(copying, relation_target(ecs, component, entity)))
            table = table_neighbour(ecs, table, table_link(table, component->id), component);
    }
    return table;
}

static bool pack_member(const Copying *copying, Member *member)
{
    Ecs *ecs = copying->ecs;
    Table *table = member->table = table_in_destination(copying, member->original);
    member->row = table ? queue_take(ecs, table->row_size, table->row_align) : NULL;
    for (uint32_t i = 0; member->row && i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        const void *value = entity_get(ecs, copying->world, member->original, column->component);
        if (!value)
            return false;
        memcpy(member->row + column->row_offset, value, column->size);
    }
    return member->row != NULL;
}

static rh_entity find_copy(void *user, rh_entity entity)
{
    const MapEntry *entry = map_find(&((const Copying *)user)->by_original, entity);
    return entry ? ((const Member *)entry->pointer)->copy : entity;
}

// Links within the tree keep their order. One that leaves it is its target's newest.
static void remap_link(Copying *copying, const Member *member, RelationValue *value)
{
    if (!is_member(copying, value->target))
        value->order = 0;
    value->target =
        value->target == member->original ? member->copy : find_copy(copying, value->target);
}

static bool remap_member(Copying *copying, const Member *member)
{
    const Table *table = member->table;
    Heap *heap = &copying->ecs->heap;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Component *component = table->columns[i].component;
        void *value = member->row + table->columns[i].row_offset;
        if (component->relation_rule)
            remap_link(copying, member, value);
        else if (copying->by_original.count &&
                 !values_remap_entities(heap,
                                        component->layout->type,
                                        value,
                                        1,
                                        (EntityMap){find_copy, copying}))
            return ecs_fail_because(copying->ecs, heap->error, "%s", heap->error_text);
    }
    return !table->relations ||
           relations_link_spawn(copying->ecs, table, member->row, member->copy, true);
}

static bool queue_copies(Copying *copying)
{
    Ecs *ecs = copying->ecs;
    Member *members = copying->members.items;
    uint32_t count = copying->members.count;
    bool moves = copying->destination != copying->world;
    if (!entity_reserve(ecs, copying->destination, count))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!pack_member(copying, &members[i]))
            return false;
    // Observers hear of the departures first.
    if ((moves && !tree_destroy(ecs, members[0].original, RH_CAUSE_DEPARTED, NULL)) ||
        !queue_reserve(ecs, count))
        return false;
    for (uint32_t i = 0; i < count; i++)
        members[i].copy = queue_spawn(ecs,
                                      members[i].table,
                                      members[i].row,
                                      moves ? RH_CAUSE_ARRIVED : RH_CAUSE_SPAWNED);
    for (uint32_t i = 0; i < count; i++) {
        const char *name = moves ? name_of(ecs, members[i].original) : NULL;
        if (!remap_member(copying, &members[i]) ||
            (name && !name_give(ecs, copying->destination, members[i].copy, name)))
            return false;
    }
    return true;
}

static rh_entity copy_listed(Ecs *ecs, World *world, World *destination)
{
    Copying copying = {.ecs = ecs, .world = world, .destination = destination};
    EcsMark mark = ecs_begin_batch(ecs);
    bool queued = list_members(&copying) && copying.members.count && queue_copies(&copying);
    rh_entity root = ecs_end_batch(ecs, mark, queued) && queued ? copying.members.items[0].copy : 0;
    array_free(&copying.members);
    map_free(&copying.by_original);
    return root;
}

rh_entity tree_copy(Ecs *ecs, rh_entity root, const char *author)
{
    World *world = entity_table(ecs, root)->world;
    return tree_list(ecs, root, TREE_OWNERS_FIRST, author, "copy") ? copy_listed(ecs, world, world)
                                                                   : 0;
}

rh_entity tree_move(Ecs *ecs, rh_entity root, World *destination, const char *author)
{
    World *world = entity_table(ecs, root)->world;
    if (destination == world)
        return root;
    return tree_list(ecs, root, TREE_OWNERS_FIRST, author, "move")
               ? copy_listed(ecs, world, destination)
               : 0;
}
