// Makes workloads, and knows what a store must hold after them.
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include "store.h"

// The same count always gives the same workload.
Workload workload_make(uint32_t count);
// Adds the scripts of the mixed workload.
void workload_add_scripts(Workload *workload);
void workload_free(Workload *workload);

// What SUM_MOTION gives over the first `count` entities of the shuffled order.
uint64_t expected_motion(const Store *store, uint32_t count);
// What GET gives while nothing has moved.
uint64_t expected_reads(const Workload *workload);

// Fails the row unless the store holds all of the workload's entities, where they should be.
void verify_entities(Store *store);

#endif
