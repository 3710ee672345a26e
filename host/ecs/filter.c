#include "ecs/filter.h"

#include "base/limits.h"
#include "ecs/component.h"
#include "ecs/ecs.h"
#include "plan/keys.h"

#define NO_ANCHORS UINT64_MAX

#define FOR_CHILDREN(child, node) \
    for (const FilterNode *child = (node) + 1; child < (node) + (node)->size; child += child->size)

static void append(Filter *filter, rh_term_kind kind, uint32_t component, uint32_t size)
{
    filter->items[filter->count++] = (FilterNode){kind, component, size};
}

static bool append_leaf(Ecs *ecs, Term term, bool with_orphans, Filter *filter)
{
    // A string tag may come into use at any time, so it needs its id now, if the query is kept.
    if (!with_orphans && key_is_string_tag(term.key) && !component_intern(ecs, term.key))
        return false;
    const Component *component = component_find(ecs, term.key);
    bool visible = component && (with_orphans || !component->options.orphan);
    if (term.kind == RH_TERM_NONE)
        append(filter, RH_TERM_NOT, 0, 2);
    append(filter, RH_TERM_READ, visible ? component->id : 0, 1);
    return true;
}

bool filter_make(Ecs *ecs, Terms terms, bool with_orphans, Filter *filter)
{
    if (!array_reserve(filter, 2 * terms.count + 1))
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    uint32_t open[MAX_TERM_DEPTH + 1] = {0};
    uint32_t depth = 0;
    append(filter, RH_TERM_ALL, 0, 0);
    for (uint32_t i = 0; i < terms.count; i++) {
        Term term = terms.items[i];
        if (term.kind == RH_TERM_END) {
            filter->items[open[depth]].size = filter->count - open[depth];
            depth--;
        } else if (!term.key) {
            open[++depth] = filter->count;
            append(filter, term.kind, 0, 0);
        } else if (term.kind != RH_TERM_OPTIONAL_READ && term.kind != RH_TERM_OPTIONAL_WRITE &&
                   !append_leaf(ecs, term, with_orphans, filter)) {
            return false;
        }
    }
    filter->items[0].size = filter->count;
    return true;
}

bool filter_matches(const FilterNode *node, const Table *table)
{
    if (node->kind == RH_TERM_READ)
        return table_column(table, node->component) != NULL;
    bool decisive = node->kind != RH_TERM_ALL;
    FOR_CHILDREN (child, node)
        if (filter_matches(child, table) == decisive)
            return node->kind == RH_TERM_ANY;
    return node->kind != RH_TERM_ANY;
}

static uint64_t cost_of_anchors(const Ecs *ecs, const FilterNode *node)
{
    if (node->kind == RH_TERM_NOT)
        return NO_ANCHORS;
    if (node->kind == RH_TERM_READ) {
        const Component *component = ecs->components.items[node->component];
        return component ? 1 + (uint64_t)component->tables.count + component->anchored.count : 0;
    }
    uint64_t total = node->kind == RH_TERM_ALL ? NO_ANCHORS : 0;
    FOR_CHILDREN (child, node) {
        uint64_t cost = cost_of_anchors(ecs, child);
        if (node->kind == RH_TERM_ALL)
            total = cost < total ? cost : total;
        else if (__builtin_add_overflow(total, cost, &total) || total == NO_ANCHORS)
            return NO_ANCHORS;
    }
    return total;
}

bool filter_has_anchors(const Ecs *ecs, const FilterNode *node)
{
    return cost_of_anchors(ecs, node) != NO_ANCHORS;
}

bool filter_add_anchors(const Ecs *ecs, const FilterNode *node, ComponentList *anchors)
{
    if (node->kind == RH_TERM_READ)
        return !node->component || array_push(anchors, ecs->components.items[node->component]);
    uint64_t least = cost_of_anchors(ecs, node);
    FOR_CHILDREN (child, node) {
        if (node->kind == RH_TERM_ALL && cost_of_anchors(ecs, child) == least)
            return filter_add_anchors(ecs, child, anchors);
        if (node->kind == RH_TERM_ANY && !filter_add_anchors(ecs, child, anchors))
            return false;
    }
    return true;
}
