// The rows about checkpoints, rewinds and replay.
#include "growth.h"
#include "hosts.h"
#include "measure.h"
#include "row.h"
#include "sample_game.h"

#include "os/process.h"
#include "rewind/timeline.h"
#include "runtime/runtime.h"

#include <string.h>

enum {
    COLUMNS = 10,
    TICKS_A_SECOND = 60,
};

static rh_host *open_columns(const char *plugin, uint32_t count, rh_host_options options)
{
    // Every round changes every byte, and the warning of a small budget would fail the row.
    options.checkpoint_memory = 16 + (uint64_t)count / 2000;
    rh_host *host = open_host(options);
    load_plugin(host, plugin);
    command(host, "columns:spawn %u", count);
    end_probation(host);
    return host;
}

// Waits until the store is idle, as it is after a second, and gives the pause.
static double take_periodic(rh_host *host)
{
    Timeline *timeline = host_console(host)->timeline;
    Diag diag;
    if (!store_client_confirm(&timeline->store, &diag))
        fail("%s", diag.message);
    uint64_t before = timeline->costs.count;
    int64_t start = clock_now();
    timeline_poll(timeline, timeline->next_periodic);
    double pause = nanoseconds_since(start);
    verify("the number of checkpoints", timeline->costs.count, before + 1);
    return pause;
}

// The store hashes each checkpoint on another thread, and writes a recording only after that.
static void await_store(rh_host *host)
{
    command(host, "record idle");
}

static double median_pause(Run *run, const char *plugin, uint32_t sleepers, double *worst)
{
    rh_host *host = open_columns(plugin, run->size, (rh_host_options){0});
    command(host, "columns:sleepers %u", sleepers);
    Samples pauses = {0};
    for (run->round = 0; next_round(run);) {
        await_store(host);
        run_ticks(host, 1);
        samples_add(&pauses, take_periodic(host) / MILLISECOND);
    }
    *worst = samples_worst(&pauses);
    close_host(host);
    return samples_finish(&pauses);
}

static double median_warm_copy(Run *run, size_t bytes)
{
    char *from = allocate(bytes, 1);
    char *to = allocate(bytes, 1);
    Samples copies = {0};
    for (run->round = 0; next_round(run);) {
        memset(from, (int)run->round, bytes);
        int64_t start = clock_now();
        memcpy(to, from, bytes);
        samples_add(&copies, nanoseconds_since(start) / MILLISECOND);
        verify("the last byte", (uint64_t)OPAQUE(to)[bytes - 1], (uint64_t)from[0]);
    }
    free(from);
    free(to);
    return samples_finish(&copies);
}

static void measure_all_changed(Run *run)
{
    size_t bytes = (size_t)run->size * COLUMNS * sizeof(float);
    double worst;
    run->figures.ours = median_pause(run, PLUGIN("columns10"), 0, &worst);
    run->figures.baseline = median_warm_copy(run, bytes);
    add_note(run, "worst %.3g ms; %.0f MB", worst, (double)bytes / 1e6);
}

static void measure_little_changed(Run *run)
{
    double worst;
    run->figures.baseline = median_pause(run, PLUGIN("columns10"), 0, &worst);
    run->figures.ours =
        median_pause(run, PLUGIN("columns1"), run->row->detail ? run->size : 0, &worst);
    add_note(run, "worst %.3g ms", worst);
}

static void measure_rewind(Run *run)
{
    rh_host *host = open_columns(PLUGIN("columns10"), run->size, (rh_host_options){0});
    command(host, "checkpoint start");
    command(host, "save world.save");
    Samples rewinds = {0};
    Samples openings = {0};
    while (next_round(run)) {
        run_ticks(host, 1);
        await_store(host);
        int64_t start = clock_now();
        command(host, "rewind checkpoint start");
        samples_add(&rewinds, nanoseconds_since(start) / MILLISECOND);
        verify("the entities", command(host, "count"), run->size);
        await_store(host);

        copy_file("world.save", "copy.save");
        start = clock_now();
        rh_host *opened = open_host(
            (rh_host_options){.save_file = "copy.save", .checkpoint_memory = RH_HOST_NONE});
        samples_add(&openings, nanoseconds_since(start) / MILLISECOND);
        host_discard(opened);
    }
    add_note(run, "worst %.3g ms, with the checkpoint that undoes it", samples_worst(&rewinds));
    run->figures.ours = samples_finish(&rewinds);
    run->figures.baseline = samples_finish(&openings);
    close_host(host);
}

// ---- A minute of the sample game, beside a crowd ----

