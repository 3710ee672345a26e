// A link that arrives out of order, as from a save or an undo, goes to the end of its ring, and the
// ring is sorted when it is next read. So every change takes constant time and no memory.
#include "ecs/links.h"

#include "ecs/journal.h"

static int compare_relations(const void *a, const void *b)
{
    return strcmp((*(Relation *const *)a)->component->key, (*(Relation *const *)b)->component->key);
}

bool links_create(Ecs *ecs, Component *component)
{
    if (component->relation)
        return true;
    Relation *relation = array_reserve(&ecs->relations, 1) ? calloc(1, sizeof *relation) : NULL;
    if (!relation)
        return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    relation->component = component;
    component->relation = ecs->relations.items[ecs->relations.count++] = relation;
    array_sort(&ecs->relations, compare_relations);
    return true;
}

bool link_add_page(Ecs *ecs, Relation *relation, uint32_t page)
{
    while (relation->pages.count <= page)
        if (!array_push(&relation->pages, NULL))
            return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    relation->pages.items[page] = calloc(LINK_PAGE, sizeof(LinkNode));
    return relation->pages.items[page] || ecs_fail(ecs, RH_ERROR_NO_MEMORY);
}

// ---- Changing ----

static bool comes_before(const Relation *relation, uint32_t a, uint32_t b)
{
    uint64_t first = link_at(relation, a)->order;
    uint64_t second = link_at(relation, b)->order;
    return first != second ? first < second : a < b;
}

ALWAYS_INLINE void leave_ring(const Relation *relation, uint32_t source, const LinkNode *node)
{
    LinkNode *target = link_at(relation, node->target - 1);
    link_at(relation, node->previous)->next = node->next;
    link_at(relation, node->next)->previous = node->previous;
    if (target->first == source)
        target->first = node->next;
    target->count--;
}

static void join_ring(Relation *relation, uint32_t source, LinkNode *node)
{
    LinkNode *target = link_at(relation, node->target - 1);
    if (!target->count++) {
        target->first = node->next = node->previous = source;
        target->unsorted = false;
        return;
    }
    LinkNode *first = link_at(relation, target->first);
    node->next = target->first;
    node->previous = first->previous;
    link_at(relation, node->previous)->next = source;
    first->previous = source;
    if (LIKELY(comes_before(relation, node->previous, source)))
        return;
    if (comes_before(relation, source, target->first))
        target->first = source;
    else
        target->unsorted = relation->has_unsorted = true;
}

// An undo may come by an entity whose spawn it has taken back already.
static void flag_if_alive(EntitySlot *slot)
{
    if (slot->table)
        slot->table |= SLOT_LINKED;
}

void link_set(Ecs *ecs, Relation *relation, uint32_t source, uint32_t target, uint64_t order)
{
    LinkNode *node = link_at(relation, source);
    if (node->target)
        leave_ring(relation, source, node);
    node->target = target;
    node->order = order;
    relation->changes++;
    if (!target)
        return;
    join_ring(relation, source, node);
    flag_if_alive(&ecs->index.slots[source]);
    flag_if_alive(&ecs->index.slots[target - 1]);
}

typedef struct FormerLink {
    Relation *relation;
    uint32_t source;
    uint32_t target;
    uint64_t order;
} FormerLink;

static void undo_link(Ecs *ecs, void *data)
{
    const FormerLink *former = data;
    link_set(ecs, former->relation, former->source, former->target, former->order);
}

bool link_journal(Ecs *ecs, Relation *relation, uint32_t source)
{
    static const JournalKind kind = {.undo = undo_link};
    if (!journal_is_open(ecs))
        return true;
    FormerLink *former = journal_add(ecs, &kind, sizeof *former);
    const LinkNode *node = link_at(relation, source);
    if (former)
        *former = (FormerLink){relation, source, node->target, node->order};
    return former != NULL;
}

typedef struct EndedLinks {
    Relation *relation;
    uint32_t count;
    struct {
        uint32_t source;
        uint32_t target;
        uint64_t order;
    } links[];
} EndedLinks;

static void undo_ending(Ecs *ecs, void *data)
{
    const EndedLinks *ended = data;
    for (uint32_t i = ended->count; i-- > 0;)
        link_set(ecs,
                 ended->relation,
                 ended->links[i].source,
                 ended->links[i].target,
                 ended->links[i].order);
}

