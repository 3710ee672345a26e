// The rows about indexes. Each times whole ticks, and both sides must find the same entities.
#include "finding.h"
#include "growth.h"
#include "hosts.h"
#include "measure.h"
#include "row.h"

#include <inttypes.h>

static void measure_finding(Run *run, const char *fill, Finder *baseline, double searches)
{
    rh_host *host = open_host((rh_host_options){0});
    load_plugin(host, PLUGIN("finder"));
    command(host, "finder:%s %u", fill, run->size);
    // These ticks take the build off probation, and make the index.
    uint64_t sum = 0;
    for (int i = 0; i < 64; i++) {
        run_ticks(host, 1);
        sum = finder_tick(baseline);
    }
    while (next_round(run)) {
        int64_t start = clock_now();
        run_ticks(host, 1);
        keep_least(&run->figures.ours, nanoseconds_since(start) / searches);
        start = clock_now();
        sum = finder_tick(baseline);
        keep_least(&run->figures.baseline, nanoseconds_since(start) / searches);
    }
    command(host, "expect singletons finder:tally {\"sum\": %" PRIu64 "}", sum);
    finder_free(baseline);
    close_host(host);
}

static void measure_lookup(Run *run)
{
    measure_finding(run, "keys", finder_with_map(run->size), LOOKUPS);
}

static void measure_neighbours(Run *run)
{
    measure_finding(run, "walkers", finder_with_grid(run->size), run->size);
}

// clang-format off
const Row index_rows[] = {
    {"lookup", "rh_lookup among 1M, in a system", "ns", "std::unordered_map", 1.5, 1000000, 15,
     measure_lookup, NULL},
    {"neighbours", "20,000 moving entities each find those within 5 m", "ns", "a grid by hand", 1.2,
     20000, 60, measure_neighbours, NULL},
    ROW_GROWTH("growth-lookup", "rh_lookup, growth from 100,000 to 1M", "std::unordered_map", 1000000,
               5, "ns", measure_lookup, NULL),
    ROW_GROWTH("growth-neighbours", "neighbours, growth from 20,000 to 200,000", "a grid by hand",
               200000, 10, "ns", measure_neighbours, NULL),
    {0},
};
// clang-format on
