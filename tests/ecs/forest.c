#include "ecs/forest.h"

// Oldest link first.
static int sources_of(const Forest *forest, int target, int relation, int *sources)
{
    int count = 0;
    for (int i = 0; i < forest->count; i++) {
        const Node *node = &forest->nodes[i];
        if (node->world == NOBODY || node->target[relation] != target)
            continue;
        int at = count++;
        for (; at && forest->nodes[sources[at - 1]].linked_at[relation] > node->linked_at[relation];
             at--)
            sources[at] = sources[at - 1];
        sources[at] = i;
    }
    return count;
}

typedef struct Tree {
    int members[MOST_NODES]; // Depth first.
    int count;
    bool has[MOST_NODES];
} Tree;

static void add_to_tree(const Forest *forest, int node, Tree *tree)
{
    if (tree->has[node])
        return;
    tree->has[node] = true;
    tree->members[tree->count++] = node;
    for (int relation = 0; relation < WEAK; relation++) {
        int sources[MOST_NODES];
        for (int i = 0, count = sources_of(forest, node, relation, sources); i < count; i++)
            add_to_tree(forest, sources[i], tree);
    }
}

void forest_destroy(Forest *forest, int node)
{
    Tree tree = {0};
    add_to_tree(forest, node, &tree);
    for (int i = 0; i < forest->count; i++) {
        Node *other = &forest->nodes[i];
        if (tree.has[i])
            other->world = NOBODY;
        if (other->target[WEAK] != NOBODY && tree.has[other->target[WEAK]])
            other->target[WEAK] = NOBODY;
    }
}

// ---- Steps ----

typedef struct Step {
    Forest *forest;
    const Hands *hands;
    rh_world *world;
    int world_number;
    int node;
    int other;
    int relation;
} Step;

static bool is_here(const Step *step, int node)
{
    return step->forest->nodes[node].world == step->world_number;
}

static rh_entity handle_of(const Step *step, int node)
{
    return step->forest->nodes[node].handle;
}

static bool agrees(const Step *step, bool succeeded, bool should)
{
    cr_assert(succeeded == should || (should && rh_last_error(step->world) == RH_ERROR_NO_MEMORY),
              "%d, with: %s",
              succeeded,
              rh_last_error_text(step->world));
    return succeeded;
}

static void link_node(Forest *forest, int node, int relation, int target)
{
    if (forest->nodes[node].target[relation] == target)
        return;
    forest->nodes[node].target[relation] = target;
    forest->nodes[node].linked_at[relation] = ++forest->clock;
}

static void spawn(const Step *step, bool with_link)
{
    Forest *forest = step->forest;
    rh_entity friend = forest->count ? handle_of(step, step->node) : 0;
    uint64_t link[2] = {with_link ? handle_of(step, step->other) : 0, 1};
    rh_value values[] = {{.id = step->hands->mark, .data = &friend},
                         {.id = step->hands->relations[step->relation], .data = link}};
    rh_entity handle = step->world->api->spawn(step->world, values, 1 + with_link);
    if (!agrees(step, handle, !with_link || is_here(step, step->other)))
        return;
    forest->nodes[forest->count++] =
        (Node){handle, step->world_number, {NOBODY, NOBODY, NOBODY}, {0}, friend};
    if (with_link)
        link_node(forest, forest->count - 1, step->relation, step->other);
}

static void relate(const Step *step)
{
    Tree tree = {0};
    add_to_tree(step->forest, step->node, &tree);
    bool allowed = is_here(step, step->node) && is_here(step, step->other) &&
                   (step->relation == WEAK || !tree.has[step->other]);
    rh_id id = step->hands->relations[step->relation];
    if (agrees(step,
               step->world->api->relate(step->world,
                                        handle_of(step, step->node),
                                        id,
                                        handle_of(step, step->other)),
               allowed))
        link_node(step->forest, step->node, step->relation, step->other);
}

static void unrelate(const Step *step)
{
    int *target = &step->forest->nodes[step->node].target[step->relation];
    rh_id id = step->hands->relations[step->relation];
    bool removed = step->world->api->remove(step->world, handle_of(step, step->node), id);
    if (agrees(step, removed, is_here(step, step->node) && *target != NOBODY))
        *target = NOBODY;
}

// The copy of a member has the copies of its sources, in the same order.
static void learn_handles(const Step *step, const Tree *tree, const int *copy_of, rh_world *world)
{
    Forest *forest = step->forest;
    for (int i = 0; i < tree->count; i++) {
        for (int relation = 0; relation < WEAK; relation++) {
            int sources[MOST_NODES];
            rh_entity found[MOST_NODES];
            int count = sources_of(forest, tree->members[i], relation, sources);
            rh_entity copy = handle_of(step, copy_of[tree->members[i]]);
            cr_assert_eq(world->api->sources(world,
                                             copy,
                                             step->hands->relations[relation],
                                             found,
                                             MOST_NODES),
                         (uint32_t)count);
            for (int k = 0; k < count; k++)
                forest->nodes[copy_of[sources[k]]].handle = found[k];
        }
    }
}

