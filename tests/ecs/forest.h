// A brute-force model of relations, and random calls that are made to both it and a host.
#ifndef TESTS_ECS_FOREST_H
#define TESTS_ECS_FOREST_H

#include "support/host.h"

#include <rehull/plugin.h>

enum {
    RELATIONS = 3, // In the order of their keys. The first two own.
    WEAK = 2,
    MOST_NODES = 1500,
    NOBODY = -1,
};

typedef struct Node {
    rh_entity handle;
    int world; // Main, the holder, or NOBODY once it is dead.
    int target[RELATIONS];
    uint64_t linked_at[RELATIONS];
    rh_entity friend; // An ordinary field.
} Node;

typedef struct Forest {
    Node nodes[MOST_NODES];
    int count;
    uint64_t clock;
} Forest;

// What the plugin hands to the test, which then makes calls in its name.
typedef struct Hands {
    rh_world *worlds[2];
    rh_id relations[RELATIONS];
    rh_id mark; // A component of one handle, which every node has.
} Hands;

// Makes one random call. One that runs out of memory must have changed nothing.
void forest_step(Forest *forest, const Hands *hands, uint64_t *seed);

// Destroys a node in the model alone.
void forest_destroy(Forest *forest, int node);

// Compares every node's life, targets, sources and field.
void forest_check(const Forest *forest, const Hands *hands);

#endif
