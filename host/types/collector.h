// Frees the buffers of a heap that no value refers to. The caller shows the collector every value
// that may still be read, with its type. So it runs only while no plugin's code does.
#ifndef TYPES_COLLECTOR_H
#define TYPES_COLLECTOR_H

#include "types/heap.h"
#include "types/type.h"

typedef struct Collector {
    Heap *heap;
    uint64_t *marks;       // A bitmap for each page.
    uint32_t **scanned_as; // By page and cell: part of the hash of the items' type, once scanned.
    Arena arena;
    uint64_t handle_count;
    bool failed; // Out of memory, so the marks may be incomplete.
} Collector;

// Call at each chance to collect. False if no collection is due, or there is no memory for one.
bool collector_begin(Collector *collector, Heap *heap);
// Keeps all that an array of values refers to.
void collector_keep(Collector *collector, const Type *type, const void *values, size_t count);
// Frees the rest.
void collector_finish(Collector *collector);

#endif
