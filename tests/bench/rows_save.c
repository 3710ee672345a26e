// The rows about saves and dumps. A baseline for time handles as many bytes as the save has.
#include "growth.h"
#include "hosts.h"
#include "measure.h"
#include "model.h"
#include "os/files.h"
#include "row.h"
#include "runtime/runtime.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SAVE "world.save"
#define DUMP "world.json"
#define AUTOSAVE_SECONDS 0.05F

static struct stat save_status(void)
{
    struct stat status;
    require(stat(SAVE, &status) == 0, SAVE);
    return status;
}

static size_t save_size(void)
{
    return (size_t)save_status().st_size;
}

static Store *open_saved_store(const Workload *workload, float autosave_seconds)
{
    rh_host_options options = {.save_file = SAVE, .autosave_seconds = autosave_seconds};
    Store *store = rehull_store(workload, NULL, options);
    store->run(store, SPAWN_BULK);
    save_host(store->host);
    return store;
}

// Verifies the file, and gives the nanoseconds that opening it took.
static double time_open(const char *path, const Workload *workload)
{
    int64_t start = clock_now();
    rh_host *host = open_host((rh_host_options){.save_file = path});
    double time = nanoseconds_since(start);
    Store *store = rehull_store_in(host, workload, NULL);
    verify_entities(store);
    store->close(store);
    return time;
}

// Checks a copy, since closing the store saves again.
static void verify_and_close(Run *run, Store *store)
{
    add_note(run, "%.1f MB", (double)save_size() / 1e6);
    copy_file(SAVE, "copy.save");
    time_open("copy.save", store->workload);
    store->close(store);
}

