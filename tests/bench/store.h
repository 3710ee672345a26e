// A contender: something that holds entities and can do the workload's operations.
#ifndef BENCH_STORE_H
#define BENCH_STORE_H

#include "workload.h"

#include <rehull/host.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Store Store;
struct Store {
    uint64_t (*run)(Store *store, Operation operation);
    void (*close)(Store *store);
    const Workload *workload;
    rh_host *host;  // NULL in a baseline.
    uint32_t moves; // How often its entities have been iterated.
};

// Loads the plugin `store`, and that at the path `systems` unless it is NULL. Ends their probation.
Store *rehull_store(const Workload *workload, const char *systems, rh_host_options options);
// The same in a host that is open already, and that the store then owns.
Store *rehull_store_in(rh_host *host, const Workload *workload, const char *systems);
// Plain arrays, where an entity is an index. It has only the operations of the scale rows.
Store *raw_store(const Workload *workload);
// With `grouped`, an owning group packs Position and Velocity. NULL if EnTT was not found.
Store *entt_store(const Workload *workload, bool grouped);

#ifdef __cplusplus
}
#endif

#endif
