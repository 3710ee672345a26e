// The least that each operation could do: it touches the same data, with no handles or tables.
#include "measure.h"
#include "store.h"

#include <stdlib.h>

typedef struct RawStore {
    Store head;
    uint32_t count;
    Position *positions;
    Velocity *velocities;
    Health *healths; // No points: no Health.
} RawStore;

static void spawn(RawStore *store, const Workload *work)
{
    for (uint32_t i = 0; i < work->count; i++) {
        store->positions[store->count] = work->positions[i];
        store->velocities[store->count++] = work->velocities[i];
    }
}

// The last row fills each gap, as in a table.
static void destroy(RawStore *store)
{
    for (uint32_t i = 0; store->count; i++) {
        uint32_t last = --store->count;
        uint32_t row = i < last ? i : last;
        store->positions[row] = store->positions[last];
        store->velocities[row] = store->velocities[last];
    }
}

static NOINLINE void
iterate(Position *restrict positions, const Velocity *restrict velocities, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        advance(&positions[i], &velocities[i], DT);
}

static uint64_t get(const RawStore *store, const uint32_t *rows)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < store->count; i++)
        sum += read_weight(&store->positions[rows[i]], i);
    return sum;
}

static void set_health(Health *healths, uint32_t count, uint32_t points)
{
    for (uint32_t i = 0; i < count; i++)
        healths[i].points = points;
}

static uint64_t sum_motion(const RawStore *store, bool times_health)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < store->count; i++)
        sum += motion_weight(&store->positions[i], &store->velocities[i]) *
               (times_health ? store->healths[i].points : 1);
    return sum;
}

static uint64_t run(Store *head, Operation operation)
{
    RawStore *store = (RawStore *)head;
    // clang-format off
    switch (operation) {
    case SPAWN:      spawn(store, head->workload); break;
    case DESTROY:    destroy(store); break;
    case ITERATE:    iterate(store->positions, store->velocities, store->count); break;
    case GET:        return get(store, head->workload->shuffled);
    case ADD:        set_health(store->healths, store->count, FULL_HEALTH); break;
    case REMOVE:     set_health(store->healths, store->count, 0); break;
    case SHUFFLE:    break;
    case COUNT:      return store->count;
    case SUM_MOTION: return sum_motion(store, false);
    case SUM_HEALTH: return sum_motion(store, true);
    default:         fail("raw arrays have no operation %d", operation);
    }
    // clang-format on
    return 0;
}

static void close_store(Store *head)
{
    RawStore *store = (RawStore *)head;
    size_t count = head->workload->count;
    free_fresh_memory(store->positions, count * sizeof(Position));
    free_fresh_memory(store->velocities, count * sizeof(Velocity));
    free_fresh_memory(store->healths, count * sizeof(Health));
    free(store);
}

Store *raw_store(const Workload *workload)
{
    RawStore *store = allocate(1, sizeof *store);
    *store = (RawStore){
        .head = {.run = run, .close = close_store, .workload = workload},
        .positions = fresh_memory(workload->count * sizeof(Position)),
        .velocities = fresh_memory(workload->count * sizeof(Velocity)),
        .healths = fresh_memory(workload->count * sizeof(Health)),
    };
    return &store->head;
}
