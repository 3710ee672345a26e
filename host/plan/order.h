// Puts numbered nodes in order. When several nodes could go next, the lowest number does.
#ifndef PLAN_ORDER_H
#define PLAN_ORDER_H

#include "base/arena.h"
#include "base/array.h"

typedef struct OrderEdge {
    uint32_t first;
    uint32_t then;
    bool soft; // It is dropped if it is part of a cycle.
} OrderEdge;

typedef ARRAY(OrderEdge) OrderEdges;

typedef struct Order {
    // Every node in order or, for a cycle, those on it: each waits for the next, and the last for
    // the first.
    const uint32_t *nodes;
    uint32_t count;
    bool is_cycle;
} Order;

// False if out of memory.
bool order_nodes(uint32_t node_count, const OrderEdges *edges, Arena *arena, Order *order);

#endif