static double time_write(size_t size)
{
    char *bytes = memset(fresh_memory(size), 1, size);
    int64_t start = clock_now();
    int file = open("plain", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    require(file >= 0 && file_write_all(file, bytes, size) && fsync(file) == 0, "plain");
    close(file);
    double time = nanoseconds_since(start);
    unlink("plain");
    free_fresh_memory(bytes, size);
    return time;
}

static double time_read(size_t size)
{
    int64_t start = clock_now();
    char *bytes = fresh_memory(size);
    int file = open(SAVE, O_RDONLY | O_CLOEXEC);
    require(file >= 0, SAVE);
    verify("the number of bytes read", (uint64_t)read(file, bytes, size), size);
    close(file);
    double time = nanoseconds_since(start);
    free_fresh_memory(bytes, size);
    return time;
}

static void measure_save(Run *run)
{
    Workload workload = workload_make(run->size);
    Store *store = open_saved_store(&workload, 0);
    while (next_round(run)) {
        int64_t start = clock_now();
        save_host(store->host);
        keep_least(&run->figures.ours, nanoseconds_since(start) / MILLISECOND);
        keep_least(&run->figures.baseline, time_write(save_size()) / MILLISECOND);
    }
    verify_and_close(run, store);
    workload_free(&workload);
}

static void measure_open(Run *run)
{
    Workload workload = workload_make(run->size);
    Store *store = open_saved_store(&workload, 0);
    store->close(store);
    while (next_round(run)) {
        keep_least(&run->figures.ours, time_open(SAVE, &workload) / MILLISECOND);
        keep_least(&run->figures.baseline, time_read(save_size()) / MILLISECOND);
    }
    workload_free(&workload);
}

// The longest step until the file has been replaced. No save is under way at first, so one of the
// steps takes the snapshot.
static double autosave_pause(rh_host *host)
{
    ino_t last = save_status().st_ino;
    int64_t start = clock_now();
    double longest = 0;
    while (save_status().st_ino == last) {
        run_ticks(host, 1);
        longest = fmax(longest, serve(host, clock_now() + SECOND / 60));
        if (clock_now() - start > PATIENCE)
            fail("no autosave came");
    }
    return longest;
}

static void measure_autosave(Run *run)
{
    Workload workload = workload_make(run->size);
    Store *store = open_saved_store(&workload, AUTOSAVE_SECONDS);
    while (next_round(run)) {
        save_host(store->host);
        keep_least(&run->figures.baseline, time_fresh_copy(save_size()) / MILLISECOND);
        keep_least(&run->figures.ours, autosave_pause(store->host) / MILLISECOND);
    }
    verify_and_close(run, store);
    workload_free(&workload);
}

// Opens the dump as a scene in a new host, and verifies it. Gives the nanoseconds that it took.
static double open_dump(const Workload *workload, double *memory)
{
    rh_host *host = open_host((rh_host_options){0});
    reset_peak_memory();
    int64_t start = clock_now();
    command(host, "scene " DUMP);
    double time = nanoseconds_since(start);
    *memory = peak_memory_growth();
    Store *store = rehull_store_in(host, workload, NULL);
    verify_entities(store);
    store->close(store);
    return time;
}

// The longest that the host's thread is kept from ticking.
static double dump_pause(rh_host *host)
{
    static const char line[] = "dump " DUMP;
    Request request;
    int64_t start = clock_now();
    request_start(&request, host_console(host), line, strlen(line), NULL);
    double longest = nanoseconds_since(start);
    while (!request_poll(&request))
        longest = fmax(longest, serve(host, clock_now() + SECOND / 60));
    if (request.diag.code != RH_OK)
        fail("%s", request.diag.message);
    request_free(&request);
    return longest;
}

static void measure_dump_pause(Run *run)
{
    Workload workload = workload_make(run->size);
    Store *store = open_saved_store(&workload, 0);
    while (next_round(run)) {
        keep_least(&run->figures.baseline, time_fresh_copy(save_size()) / MILLISECOND);
        keep_least(&run->figures.ours, dump_pause(store->host) / MILLISECOND);
    }
    store->close(store);
    open_dump(&workload, &(double){0});
    workload_free(&workload);
}

// Each is the first thing that a host writes, so that neither finds a buffer ready.
static double memory_to_write(const Workload *workload, const char *line)
{
    Store *store = rehull_store(workload, NULL, (rh_host_options){0});
    store->run(store, SPAWN_BULK);
    reset_peak_memory();
    command(store->host, "%s", line);
    double memory = peak_memory_growth();
    store->close(store);
    return memory;
}

static void measure_dump_memory(Run *run)
{
    Workload workload = workload_make(run->size);
    while (next_round(run)) {
        keep_least(&run->figures.baseline, memory_to_write(&workload, "save " SAVE) / 1e6);
        keep_least(&run->figures.ours, memory_to_write(&workload, "dump " DUMP) / 1e6);
    }
    open_dump(&workload, &(double){0});
    workload_free(&workload);
}

// With a baseline the figure is the memory, and without one the time.
static void measure_scene(Run *run)
{
    Workload workload = workload_make(run->size);
    memory_to_write(&workload, "dump " DUMP);
    struct stat status;
    require(stat(DUMP, &status) == 0, DUMP);
    while (next_round(run)) {
        double memory;
        double time = open_dump(&workload, &memory);
        keep_least(&run->figures.ours, run->row->baseline ? memory / 1e6 : time / MILLISECOND);
    }
    if (run->row->baseline)
        run->figures.baseline = (double)status.st_size / 1e6;
    workload_free(&workload);
}

static void measure_dump_and_scene(Run *run)
{
    Workload workload = workload_make(run->size);
    while (next_round(run)) {
        Store *store = rehull_store(&workload, NULL, (rh_host_options){0});
        store->run(store, SPAWN_BULK);
        int64_t start = clock_now();
        command(store->host, "dump " DUMP);
        double dumping = nanoseconds_since(start);
        store->close(store);
        keep_least(&run->figures.ours,
                   (dumping + open_dump(&workload, &(double){0})) / MILLISECOND);
    }
    run->figures.baseline = run->size;
    workload_free(&workload);
}

// clang-format off
const Row save_rows[] = {
    {"save", "saving 1M entities", "ms", "write and fsync", 2, 1000000, 9, measure_save, NULL},
    {"open", "opening 1M entities", "ms", "read", 2, 1000000, 9, measure_open, NULL},
    {"autosave", "longest pause of an autosave, 1M entities", "ms", "memcpy", 1.5, 1000000, 9,
     measure_autosave, NULL},
    {"dump-pause", "longest pause of a dump, 1M entities", "ms", "memcpy", 1.5, 1000000, 3,
     measure_dump_pause, NULL},
    {"dump-memory", "memory that a dump of 1M entities takes", "MB", "a save", 2, 1000000, 1,
     measure_dump_memory, NULL},
    {"scene", "opening that dump as a scene", "ms", NULL, 2770, 1000000, 3, measure_scene, NULL},
    {"scene-memory", "memory that this takes, with the world", "MB", "the file", 1.5, 1000000, 1,
     measure_scene, NULL},
    ROW_GROWTH("growth-dump", "writing a dump and opening it, growth from 100,000 to 1M",
               "the entities", 1000000, 1, "ms", measure_dump_and_scene, NULL),
    {0},
};
// clang-format on
