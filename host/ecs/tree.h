// An entity's tree: the entity, and all that it owns at any depth, through any relation that has
// RH_DESTROY_WITH_TARGET. An entity with several owners is in the tree of each. No walk recurses.
//
// `author` is the plugin whose rights apply, or NULL for the operator. A function fails with
// RH_ERROR_DENIED, and changes nothing, if any entity of the tree has a component that only another
// plugin may write.
#ifndef ECS_TREE_H
#define ECS_TREE_H

#include "ecs/ecs.h"

// Destroys a live entity's tree, each source before its target. Other sources lose their links.
bool tree_destroy(Ecs *ecs, rh_entity root, rh_cause cause, const char *author);

// Copies a live entity's tree. Handles of its entities, in any of its values, become those of the
// copies. Links to entities outside it are copied too.
rh_entity tree_copy(Ecs *ecs, rh_entity root, const char *author);

// The same in another world, with the names, and destroys the original. Links to entities outside
// the tree end.
rh_entity tree_move(Ecs *ecs, rh_entity root, World *destination, const char *author);

// ---- For the rest of the ECS ----

typedef enum TreeOrder {
    TREE_OWNERS_FIRST,
    TREE_OWNERS_LAST,
} TreeOrder;

// Lists a live entity's tree in Ecs.tree, until the next function of this file. `verb` is for the
// message of a denial.
bool tree_list(Ecs *ecs, rh_entity root, TreeOrder order, const char *author, const char *verb);

// Whether a live entity may be owned by another: false, with the cause, if that would be a cycle.
bool tree_check_link(Ecs *ecs, rh_entity source, rh_entity target);

#endif
