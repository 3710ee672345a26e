// The reverse lists of relations: for each target, its sources from the oldest link to the newest.
//
// A source's value in its table holds its target and its place among that target's sources, so
// saves and rollbacks keep the order without knowing of these lists, which are built from the
// values. The lists change at once, also while the values' changes are queued.
#ifndef ECS_LINKS_H
#define ECS_LINKS_H

#include "ecs/ecs.h"

enum {
    LINK_PAGE = 256 // Nodes.
};

// One entity's part in one relation. Entities are given by their slots' numbers.
typedef struct LinkNode {
    // As a source. A target's sources form a ring.
    uint64_t order;
    uint32_t target; // Plus one. Zero if it has none.
    uint32_t next;
    uint32_t previous;
    // As a target.
    uint32_t first;
    uint32_t count : 31;
    uint32_t unsorted : 1;
    uint32_t mark; // Of the last walk that came by.
} LinkNode;

// Made when a component first becomes a relation. It is empty while the component is none.
struct Relation {
    Component *component;
    ARRAY(LinkNode *) pages; // By slot number over LINK_PAGE. NULL where there has been no link.
    bool has_unsorted;
    uint64_t changes;
};

// NULL if the entity has never been near a link.
ALWAYS_INLINE LinkNode *link_find(const Relation *relation, uint32_t slot)
{
    uint32_t page = slot / LINK_PAGE;
    LinkNode *nodes = page < relation->pages.count ? relation->pages.items[page] : NULL;
    return nodes ? &nodes[slot % LINK_PAGE] : NULL;
}

// For an entity that has a node.
ALWAYS_INLINE LinkNode *link_at(const Relation *relation, uint32_t slot)
{
    return &relation->pages.items[slot / LINK_PAGE][slot % LINK_PAGE];
}

ALWAYS_INLINE bool relation_owns(const Relation *relation)
{
    return relation->component->relation_rule == RH_DESTROY_WITH_TARGET;
}

// Gives the component a Relation, unless it has one.
bool links_create(Ecs *ecs, Component *component);

bool link_add_page(Ecs *ecs, Relation *relation, uint32_t page);

// Makes sure that the entity has a node.
ALWAYS_INLINE bool link_reserve(Ecs *ecs, Relation *relation, uint32_t slot)
{
    return LIKELY(link_find(relation, slot)) || link_add_page(ecs, relation, slot / LINK_PAGE);
}

// Call before link_set, so that an undo or a discard puts the source's present link back.
bool link_journal(Ecs *ecs, Relation *relation, uint32_t source);

// `target` is a slot's number plus one, or zero for none. Both entities must have nodes.
void link_set(Ecs *ecs, Relation *relation, uint32_t source, uint32_t target, uint64_t order);

// Ends the links of those of the sources that have one, with one journal entry for all.
bool links_end(Ecs *ecs, Relation *relation, const uint32_t *sources, uint32_t count);

// The target's node, or NULL if it has no sources. Its ring is in order.
const LinkNode *link_sources(const Relation *relation, uint32_t target);

// Sorts every ring that needs it, after which link_sources changes nothing, on any thread.
void links_sort_all(Ecs *ecs);

// A mark that no node has.
uint32_t links_new_mark(Ecs *ecs);

// Frees the pages past the end of the entity index.
void links_trim(Ecs *ecs);
void links_free(Ecs *ecs);

#endif
