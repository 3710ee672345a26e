// The rows that ask whether a cost grows faster than its job.
#include "contest.h"
#include "hosts.h"
#include "measure.h"
#include "model.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SIZE_STEP = 4,        // The smaller job is this fraction of the larger.
    SETTLING_TICKS = 240, // Four seconds of a game.
    TICK_SAMPLE = 256,
    CROWD = 1000,
};

// ---- One job at two sizes, each time in a fresh process ----

// For each item of the job.
typedef struct Cost {
    uint32_t count;
    double nanoseconds;
    double bytes;
} Cost;

typedef struct Job {
    void (*prepare)(uint32_t count); // Makes its files. May be NULL.
    void (*run)(void *cost);
} Job;

static void start_cost(Cost *cost)
{
    cost->bytes = resident_bytes();
    cost->nanoseconds = (double)clock_now();
}

static void end_cost(Cost *cost)
{
    cost->nanoseconds = ((double)clock_now() - cost->nanoseconds) / cost->count;
    cost->bytes = (resident_bytes() - cost->bytes) / cost->count;
}

static void keep_least_cost(Cost *least, void (*work)(void *cost))
{
    Cost cost = {.count = least->count};
    if (!in_child(work, &cost, sizeof cost))
        fail("a fresh process failed");
    keep_least(&least->nanoseconds, cost.nanoseconds);
    keep_least(&least->bytes, cost.bytes);
}

static void measure_two_sizes(Run *run)
{
    const Job *job = run->row->detail;
    Cost large = {run->size, NAN, NAN};
    Cost small = {run->size / SIZE_STEP, NAN, NAN};
    while (next_round(run)) {
        if (job->prepare && run->round == 1) {
            job->prepare(large.count);
            job->prepare(small.count);
        }
        keep_least_cost(&large, job->run);
        keep_least_cost(&small, job->run);
    }
    run->figures.ours = large.nanoseconds / MICROSECOND;
    run->figures.baseline = small.nanoseconds / MICROSECOND;
    add_note(run, "%.0f B each, against %.0f", large.bytes, small.bytes);
}

// A plugin whose load hook gives each of its component types an entity.
static void compile_types(const char *plugin, uint32_t count, const char *output)
{
    Text source = {0};
    text_format(&source, "#include <rehull/plugin.h>\nRH_PLUGIN(\"%s\", \"1.0.0\");\n", plugin);
    for (uint32_t i = 0; i < count; i++)
        text_format(&source, "RH_COMPONENT(T%u, \"%s:t%u\", (int, ticks));\n", i, plugin, i);
    text_add(&source,
             "static void age(rh_batch *batch) { rh_write(batch, T0)->ticks++; }\n"
             "RH_SYSTEM(age, RH_PHASE_TICK, RH_WRITE(T0));\n"
             "static bool start(rh_world *world, rh_load_reason reason) {\n");
    for (uint32_t i = 0; i < count; i++)
        text_format(&source, "rh_spawn_with(world, (T%u));\n", i);
    text_add(&source, "return true; }\nRH_ON_LOAD(start);\n");
    write_whole("types.c", &source);
    text_free(&source);
    compile((const char *[]){"-O0", "-g0", "types.c", "-o", output, NULL});
}

typedef struct Path {
    char text[32];
} Path;

static Path path_for(uint32_t count, const char *ending)
{
    Path path;
    snprintf(path.text, sizeof path.text, "%u%s", count, ending);
    return path;
}

static void prepare_types(uint32_t count)
{
    compile_types("types", count, path_for(count, ".so").text);
}

// The copies of one build differ only in the digits of the plugin's name.
static void prepare_plugins(uint32_t count)
{
    static const char pattern[] = "copy-nnn";
    compile_types(pattern, 1, "pattern.so");
    require(mkdir(path_for(count, "").text, 0700) == 0, "mkdir");
    for (uint32_t i = 0; i < count; i++) {
        char name[32];
        char path[64];
        snprintf(name, sizeof name, "copy-%03u", i);
        snprintf(path, sizeof path, "%u/%s.so", count, name);
        Text file = read_whole("pattern.so");
        for (char *at; (at = memmem(file.bytes, file.length, pattern, sizeof pattern - 1));)
            memcpy(at, name, sizeof pattern - 1);
        write_whole(path, &file);
        text_free(&file);
    }
}

static void load_and_tick(Cost *cost, const char *ending)
{
    rh_host *host = open_host((rh_host_options){0});
    start_cost(cost);
    load_plugin(host, path_for(cost->count, ending).text);
    run_ticks(host, 1);
    end_cost(cost);
    verify("the number of entities", command(host, "count"), cost->count);
    close_host(host);
}

static void load_types(void *cost)
{
    load_and_tick(cost, ".so");
}

static void load_plugins(void *cost)
{
    load_and_tick(cost, "");
}

