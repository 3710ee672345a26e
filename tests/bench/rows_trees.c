// The rows of relations. Every job is done by a system, and is timed with its flush.
#include "growth.h"
#include "hosts.h"
#include "measure.h"
#include "row.h"
#include "trees.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct Forest {
    rh_host *host;
    Orders orders;
    uint64_t *handles;
} Forest;

static void open_forest(Forest *forest, uint32_t count, bool passes_down)
{
    count = (count + TREE_SIZE - 1) / TREE_SIZE * TREE_SIZE;
    *forest = (Forest){.host = open_host((rh_host_options){0}),
                       .handles = allocate(count, sizeof(uint64_t))};
    forest->orders = (Orders){.count = count, .handles = forest->handles};
    load_plugin(forest->host, PLUGIN("trees"));
    if (passes_down)
        load_plugin(forest->host, PLUGIN("descent"));
    command(forest->host, "trees:connect %" PRIuPTR, (uintptr_t)&forest->orders);
    end_probation(forest->host);
}

static void close_forest(Forest *forest)
{
    close_host(forest->host);
    free(forest->handles);
}

// Nanoseconds for each entity.
static double time_job(Forest *forest, TreeJob job)
{
    forest->orders.job = job;
    int64_t start = clock_now();
    rh_host_tick(forest->host);
    return nanoseconds_since(start) / forest->orders.count;
}

static uint64_t sum_of(Forest *forest)
{
    time_job(forest, JOB_SUM);
    return forest->orders.sum;
}

static void verify_links(Forest *forest, uint64_t links)
{
    verify("the number of links", sum_of(forest) / LINK_WEIGHT, links);
}

static void measure_life(Run *run)
{
    TreeJob timed = *(const TreeJob *)run->row->detail;
    bool destroys = timed == JOB_DESTROY_ROOTS;
    Forest forest;
    open_forest(&forest, run->size, false);
    uint32_t count = forest.orders.count;
    while (next_round(run)) {
        double built = time_job(&forest, destroys ? JOB_BUILD : timed);
        verify_links(&forest, count - count / TREE_SIZE);
        double felled = time_job(&forest, JOB_DESTROY_ROOTS);
        verify("the number of entities left", command(forest.host, "count"), 0);
        double spawned = time_job(&forest, JOB_SPAWN_FLAT);
        double destroyed = time_job(&forest, JOB_DESTROY_FLAT);
        keep_least(&run->figures.ours, destroys ? felled : built);
        keep_least(&run->figures.baseline, destroys ? destroyed : spawned);
    }
    close_forest(&forest);
}

// As the row `iterate` does it.
static NOINLINE void
iterate(float *restrict positions, const float *restrict velocities, size_t count)
{
    for (size_t i = 0; i < 3 * count; i++)
        positions[i] += velocities[i] / 64;
}

static void measure_descent(Run *run)
{
    Forest forest;
    open_forest(&forest, run->size, true);
    uint32_t count = forest.orders.count;
    float *positions = allocate(count, 3 * sizeof(float));
    float *velocities = allocate(count, 3 * sizeof(float));
    time_job(&forest, JOB_BUILD);
    add_note(run, "%.3g ns after the trees have changed", time_job(&forest, JOB_NONE));
    uint64_t depths = 0;
    for (uint32_t i = 0; i < TREE_SIZE; i++)
        for (uint32_t at = i + 1; at; at = at > 1 ? (at - 2) / BRANCHES + 1 : 0)
            depths++;
    verify("the sum of the positions", sum_of(&forest) % LINK_WEIGHT, depths * (count / TREE_SIZE));
    while (next_round(run)) {
        time_job(&forest, JOB_NONE);
        keep_least(&run->figures.ours, time_job(&forest, JOB_NONE));
        iterate(positions, velocities, count);
        int64_t start = clock_now();
        iterate(positions, velocities, count);
        keep_least(&run->figures.baseline, nanoseconds_since(start) / count);
    }
    free(positions);
    free(velocities);
    close_forest(&forest);
}

// Both worlds have as many links, so that only the length of the lists differs.
static void measure_leaving(Run *run)
{
    enum {
        APART = 100 // Sources between two that leave in one round. It bounds the rounds.
    };
    Forest forests[2];
    for (int i = 0; i < 2; i++) {
        open_forest(&forests[i], run->size, false);
        forests[i].orders.fan = i ? 10 : forests[i].orders.count;
        forests[i].orders.leavers = forests[i].orders.count / APART;
        time_job(&forests[i], JOB_FILL);
    }
    uint32_t rounds = 0;
    for (; rounds < APART && next_round(run); rounds++) {
        keep_least(&run->figures.ours, time_job(&forests[0], JOB_LEAVE) * APART);
        keep_least(&run->figures.baseline, time_job(&forests[1], JOB_LEAVE) * APART);
    }
    for (int i = 0; i < 2; i++) {
        verify_links(&forests[i], forests[i].orders.count - rounds * forests[i].orders.leavers);
        close_forest(&forests[i]);
    }
}

// clang-format off
const Row tree_rows[] = {
    {"trees-build", "spawn 1,000 trees of 100, each node with its link", "ns", "`spawn-system`", 3, 100000, 30,
     measure_life, &(const TreeJob){JOB_BUILD}},
    {"trees-relate", "the same by a spawn and then `rh_relate`", "ns", "`spawn-system`", 3, 100000, 30,
     measure_life, &(const TreeJob){JOB_BUILD_BY_RELATING}},
    {"trees-descend", "pass positions down them", "ns", "raw iteration", 10, 100000, 100, measure_descent, NULL},
    {"trees-destroy", "destroy their roots", "ns", "`destroy-system`", 2, 100000, 30,
     measure_life, &(const TreeJob){JOB_DESTROY_ROOTS}},
    {"source-leaves", "a source leaves a target that has 1M", "ns", "one that has 10", 2, 1000000, 20,
     measure_leaving, NULL},
    ROW_GROWTH("growth-trees-build", "building, growth from 1,000 trees to 10,000", "`spawn-system`",
               1000000, 5, "ns", measure_life, &(const TreeJob){JOB_BUILD}),
    ROW_GROWTH("growth-trees-descend", "passing down, the same growth", "raw iteration", 1000000, 20,
               "ns", measure_descent, NULL),
    ROW_GROWTH("growth-trees-destroy", "destroying, the same growth", "`destroy-system`", 1000000, 5,
               "ns", measure_life, &(const TreeJob){JOB_DESTROY_ROOTS}),
    {0},
};
// clang-format on
