// Walking and destroying trees. Copying and moving them is in copy.c.
#include "ecs/tree.h"

#include "ecs/entity.h"
#include "ecs/flush.h"
#include "ecs/links.h"
#include "ecs/queue.h"
#include "types/value_json.h"

// ---- Walking ----

typedef enum Walked {
    WALKED_ALL,
    WALKED_PART, // The walk used up its steps.
    WALK_FAILED,
} Walked;

// Where a walk down is, among one entity's sources.
typedef struct TreeStep {
    uint32_t slot;
    uint32_t relation; // The index of the next one to look at.
    uint32_t source;   // The next, in the relation before that.
    uint32_t left;
} TreeStep;

// Moves the step on to the next owning relation in which its entity has sources.
ALWAYS_INLINE bool find_sources(const Ecs *ecs, TreeStep *step)
{
    while (step->relation < ecs->relations.count) {
        const Relation *relation = ecs->relations.items[step->relation++];
        const LinkNode *node = link_find(relation, step->slot);
        if (node && node->count && relation_owns(relation)) {
            step->source = link_sources(relation, step->slot)->first;
            step->left = node->count;
            return true;
        }
    }
    return false;
}

// Marks the entity, so that the walk does not come to it again by way of another owner. Gives
// whether it has any sources.
ALWAYS_INLINE bool
mark_entity(Relation *const *relations, uint32_t count, uint32_t slot, uint32_t mark)
{
    uint32_t sources = 0;
    for (uint32_t i = 0; i < count; i++) {
        LinkNode *node = link_find(relations[i], slot);
        if (node) {
            node->mark = mark;
            sources |= node->count;
        }
    }
    return sources;
}

// Lists the tree in Ecs.tree, depth first. Ecs.tree_path holds the steps above the present one.
static Walked walk_down(Ecs *ecs, uint32_t root, TreeOrder order, uint64_t steps)
{
    uint32_t mark = links_new_mark(ecs);
    Relation *const *relations = ecs->relations.items;
    uint32_t relation_count = ecs->relations.count;
    TreeStep step = {.slot = root};
    ecs->tree.count = ecs->tree_path.count = 0;
    if (order == TREE_OWNERS_FIRST && !array_push(&ecs->tree, root))
        return WALK_FAILED;
    for (; steps; steps--) {
        if (!step.left && !find_sources(ecs, &step)) {
            if (order == TREE_OWNERS_LAST && !array_push(&ecs->tree, step.slot))
                return WALK_FAILED;
            if (!ecs->tree_path.count)
                return WALKED_ALL;
            step = ecs->tree_path.items[--ecs->tree_path.count];
            continue;
        }
        uint32_t source = step.source;
        const LinkNode *node = link_at(relations[step.relation - 1], source);
        step.source = node->next;
        step.left--;
        if (node->mark == mark)
            continue;
        bool has_sources = mark_entity(relations, relation_count, source, mark);
        if ((order == TREE_OWNERS_FIRST || !has_sources) && !array_push(&ecs->tree, source))
            return WALK_FAILED;
        if (!has_sources)
            continue;
        if (!array_push(&ecs->tree_path, step))
            return WALK_FAILED;
        step = (TreeStep){.slot = source};
    }
    return WALKED_PART;
}

// Lists the entity and its owners at any height in Ecs.tree. One may be there several times.
static Walked walk_up(Ecs *ecs, uint32_t start, uint64_t steps)
{
    uint32_t mark = links_new_mark(ecs);
    ecs->tree.count = 0;
    if (!array_push(&ecs->tree, start))
        return WALK_FAILED;
    for (uint32_t done = 0; done < ecs->tree.count; done++) {
        if (done == steps)
            return WALKED_PART;
        for (uint32_t i = 0; i < ecs->relations.count; i++) {
            LinkNode *node = link_find(ecs->relations.items[i], ecs->tree.items[done]);
            if (!node || !node->target || node->mark == mark ||
                !relation_owns(ecs->relations.items[i]))
                continue;
            node->mark = mark;
            if (!array_push(&ecs->tree, node->target - 1))
                return WALK_FAILED;
        }
    }
    return WALKED_ALL;
}

