// The rows about texts and lists. A figure is the mean of several ticks, so it includes collection.
#include "growth.h"
#include "hosts.h"
#include "lists.h"
#include "measure.h"
#include "plugins/garbage.h"
#include "rewind/timeline.h"
#include "row.h"
#include "runtime/runtime.h"

enum {
    PASSES = 16,
    BUILT_TOTAL = LIST_ITEMS * (LIST_ITEMS - 1) / 2,
};

static rh_host *open_lists(uint32_t count)
{
    rh_host *host = open_host((rh_host_options){.checkpoint_memory = 4096});
    load_plugin(host, PLUGIN("lists"));
    end_probation(host);
    command(host, "lists:spawn %u", count);
    return host;
}

static double time_ticks(rh_host *host, ListPass pass, uint32_t count)
{
    command(host, "lists:pass %d", pass);
    int64_t start = clock_now();
    run_ticks(host, count);
    return nanoseconds_since(start);
}

static void verify_total(rh_host *host, uint32_t total)
{
    time_ticks(host, LISTS_READ, 1);
    command(host, "lists:check %u", total);
}

static void measure_pass(Run *run)
{
    ListPass pass = *(const ListPass *)run->row->detail;
    uint32_t total = run->size * (BUILT_TOTAL + (pass == LISTS_READ ? 0 : PASSES));
    double lists_visited = (double)run->size * PASSES;
    rh_host *host = open_lists(run->size);
    EnttLists *rival = entt_lists_open(run->size);
    while (next_round(run)) {
        time_ticks(host, LISTS_BUILD, 1);
        keep_least(&run->figures.ours, time_ticks(host, pass, PASSES) / lists_visited);
        verify_total(host, total);
        if (!rival)
            continue;
        entt_lists_run(rival, LISTS_BUILD);
        int64_t start = clock_now();
        for (int i = 0; i < PASSES; i++)
            entt_lists_run(rival, pass);
        keep_least(&run->figures.baseline, nanoseconds_since(start) / lists_visited);
        verify("EnTT's total", entt_lists_run(rival, LISTS_READ), total);
    }
    entt_lists_close(rival);
    close_host(host);
}

// Until the world can tick again. The store finishes the checkpoint afterwards.
static double time_checkpoint(rh_host *host)
{
    Timeline *timeline = host_console(host)->timeline;
    CheckpointInfo info;
    Diag diag;
    int64_t start = clock_now();
    bool taken = timeline_take(timeline, CHECKPOINT_MANUAL, NULL, &info, &diag);
    double pause = nanoseconds_since(start);
    if (!taken || !store_client_confirm(&timeline->store, &diag))
        fail("%s", diag.message);
    return pause;
}

// Each round replaces every text and list. So the collection frees as many as it keeps, and the
// checkpoint copies them all. The figure is the longest pause, and the baseline the shortest.
static void measure_collection(Run *run)
{
    rh_host *host = open_lists(run->size);
    Console *console = host_console(host);
    Heap *heap = &console->schedule->ecs->heap;
    while (next_round(run)) {
        heap->policy = COLLECT_NEVER;
        time_ticks(host, LISTS_RENAME, 1);
        heap->policy = COLLECT_ALWAYS;
        int64_t start = clock_now();
        garbage_collect(console->plugin_set);
        run->figures.ours = fmax(run->figures.ours, nanoseconds_since(start) / MILLISECOND);
        verify("the bytes allocated since the collection", heap->allocated_bytes, 0);
        keep_least(&run->figures.baseline, time_checkpoint(host) / MILLISECOND);
    }
    add_note(run, "%.0f MB live", (double)heap->surviving_bytes / 1e6);
    verify_total(host, run->size * BUILT_TOTAL);
    close_host(host);
}

// clang-format off
const Row list_rows[] = {
    {"list-read", "reading 100,000 lists of 16 items", "ns", "EnTT, std::vector", 1.5, 100000, 9,
     measure_pass, &(const ListPass){LISTS_READ}},
    {"list-append", "appending an item to each", "ns", "EnTT, std::vector", 2, 100000, 9,
     measure_pass, &(const ListPass){LISTS_APPEND}},
    {"list-change", "changing one item of each", "ns", "EnTT, std::vector", 4, 100000, 9,
     measure_pass, &(const ListPass){LISTS_CHANGE}},
    {"collection", "longest pause of collection, 1M texts and 1M lists", "ms", "a checkpoint", 1,
     1000000, 5, measure_collection, NULL},
    ROW_GROWTH("growth-list-read", "reading, growth from 100,000 lists to 1M", "EnTT", 1000000, 3,
               "ns", measure_pass, &(const ListPass){LISTS_READ}),
    ROW_GROWTH("growth-list-change", "changing, with collection, the same growth", "EnTT", 1000000,
               3, "ns", measure_pass, &(const ListPass){LISTS_CHANGE}),
    {0},
};
// clang-format on