static rh_host *open_crowded_game(uint32_t crowd, bool checkpoints)
{
    rh_host *host =
        open_host((rh_host_options){.checkpoint_memory = checkpoints ? 0 : RH_HOST_NONE});
    load_plugin(host, "game");
    load_plugin(host, PLUGIN("columns10"));
    command(host, "columns:spawn %u", crowd);
    end_probation(host);
    return host;
}

// Gives the nanoseconds of the ticks and the pauses. What the store does on its threads is left
// out.
static double play(rh_host *host, uint32_t seconds, bool checkpoints)
{
    double time = 0;
    for (uint32_t second = 0; second < seconds; second++) {
        int64_t start = clock_now();
        run_ticks(host, TICKS_A_SECOND);
        time += nanoseconds_since(start) + (checkpoints ? take_periodic(host) : 0);
        Diag diag;
        if (checkpoints && !store_client_confirm(&host_console(host)->timeline->store, &diag))
            fail("%s", diag.message);
    }
    return time;
}

// The row's detail is the number of seconds. A smoke run has a tiny crowd.
static uint32_t seconds_for(const Run *run)
{
    return run->size <= 1000 ? 2 : *(const uint32_t *)run->row->detail;
}

// The game's view prints a summary, which must not mix with the results. A row has its own process.
static void lay_out_quiet_game(void)
{
    lay_out_sample_game();
    require(freopen("/dev/null", "w", stdout) != NULL, "freopen");
}

static void measure_steady(Run *run)
{
    lay_out_quiet_game();
    double ticks = seconds_for(run) * TICKS_A_SECOND;
    while (next_round(run)) {
        for (int checkpoints = 0; checkpoints < 2; checkpoints++) {
            rh_host *host = open_crowded_game(run->size, checkpoints);
            keep_least(checkpoints ? &run->figures.ours : &run->figures.baseline,
                       play(host, seconds_for(run), checkpoints) / ticks / MICROSECOND);
            close_host(host);
        }
    }
}

static void measure_replay(Run *run)
{
    lay_out_quiet_game();
    rh_host *host = open_crowded_game(run->size, true);
    play(host, seconds_for(run), true);
    command(host, "record minute");
    close_host(host);
    while (next_round(run)) {
        ProcessResult result;
        Diag diag;
        int64_t start = clock_now();
        if (!process_run((const char *const[]){REHULL_PROGRAM, "replay", "minute", NULL},
                         PATIENCE,
                         NO_CANCEL,
                         &result,
                         &diag) ||
            result.status)
            fail("the replay failed: %s", text_string(&result.output));
        keep_least(&run->figures.ours, nanoseconds_since(start) / MILLISECOND);
        text_free(&result.output);
        start = clock_now();
        host = open_crowded_game(run->size, false);
        play(host, seconds_for(run), false);
        keep_least(&run->figures.baseline, nanoseconds_since(start) / MILLISECOND);
        close_host(host);
    }
}

// clang-format off
const Row time_rows[] = {
    {"checkpoint", "pause of a checkpoint, 1M entities, all changed", "ms", "memcpy to warm memory",
     1.5, 1000000, 15, measure_all_changed, NULL},
    {"checkpoint-column", "the same with one column of ten changed", "ms", "all changed", 0.25,
     1000000, 15, measure_little_changed, NULL},
    {"checkpoint-names", "that, with 1M names and 1M timers unchanged", "ms", "all changed", 0.25,
     1000000, 7, measure_little_changed, "with sleepers"},
    {"checkpoint-steady", "a tick of the sample game and 100,000 entities, over a minute", "us",
     "checkpoints off", 1.05, 100000, 3, measure_steady, &(const uint32_t){60}},
    {"rewind", "rewinding 1M entities", "ms", "opening the same save", 1.5, 1000000, 9,
     measure_rewind, NULL},
    {"replay", "replaying that minute, and checking its hashes", "ms", "the same ticks flat out",
     1.3, 100000, 3, measure_replay, &(const uint32_t){60}},
    ROW_GROWTH("growth-checkpoint", "pause of a checkpoint, growth from 400,000 to 4M", "memcpy",
               4000000, 5, "ms", measure_all_changed, NULL),
    ROW_GROWTH("growth-rewind", "rewinding, growth from 100,000 to 1M", "opening the save", 1000000, 5,
               "ms", measure_rewind, NULL),
    ROW_GROWTH("growth-replay", "replaying three seconds, growth from 100,000 to 1M",
               "the ticks flat out", 1000000, 2, "ms", measure_replay, &(const uint32_t){3}),
    {0},
};
// clang-format on
