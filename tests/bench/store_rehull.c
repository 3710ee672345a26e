// Hands each operation to the plugin `store`: inside a tick, or outside any callback.
#include "hosts.h"
#include "measure.h"
#include "store.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct RehullStore {
    Store head;
    Link link;
} RehullStore;

static const bool runs_in_system[OPERATION_COUNT] = {
    [SPAWN_QUEUED] = true,
    [SPAWN_BULK_QUEUED] = true,
    [DESTROY_QUEUED] = true,
    [GET] = true,
    [GET_BATCHED] = true,
    [ADD_QUEUED] = true,
    [REMOVE_QUEUED] = true,
    [ADD_TENTH_QUEUED] = true,
    [REMOVE_TENTH_QUEUED] = true,
    [EMIT] = true,
};

static uint64_t run_in_system(rh_host *host, Link *link, Operation operation)
{
    link->operation = operation;
    link->is_waiting = true;
    rh_host_tick(host);
    if (link->is_waiting)
        fail("the plugin's system did not run");
    return link->result;
}

static uint64_t run(Store *store, Operation operation)
{
    Link *link = &((RehullStore *)store)->link;
    if (operation == ITERATE)
        return rh_host_tick(store->host);
    if (operation == SHUFFLE) {
        for (uint32_t i = 0; i < store->workload->count; i++)
            link->shuffled[i] = link->handles[store->workload->shuffled[i]];
        return 0;
    }
    return runs_in_system[operation] ? run_in_system(store->host, link, operation)
                                     : link->run(link->world, operation);
}

static void close_store(Store *store)
{
    Link *link = &((RehullStore *)store)->link;
    close_host(store->host);
    free(link->handles);
    free(link->shuffled);
    free(store);
}

Store *rehull_store_in(rh_host *host, const Workload *workload, const char *systems)
{
    RehullStore *store = allocate(1, sizeof *store);
    store->head = (Store){.run = run, .close = close_store, .workload = workload, .host = host};
    store->link = (Link){
        .workload = workload,
        .handles = allocate(workload->count, sizeof(rh_entity)),
        .shuffled = allocate(workload->count, sizeof(rh_entity)),
    };
    load_plugin(host, PLUGIN("store"));
    if (systems)
        load_plugin(host, systems);
    command(host, "store:connect %" PRIuPTR, (uintptr_t)&store->link);
    end_probation(host);
    return &store->head;
}

Store *rehull_store(const Workload *workload, const char *systems, rh_host_options options)
{
    options.dt = DT;
    return rehull_store_in(open_host(options), workload, systems);
}
