// Kahn's algorithm with a heap. When no node is ready, there is a cycle. It is found by following
// blocking edges backwards from any waiting node until a node repeats.
#include "plan/order.h"

// Links are indexes of edges from one, so that zero ends a list.
typedef struct Node {
    uint32_t leaving;
    uint32_t arriving;
    uint32_t waits; // Edges that still hold it back.
    uint32_t walk;  // The number of the last search for a cycle that visited it.
} Node;

typedef struct Link {
    OrderEdge edge;
    uint32_t next_leaving;
    uint32_t next_arriving;
    bool released;
} Link;

typedef struct Sorter {
    Node *nodes;
    Link *links;
    uint32_t *ready; // A heap.
    uint32_t ready_count;
    uint32_t lowest_waiting; // No node below it waits.
    uint32_t walks;
} Sorter;

static void push_ready(Sorter *sorter, uint32_t node)
{
    uint32_t at = sorter->ready_count++;
    for (; at && sorter->ready[(at - 1) / 2] > node; at = (at - 1) / 2)
        sorter->ready[at] = sorter->ready[(at - 1) / 2];
    sorter->ready[at] = node;
}

static uint32_t pop_ready(Sorter *sorter)
{
    uint32_t *heap = sorter->ready;
    uint32_t lowest = heap[0];
    uint32_t last = heap[--sorter->ready_count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < sorter->ready_count; at = child, child = 2 * at + 1) {
        child += child + 1 < sorter->ready_count && heap[child + 1] < heap[child];
        if (last < heap[child])
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return lowest;
}

static void release(Sorter *sorter, Link *link)
{
    if (link->released)
        return;
    link->released = true;
    if (--sorter->nodes[link->edge.then].waits == 0)
        push_ready(sorter, link->edge.then);
}

// An edge that holds the waiting node back.
static Link *blocking_edge(Sorter *sorter, uint32_t index)
{
    Node *node = &sorter->nodes[index];
    while (sorter->links[node->arriving].released)
        node->arriving = sorter->links[node->arriving].next_arriving;
    return &sorter->links[node->arriving];
}

// Gives a node that is on a cycle of blocking edges.
static uint32_t find_cycle(Sorter *sorter)
{
    while (!sorter->nodes[sorter->lowest_waiting].waits)
        sorter->lowest_waiting++;
    uint32_t at = sorter->lowest_waiting;
    for (sorter->walks++; sorter->nodes[at].walk != sorter->walks;
         at = blocking_edge(sorter, at)->edge.first)
        sorter->nodes[at].walk = sorter->walks;
    return at;
}

// The soft edge on the cycle that holds back the lowest node, or NULL.
static Link *soft_edge_to_drop(Sorter *sorter, uint32_t start)
{
    Link *weakest = NULL;
    uint32_t at = start;
    do {
        Link *link = blocking_edge(sorter, at);
        if (link->edge.soft && (!weakest || at < weakest->edge.then))
            weakest = link;
        at = link->edge.first;
    } while (at != start);
    return weakest;
}

static uint32_t list_cycle(Sorter *sorter, uint32_t start, uint32_t *nodes)
{
    uint32_t count = 0;
    uint32_t at = start;
    do {
        nodes[count++] = at;
        at = blocking_edge(sorter, at)->edge.first;
    } while (at != start);
    return count;
}

static void link_edges(Sorter *sorter, const OrderEdges *edges)
{
    for (uint32_t number = edges->count; number; number--) {
        OrderEdge edge = edges->items[number - 1];
        Node *first = &sorter->nodes[edge.first];
        Node *then = &sorter->nodes[edge.then];
        sorter->links[number] = (Link){edge, first->leaving, then->arriving, false};
        first->leaving = then->arriving = number;
        then->waits++;
    }
}

bool order_nodes(uint32_t node_count, const OrderEdges *edges, Arena *arena, Order *order)
{
    Sorter sorter = {
        .nodes = arena_new(arena, Node, node_count),
        .links = arena_new(arena, Link, (size_t)edges->count + 1),
        .ready = arena_new(arena, uint32_t, node_count),
    };
    uint32_t *nodes = arena_new(arena, uint32_t, node_count);
    if (!sorter.nodes || !sorter.links || !sorter.ready || !nodes)
        return false;
    link_edges(&sorter, edges);
    for (uint32_t i = 0; i < node_count; i++) {
        if (!sorter.nodes[i].waits)
            push_ready(&sorter, i);
    }
    *order = (Order){.nodes = nodes};
    while (order->count < node_count) {
        if (sorter.ready_count) {
            uint32_t next = nodes[order->count++] = pop_ready(&sorter);
            for (uint32_t at = sorter.nodes[next].leaving; at; at = sorter.links[at].next_leaving)
                release(&sorter, &sorter.links[at]);
            continue;
        }
        uint32_t start = find_cycle(&sorter);
        Link *weakest = soft_edge_to_drop(&sorter, start);
        if (!weakest) {
            *order = (Order){nodes, list_cycle(&sorter, start, nodes), true};
            break;
        }
        release(&sorter, weakest);
    }
    return true;
}
