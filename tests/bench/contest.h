// Has rehull and a rival take turns at one pass over the same workload.
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include "row.h"
#include "store.h"

typedef enum Rival {
    RIVAL_ENTT,
    RIVAL_ENTT_OR_GROUP, // The faster of a view and an owning group.
    RIVAL_RAW,
    RIVAL_ONE_THREAD, // Against rehull with two.
} Rival;

typedef struct Contest Contest;

// Gives one sample of the row's figure, having verified the outcome.
typedef double Pass(Store *store, const Contest *contest);

struct Contest {
    Pass *pass;
    Operation operation; // What the pass times.
    Rival rival;
    const char *systems; // The plugin whose systems ITERATE runs.
    Operation scene;     // SPREAD or DEAL, or zero for neither.
    bool fresh;          // Each pass has a new store in a new process.
};

// These give nanoseconds for each entity or operation.
Pass pass_iterate, pass_spawn, pass_destroy, pass_get, pass_add_remove, pass_emit, pass_mix;
// Microseconds for each tick.
Pass pass_tick;
// Resident bytes for each entity.
Pass pass_weigh;

#define CONTEST(...) \
    &(const Contest) \
    {                \
        __VA_ARGS__  \
    }

// For a row whose detail is a Contest.
void measure_contest(Run *run);
// The same, but the figures are by how much the cost grows from a tenth of the row's size.
void measure_growth(Run *run);

#endif
