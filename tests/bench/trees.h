// How the rows of trees reach the plugin `trees`, to which they give an Orders' address.
#ifndef BENCH_TREES_H
#define BENCH_TREES_H

#include <stdint.h>

enum {
    TREE_SIZE = 100,
    BRANCHES = 3, // Of each node, so a tree is five deep.
};

typedef enum TreeJob {
    JOB_NONE,
    JOB_SPAWN_FLAT, // As `spawn-system` and `destroy-system`.
    JOB_DESTROY_FLAT,
    JOB_BUILD, // Spawns each node with its link.
    JOB_BUILD_BY_RELATING,
    JOB_DESTROY_ROOTS,
    JOB_FILL,  // Gives each `fan` entities one target.
    JOB_LEAVE, // `leavers` of those, spread evenly, lose their links.
    JOB_SUM,   // Of the x in the world, and the number of links, times a million million.
} TreeJob;

typedef struct Orders {
    TreeJob job; // A system does it, and clears it.
    uint32_t count;
    uint32_t fan;
    uint32_t leavers;
    uint64_t *handles;
    uint64_t sum;
} Orders;

#define LINK_WEIGHT UINT64_C(1000000000000)

#endif
