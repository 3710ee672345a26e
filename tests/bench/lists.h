// The workload of the rows about lists, which plugins/lists.c and lists_entt.cpp both do.
#ifndef BENCH_LISTS_H
#define BENCH_LISTS_H

#include <stdint.h>

enum {
    LIST_ITEMS = 16
};

// What one pass does to every list.
typedef enum ListPass {
    LISTS_REST,
    LISTS_BUILD,  // Starts it afresh, and appends the numbers below LIST_ITEMS.
    LISTS_READ,   // Adds its items to the total.
    LISTS_APPEND, // Appends a one.
    LISTS_CHANGE, // Adds one to an item.
    LISTS_RENAME, // As LISTS_BUILD, and gives its entity a new name.
} ListPass;

#ifdef __cplusplus
extern "C" {
#endif

typedef struct EnttLists EnttLists;

// NULL if the benchmark was built without EnTT.
EnttLists *entt_lists_open(uint32_t count);
// Gives the total of a LISTS_READ, and otherwise zero.
uint64_t entt_lists_run(EnttLists *lists, ListPass pass);
void entt_lists_close(EnttLists *lists);

#ifdef __cplusplus
}
#endif

#endif
