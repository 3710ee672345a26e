// A query's terms as a tree over component ids, laid out in prefix order.
#ifndef ECS_FILTER_H
#define ECS_FILTER_H

#include "ecs/forward.h"
#include "plan/terms.h"

typedef struct FilterNode {
    rh_term_kind kind;  // READ for a leaf, or ALL, ANY or NOT.
    uint32_t component; // Of a leaf. Zero is one that no table has.
    uint32_t size;      // In nodes, with its descendants.
} FilterNode;

// The first node is the root.
typedef ARRAY(FilterNode) Filter;

bool filter_make(Ecs *ecs, Terms terms, bool with_orphans, Filter *filter);

bool filter_matches(const FilterNode *node, const Table *table);

// Whether there are components of which any table that matches must have one.
bool filter_has_anchors(const Ecs *ecs, const FilterNode *node);

// Adds such components, choosing those that the fewest tables and queries have.
bool filter_add_anchors(const Ecs *ecs, const FilterNode *node, ComponentList *anchors);

#endif