static void
model_copy(const Step *step, const Tree *tree, const int *copy_of, int member, int world)
{
    Forest *forest = step->forest;
    Node *copy = &forest->nodes[copy_of[member]];
    rh_entity handle = copy->handle;
    *copy = forest->nodes[member];
    copy->handle = handle;
    copy->world = world;
    for (int i = 0; tree->count > 1 && i < tree->count; i++)
        if (copy->friend == handle_of(step, tree->members[i]))
            copy->friend = handle_of(step, copy_of[tree->members[i]]);
    for (int relation = 0; relation < RELATIONS; relation++) {
        int *target = &copy->target[relation];
        if (*target != NOBODY && tree->has[*target])
            *target = copy_of[*target];
        else if (world != step->world_number)
            *target = NOBODY;
        else
            copy->linked_at[relation] = ++forest->clock;
    }
}

static void copy_or_move(const Step *step, bool moves)
{
    Forest *forest = step->forest;
    Tree tree = {0};
    add_to_tree(forest, step->node, &tree);
    if (forest->count + tree.count > MOST_NODES || tree.count > 20)
        return;
    int world = step->world_number ^ moves;
    rh_world *there = step->hands->worlds[world];
    rh_entity original = handle_of(step, step->node);
    rh_entity root = moves ? rh_move(step->world, original, there) : rh_copy(step->world, original);
    if (!agrees(step, root, is_here(step, step->node)))
        return;
    int copy_of[MOST_NODES];
    for (int i = 0; i < tree.count; i++)
        copy_of[tree.members[i]] = forest->count + i;
    forest->nodes[forest->count].handle = root;
    learn_handles(step, &tree, copy_of, there);
    for (int i = 0; i < tree.count; i++)
        model_copy(step, &tree, copy_of, tree.members[i], world);
    if (moves)
        forest_destroy(forest, step->node);
    forest->count += tree.count;
}

// Mostly one that lives in the step's world.
static int pick(const Step *step, uint64_t *seed)
{
    int node = 0;
    for (int tries = 0; step->forest->count && tries < 12; tries++) {
        node = (int)random_below(seed, step->forest->count);
        if (is_here(step, node))
            break;
    }
    return node;
}

void forest_step(Forest *forest, const Hands *hands, uint64_t *seed)
{
    Step step = {.forest = forest, .hands = hands, .world_number = !random_below(seed, 6)};
    step.world = hands->worlds[step.world_number];
    step.node = pick(&step, seed);
    step.other = pick(&step, seed);
    step.relation = (int)random_below(seed, RELATIONS);
    uint32_t choice = forest->count ? random_below(seed, 24) : 0;
    if (choice < 7 && forest->count < MOST_NODES)
        spawn(&step, choice >= 3);
    else if (choice < 18)
        relate(&step);
    else if (choice < 20)
        unrelate(&step);
    else if (choice < 22)
        copy_or_move(&step, choice == 21);
    else if (agrees(&step,
                    rh_destroy(step.world, handle_of(&step, step.node)),
                    is_here(&step, step.node)))
        forest_destroy(forest, step.node);
}

// ---- Checking ----

static void check_relation(const Forest *forest, const Hands *hands, int at, int relation)
{
    const Node *node = &forest->nodes[at];
    rh_world *world = hands->worlds[node->world];
    rh_id id = hands->relations[relation];
    rh_entity target =
        node->target[relation] == NOBODY ? 0 : forest->nodes[node->target[relation]].handle;
    const rh_entity *stored = world->api->get(world, node->handle, id);
    int sources[MOST_NODES];
    rh_entity found[MOST_NODES];
    int count = sources_of(forest, at, relation, sources);
    bool same = world->api->target(world, node->handle, id) == target &&
                (stored ? *stored : 0) == target &&
                world->api->sources(world, node->handle, id, found, MOST_NODES) == (uint32_t)count;
    for (int i = 0; same && i < count; i++)
        same = found[i] == forest->nodes[sources[i]].handle;
    if (!same)
        cr_assert_fail("node %d differs in relation %d", at, relation);
}

void forest_check(const Forest *forest, const Hands *hands)
{
    for (int i = 0; i < forest->count; i++) {
        const Node *node = &forest->nodes[i];
        rh_world *world = node->world == NOBODY ? NULL : hands->worlds[node->world];
        const rh_entity *friend = world ? world->api->get(world, node->handle, hands->mark) : NULL;
        if (rh_world_of(hands->worlds[0], node->handle) != world ||
            (world && (!friend || *friend != node->friend)))
            cr_assert_fail("node %d differs in its life or its field", i);
        for (int relation = 0; world && relation < RELATIONS; relation++)
            check_relation(forest, hands, i, relation);
    }
}