bool links_end(Ecs *ecs, Relation *relation, const uint32_t *sources, uint32_t count)
{
    static const JournalKind kind = {.undo = undo_ending};
    EndedLinks *ended = NULL;
    for (uint32_t i = 0; i < count; i++) {
        LinkNode *node = link_find(relation, sources[i]);
        if (!node || !node->target)
            continue;
        if (!ended) {
            ended = journal_add(ecs, &kind, sizeof *ended + (count - i) * sizeof *ended->links);
            if (!ended)
                return false;
            *ended = (EndedLinks){.relation = relation};
            relation->changes++;
        }
        ended->links[ended->count].source = sources[i];
        ended->links[ended->count].target = node->target;
        ended->links[ended->count++].order = node->order;
        leave_ring(relation, sources[i], node);
        node->target = 0;
    }
    return true;
}

// ---- Sorting ----

// Each list runs by `next` to NO_SLOT.
static uint32_t merge(const Relation *relation, uint32_t a, uint32_t b)
{
    uint32_t head = NO_SLOT;
    uint32_t *end = &head;
    while (a != NO_SLOT && b != NO_SLOT) {
        uint32_t *least = comes_before(relation, a, b) ? &a : &b;
        *end = *least;
        end = &link_at(relation, *least)->next;
        *least = *end;
    }
    *end = a != NO_SLOT ? a : b;
    return head;
}

// A merge sort. runs[i] is empty or holds 2^i sources.
static void sort_ring(const Relation *relation, LinkNode *target)
{
    uint32_t runs[32];
    memset(runs, 0xff, sizeof runs);
    for (uint32_t i = 0, at = target->first; i < target->count; i++) {
        uint32_t run = at;
        at = link_at(relation, run)->next;
        link_at(relation, run)->next = NO_SLOT;
        uint32_t level = 0;
        for (; runs[level] != NO_SLOT; runs[level++] = NO_SLOT)
            run = merge(relation, runs[level], run);
        runs[level] = run;
    }
    target->first = NO_SLOT;
    for (size_t level = 0; level < LENGTH(runs); level++)
        target->first = merge(relation, runs[level], target->first);
    for (uint32_t i = 0, at = target->first; i < target->count; i++) {
        LinkNode *node = link_at(relation, at);
        if (node->next == NO_SLOT)
            node->next = target->first;
        link_at(relation, node->next)->previous = at;
        at = node->next;
    }
    target->unsorted = false;
}

const LinkNode *link_sources(const Relation *relation, uint32_t target)
{
    LinkNode *node = link_find(relation, target);
    if (!node || !node->count)
        return NULL;
    if (UNLIKELY(node->unsorted))
        sort_ring(relation, node);
    return node;
}

void links_sort_all(Ecs *ecs)
{
    for (uint32_t i = 0; i < ecs->relations.count; i++) {
        Relation *relation = ecs->relations.items[i];
        for (uint32_t slot = 0; relation->has_unsorted && slot < relation->pages.count * LINK_PAGE;
             slot++)
            link_sources(relation, slot);
        relation->has_unsorted = false;
    }
}

// ---- Upkeep ----

uint32_t links_new_mark(Ecs *ecs)
{
    if (++ecs->link_mark)
        return ecs->link_mark;
    for (uint32_t i = 0; i < ecs->relations.count; i++) {
        const Relation *relation = ecs->relations.items[i];
        for (uint32_t slot = 0; slot < relation->pages.count * LINK_PAGE; slot++)
            if (link_find(relation, slot))
                link_at(relation, slot)->mark = 0;
    }
    return ecs->link_mark = 1;
}

static void free_pages(Relation *relation, uint32_t kept)
{
    while (relation->pages.count > kept)
        free(relation->pages.items[--relation->pages.count]);
}

void links_trim(Ecs *ecs)
{
    for (uint32_t i = 0; i < ecs->relations.count; i++)
        free_pages(ecs->relations.items[i], ecs->index.count / LINK_PAGE + 1);
}

void links_free(Ecs *ecs)
{
    for (uint32_t i = 0; i < ecs->relations.count; i++) {
        free_pages(ecs->relations.items[i], 0);
        array_free(&ecs->relations.items[i]->pages);
        free(ecs->relations.items[i]);
    }
    array_free(&ecs->relations);
}