static bool check_rights(Ecs *ecs, const char *author, const char *verb)
{
    for (uint32_t i = 0; author && i < ecs->tree.count; i++) {
        const Table *table = slot_table(ecs, &ecs->index.slots[ecs->tree.items[i]]);
        const Component *guard = UNLIKELY(table->guarded) ? table_find_guard(table, author) : NULL;
        if (guard)
            return ecs_fail_because(ecs,
                                    RH_ERROR_DENIED,
                                    "only the owner of %s may %s an entity that has it, or that "
                                    "owns one that has",
                                    guard->key,
                                    verb);
    }
    return true;
}

bool tree_list(Ecs *ecs, rh_entity root, TreeOrder order, const char *author, const char *verb)
{
    if (walk_down(ecs, entity_slot_number(root), order, UINT64_MAX) == WALK_FAILED)
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    return check_rights(ecs, author, verb);
}

// ---- Cycles ----

static bool is_listed(const Ecs *ecs, rh_entity entity)
{
    for (uint32_t i = 0; i < ecs->tree.count; i++)
        if (ecs->tree.items[i] == entity_slot_number(entity))
            return true;
    return false;
}

static COLD bool refuse_cycle(Ecs *ecs, rh_entity source, rh_entity target)
{
    char owner[HANDLE_TEXT_SIZE];
    char owned[HANDLE_TEXT_SIZE];
    handle_format(source, owner);
    handle_format(target, owned);
    return ecs_fail_because(ecs,
                            RH_ERROR_BAD_VALUE,
                            "the link would make a cycle of ownership: %s %s %s",
                            owner,
                            source == target ? "cannot own" : "owns",
                            source == target ? "itself" : owned);
}

// Either walk gives the answer, and either may be long. They take turns with ever more steps, so a
// link costs about the shorter, and a long chain can be built in any order.
bool tree_check_link(Ecs *ecs, rh_entity source, rh_entity target)
{
    if (source == target)
        return refuse_cycle(ecs, source, target);
    TreeStep first = {.slot = entity_slot_number(source)};
    if (LIKELY(!find_sources(ecs, &first)))
        return true;
    for (uint64_t steps = 8;; steps *= 4) {
        rh_entity sought = source;
        Walked walked = walk_up(ecs, entity_slot_number(target), steps);
        if (walked == WALKED_PART) {
            sought = target;
            walked = walk_down(ecs, entity_slot_number(source), TREE_OWNERS_FIRST, steps);
        }
        if (walked == WALK_FAILED)
            return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
        if (walked == WALKED_ALL)
            return !is_listed(ecs, sought) || refuse_cycle(ecs, source, target);
    }
}

// ---- Destroying ----

static bool release_sources(Ecs *ecs, World *world, const Relation *relation)
{
    for (uint32_t i = 0; !relation_owns(relation) && i < ecs->tree.count; i++)
        for (const LinkNode *node; (node = link_sources(relation, ecs->tree.items[i]));)
            if (!entity_remove(ecs,
                               world,
                               entity_index_handle(&ecs->index, node->first),
                               relation->component))
                return false;
    return true;
}

// The values of the links stay, for the observers to read.
static bool queue_destroys(Ecs *ecs, World *world, rh_cause cause)
{
    for (uint32_t i = 0; i < ecs->relations.count; i++)
        if (!links_end(ecs, ecs->relations.items[i], ecs->tree.items, ecs->tree.count) ||
            !release_sources(ecs, world, ecs->relations.items[i]))
            return false;
    if (!queue_reserve(ecs, ecs->tree.count))
        return false;
    for (uint32_t i = 0; i < ecs->tree.count; i++) {
        uint32_t slot = ecs->tree.items[i];
        queue_push(ecs,
                   &ecs->index.slots[slot],
                   slot,
                   action_make(OPERATION_DESTROY, cause),
                   0,
                   NULL);
    }
    return true;
}

bool tree_destroy(Ecs *ecs, rh_entity root, rh_cause cause, const char *author)
{
    if (!tree_list(ecs, root, TREE_OWNERS_LAST, author, "destroy"))
        return false;
    EcsMark mark = ecs_begin_batch(ecs);
    return ecs_end_batch(ecs, mark, queue_destroys(ecs, entity_table(ecs, root)->world, cause));
}