static void branch(Cost *cost, bool with_queries)
{
    Workload workload = workload_make(cost->count);
    Store *store = rehull_store(&workload, PLUGIN("mover"), (rh_host_options){0});
    if (with_queries)
        verify("the number of idle queries", store->run(store, ASK), IDLE_QUERIES);
    start_cost(cost);
    store->run(store, BRANCH);
    store->run(store, ITERATE);
    end_cost(cost);
    store->moves++;
    verify_entities(store);
    store->close(store);
    workload_free(&workload);
}

static void make_archetypes(void *cost)
{
    branch(cost, false);
}

static void make_archetypes_among_queries(void *cost)
{
    branch(cost, true);
}

static void measure_idle_queries(Run *run)
{
    Cost with = {run->size, NAN, NAN};
    Cost without = with;
    while (next_round(run)) {
        keep_least_cost(&with, make_archetypes_among_queries);
        keep_least_cost(&without, make_archetypes);
    }
    run->figures.ours = with.nanoseconds / MICROSECOND;
    run->figures.baseline = without.nanoseconds / MICROSECOND;
}

// ---- What is left when entities are gone ----

static double time_tick(Store *store)
{
    int64_t start = clock_now();
    run_ticks(store->host, TICK_SAMPLE);
    store->moves += TICK_SAMPLE;
    return nanoseconds_since(start) / TICK_SAMPLE;
}

static void measure_empty_archetypes(Run *run)
{
    Workload workload = workload_make(run->size);
    Store *littered = rehull_store(&workload, PLUGIN("mover"), (rh_host_options){0});
    Store *clean = rehull_store(&workload, PLUGIN("mover"), (rh_host_options){0});
    littered->run(littered, BRANCH);
    littered->run(littered, DESTROY);
    // Both stores go on with a smaller workload at the same address.
    workload_free(&workload);
    workload = workload_make(run->size < CROWD ? run->size : CROWD);
    littered->run(littered, SPAWN);
    clean->run(clean, SPAWN);
    add_note(run, "%.0f ns over the first %d ticks", time_tick(littered), TICK_SAMPLE);
    while (next_round(run)) {
        keep_least(&run->figures.ours, time_tick(littered));
        keep_least(&run->figures.baseline, time_tick(clean));
    }
    verify_entities(littered);
    verify_entities(clean);
    littered->close(littered);
    clean->close(clean);
    workload_free(&workload);
}

static void measure_shrinking(Run *run)
{
    Workload workload = workload_make(run->size);
    while (next_round(run)) {
        Store *store = rehull_store(&workload, NULL, (rh_host_options){0});
        double before = resident_bytes();
        store->run(store, SPAWN);
        keep_least(&run->figures.baseline, (resident_bytes() - before) / 1e6);
        verify_entities(store);
        store->run(store, DESTROY);
        run_ticks(store->host, SETTLING_TICKS);
        keep_least(&run->figures.ours, (resident_bytes() - before) / 1e6);
        verify("the number of entities left", store->run(store, COUNT), 0);
        store->close(store);
    }
    workload_free(&workload);
}

#define JOB(...)    \
    &(const Job)    \
    {               \
        __VA_ARGS__ \
    }
#define GROWTH(name, title, ...)                                                          \
    {                                                                                     \
        name, title ", growth from 1M to 10M", "x", "raw arrays", NO_GROWTH, 10000000, 3, \
            measure_growth, CONTEST(__VA_ARGS__, .rival = RIVAL_RAW)                      \
    }

// clang-format off
const Row scale_rows[] = {
    GROWTH("scale-iterate", "iterate", pass_iterate, .systems = PLUGIN("mover")),
    GROWTH("scale-spawn", "spawn", pass_spawn, .operation = SPAWN, .fresh = true),
    GROWTH("scale-get", "get", pass_get, .operation = GET),
    GROWTH("scale-add-remove", "add or remove", pass_add_remove, .operation = ADD),
    GROWTH("scale-destroy", "destroy", pass_destroy, .operation = DESTROY),
    {"scale-types", "loading and using each of 4,096 types", "µs", "1,024 types", NO_GROWTH, 4096, 5,
     measure_two_sizes, JOB(prepare_types, load_types)},
    {"scale-archetypes", "making each of 100,000 archetypes", "µs", "25,000 archetypes", NO_GROWTH,
     100000, 3, measure_two_sizes, JOB(NULL, make_archetypes)},
    {"scale-plugins", "loading each of 200 plugins", "µs", "50 plugins", NO_GROWTH, 200, 3,
     measure_two_sizes, JOB(prepare_plugins, load_plugins)},
    {"scale-queries", "making an archetype among 1,000 other queries", "µs", "no such queries",
     NO_GROWTH, 25000, 5, measure_idle_queries, NULL},
    {"scale-empty", "a tick with 100,000 empty archetypes", "ns", "none empty", NO_GROWTH, 100000,
     200, measure_empty_archetypes, NULL},
    {"scale-shrink", "resident after 1M entities are destroyed", "MB", "before that", NO_TARGET,
     1000000, 1, measure_shrinking, NULL},
    {0},
};
// clang-format on
