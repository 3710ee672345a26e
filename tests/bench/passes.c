// A store starts empty. A pass that needs entities spawns them the first time, and leaves them.
#include "contest.h"
#include "measure.h"
#include "model.h"

enum {
    // The host times its systems in one tick of 16, so a sample must hold such a tick.
    TIMED_TICKS = 16,
    SHORT_TICKS = 16 * TIMED_TICKS,
};

static double timed(Store *store, Operation operation, uint64_t *result)
{
    int64_t start = clock_now();
    uint64_t given = store->run(store, operation);
    double time = nanoseconds_since(start);
    if (result)
        *result = given;
    return time;
}

static void populate(Store *store, const Contest *contest)
{
    if (store->run(store, COUNT))
        return;
    store->run(store, SPAWN);
    store->run(store, SHUFFLE);
    if (contest->scene)
        store->run(store, contest->scene);
}

// The first tick takes the caches back from the rival, and is not timed.
static double time_ticks(Store *store, const Contest *contest, uint32_t ticks)
{
    populate(store, contest);
    store->run(store, ITERATE);
    int64_t start = clock_now();
    for (uint32_t i = 0; i < ticks; i++)
        store->run(store, ITERATE);
    double time = nanoseconds_since(start);
    store->moves += ticks + 1;
    verify_entities(store);
    return time / ticks;
}

double pass_iterate(Store *store, const Contest *contest)
{
    return time_ticks(store, contest, TIMED_TICKS) / store->workload->count;
}

double pass_tick(Store *store, const Contest *contest)
{
    return time_ticks(store, contest, SHORT_TICKS) / MICROSECOND;
}

static void empty(Store *store)
{
    store->run(store, DESTROY);
    verify("the number of entities left", store->run(store, COUNT), 0);
}

double pass_spawn(Store *store, const Contest *contest)
{
    if (!contest->fresh) {
        store->run(store, contest->operation);
        empty(store);
    }
    double time = timed(store, contest->operation, NULL);
    verify_entities(store);
    empty(store);
    return time / store->workload->count;
}

double pass_destroy(Store *store, const Contest *contest)
{
    store->run(store, SPAWN);
    verify_entities(store);
    double time = timed(store, contest->operation, NULL);
    verify("the number of entities left", store->run(store, COUNT), 0);
    return time / store->workload->count;
}

double pass_get(Store *store, const Contest *contest)
{
    populate(store, contest);
    store->run(store, contest->operation);
    uint64_t sum;
    double time = timed(store, contest->operation, &sum);
    verify("the checksum of what was read", sum, expected_reads(store->workload));
    return time / store->workload->count;
}

// Each removal follows its addition in Operation.
double pass_add_remove(Store *store, const Contest *contest)
{
    populate(store, contest);
    uint32_t count = store->workload->count / (contest->operation == ADD_TENTH_QUEUED ? 10 : 1);
    uint64_t expected = expected_motion(store, count) * FULL_HEALTH;
    verify_entities(store);
    double time = timed(store, contest->operation, NULL);
    verify("the checksum of health", store->run(store, SUM_HEALTH), expected);
    time += timed(store, contest->operation + 1, NULL);
    verify("the checksum of health left", store->run(store, SUM_HEALTH), 0);
    verify_entities(store);
    return time / (2.0 * count);
}

double pass_emit(Store *store, const Contest *contest)
{
    uint64_t count = store->workload->count;
    uint64_t sum;
    double time = timed(store, contest->operation, &sum);
    verify("the sum that the handler saw", sum, count * (count - 1) / 2);
    return time / (double)count;
}

double pass_mix(Store *store, const Contest *contest)
{
    store->run(store, MIX_FILL);
    double time = timed(store, contest->operation, NULL);
    verify("the checksum of parts", store->run(store, SUM_PARTS), store->workload->parts_after_mix);
    store->run(store, MIX_CLEAR);
    verify("the checksum of parts left", store->run(store, SUM_PARTS), 0);
    return time / store->workload->mix.count;
}

double pass_weigh(Store *store, const Contest *contest)
{
    double before = resident_bytes();
    store->run(store, contest->operation);
    double bytes = resident_bytes() - before;
    verify_entities(store);
    return bytes / store->workload->count;
}
