// The rows about reloads. Each replaces a watched file while the host ticks at 60 Hz.
#include "hosts.h"
#include "measure.h"
#include "row.h"

#include "base/strings.h"
#include "os/files.h"

#include <dlfcn.h>
#include <jansson.h>
#include <sys/stat.h>

#define PERIOD (SECOND / 60)
#define EDITED_SOURCE "watched/edited.c"

enum {
    TICK_TRIES = 8,
    WIDE_ROW = 40, // Bytes.
};

// A host that watches a build of plugins/edited.c.
typedef struct Stage {
    rh_host *host;
    const char *path;
    uint32_t count;
    uint32_t build; // The number of the one in the file.
} Stage;

static Stage open_stage(const char *path, uint32_t count)
{
    rh_host *host = open_host((rh_host_options){0});
    watch_plugin(host, path);
    end_probation(host);
    command(host, "edited:fill %u", count);
    run_ticks(host, 1);
    return (Stage){host, path, count, 1};
}

static Stage open_compiled_stage(const char *path, uint32_t count)
{
    copy_file(PLUGIN("edited1"), path);
    return open_stage(path, count);
}

// Keeps a loop going, as a game would, until a tick has run the build in the file. Gives the
// nanoseconds of the longest step between two ticks.
static double await_build(const Stage *stage)
{
    int64_t start = clock_now();
    double longest = 0;
    for (int64_t due = start + PERIOD; command(stage->host, "edited:running") != stage->build;
         due += PERIOD) {
        do
            longest = fmax(longest, serve(stage->host, due));
        while (clock_now() < due);
        run_ticks(stage->host, 1);
        if (clock_now() - start > PATIENCE)
            fail("the new build never ran");
    }
    return longest;
}

static void verify_bodies(const Stage *stage)
{
    verify("the number of sound bodies", command(stage->host, "edited:sound"), stage->count);
}

// Leaves the new build on probation.
static double reload_pause(Stage *stage)
{
    end_probation(stage->host);
    stage->build = 3 - stage->build;
    copy_file(stage->build == 1 ? PLUGIN("edited1") : PLUGIN("edited2"), stage->path);
    double pause = await_build(stage);
    verify_bodies(stage);
    return pause / MICROSECOND;
}

static double time_dlopen(void)
{
    int64_t start = clock_now();
    void *image = dlopen(PLUGIN("edited2"), RTLD_NOW | RTLD_LOCAL);
    if (!image || !dlsym(image, "rh_plugin") || dlclose(image) != 0)
        fail("%s", dlerror());
    return nanoseconds_since(start) / MICROSECOND;
}

static void measure_pause(Run *run)
{
    Stage stage = open_compiled_stage("edited.so", run->size);
    Samples pauses = {0};
    Samples bare = {0};
    while (next_round(run)) {
        samples_add(&pauses, reload_pause(&stage));
        // A reload comes after a sleep, with cold caches, so this does too.
        for (int64_t due = clock_now() + PERIOD; clock_now() < due;)
            serve(stage.host, due);
        samples_add(&bare, time_dlopen());
    }
    double worst = samples_worst(&pauses);
    add_note(run,
             "the median; the worst is %.0f µs, and bare dlopen takes %.0f µs",
             worst,
             samples_finish(&bare));
    run->figures.ours = samples_finish(&pauses);
    close_host(stage.host);
}

// In microseconds.
static double last_checkpoint_pause(rh_host *host)
{
    json_t *answer = json_loads(rh_host_command(host, "stats"), 0, NULL);
    double pause;
    if (json_unpack(answer, "{s{s{sF}}}", "result", "checkpoints", "last_pause_us", &pause) != 0)
        fail("`stats` has no pause of a checkpoint");
    json_decref(answer);
    return pause;
}

// The world is ticking, so each reload's checkpoint copies every body.
static void measure_large_pause(Run *run)
{
    Stage large = open_compiled_stage("large.so", run->size);
    Stage small = open_compiled_stage("small.so", (run->size + 999) / 1000);
    Samples pauses = {0};
    Samples expected = {0};
    while (next_round(run)) {
        samples_add(&pauses, reload_pause(&large));
        double pause = reload_pause(&small);
        end_probation(large.host);
        command(large.host, "checkpoint");
        samples_add(&expected, pause + last_checkpoint_pause(large.host));
    }
    add_note(run, "the median; the worst is %.0f µs", samples_worst(&pauses));
    run->figures.ours = samples_finish(&pauses);
    run->figures.baseline = samples_finish(&expected);
    close_host(large.host);
    close_host(small.host);
}

static void time_ticks(const Stage *stage, double *least)
{
    for (int i = 0; i < TICK_TRIES; i++) {
        int64_t start = clock_now();
        run_ticks(stage->host, 1);
        keep_least(least, nanoseconds_since(start) / MILLISECOND);
    }
}

static void measure_probation(Run *run)
{
    Stage stage = open_compiled_stage("edited.so", run->size);
    while (next_round(run)) {
        reload_pause(&stage);
        time_ticks(&stage, &run->figures.ours);
        end_probation(stage.host);
        time_ticks(&stage, &run->figures.baseline);
    }
    close_host(stage.host);
}

static void write_source(const char *path, uint32_t build)
{
    Text body = read_whole(SOURCE_DIR "/tests/bench/plugins/edited.c");
    Text source = {0};
    text_format(&source, "#define BUILD %u\n%s", build, text_string(&body));
    write_whole(path, &source);
    text_free(&source);
    text_free(&body);
}

// Each is a plugin's typical source: it includes the SDK, and has a component and a system.
static void write_other_source(const char *path, uint32_t number)
{
    Text source = {0};
    text_format(
        &source,
        "#include <math.h>\n"
        "#include <rehull/plugin.h>\n"
        "RH_COMPONENT(Part, \"edited:part%u\", (float, x), (float, y), (float, speed, 1));\n"
        "static void turn%u(rh_batch *batch)\n"
        "{\n"
        "    Part *part = rh_write(batch, Part);\n"
        "    for (uint32_t i = 0; i < batch->count; i++)\n"
        "        part[i].x += sqrtf(part[i].y) * part[i].speed * batch->dt;\n"
        "}\n"
        "RH_SYSTEM(turn%u, RH_PHASE_TICK, RH_WRITE(Part));\n",
        number,
        number,
        number);
    write_whole(path, &source);
    text_free(&source);
}

// Gives the arguments with which the compiler alone compiles the one source, and links it with the
// objects of the others.
static Strings write_plugin(uint32_t source_count)
{
    require(mkdir("watched", 0700) == 0, "mkdir");
    write_source(EDITED_SOURCE, 1);
    Strings arguments = {0};
    strings_add(&arguments, EDITED_SOURCE);
    for (uint32_t i = 1; i < source_count; i++) {
        char path[PATH_MAX];
        require(path_format(path, "watched/part%u.c", i), "path_format");
        write_other_source(path, i);
        strings_format(&arguments, "part%u.o", i);
        compile((const char *[]){"-c", path, "-o", arguments.list.items[i], NULL});
    }
    strings_add_each(&arguments, "-o", "bare.so", "-lm");
    require(!arguments.failed, "malloc");
    return arguments;
}

static void measure_edit(Run *run)
{
    // A smoke run has two rounds, and needs only two sources.
    uint32_t source_count = *(const uint32_t *)run->row->detail;
    Strings arguments = write_plugin(run->rounds <= 2 && source_count > 2 ? 2 : source_count);
    Stage stage = open_stage("watched", run->size);
    Samples edits = {0};
    Samples bare = {0};
    while (next_round(run)) {
        write_source(EDITED_SOURCE, ++stage.build);
        int64_t start = clock_now();
        await_build(&stage);
        samples_add(&edits, nanoseconds_since(start) / MILLISECOND);
        verify_bodies(&stage);
        end_probation(stage.host);
        samples_add(&bare, compile(arguments.list.items) / MILLISECOND);
    }
    double compiler = samples_finish(&bare);
    run->figures.ours = samples_finish(&edits);
    run->figures.baseline = compiler + 2.0 * (double)SECOND / 60 / MILLISECOND;
    add_note(run, "the median; the compiler and the linker alone take %.0f ms", compiler);
    strings_free(&arguments);
    close_host(stage.host);
}

static void measure_migration(Run *run)
{
    while (next_round(run)) {
        Stage stage = open_compiled_stage("edited.so", run->size);
        stage.build = 2;
        copy_file(PLUGIN("widened"), stage.path);
        keep_least(&run->figures.ours, await_build(&stage) / MILLISECOND);
        verify_bodies(&stage);
        close_host(stage.host);
        keep_least(&run->figures.baseline,
                   time_fresh_copy((size_t)run->size * WIDE_ROW) / MILLISECOND);
    }
}

// clang-format off
const Row reload_rows[] = {
    // Release 1, which took no checkpoint, had a median of 205 µs on the machine of the docs.
    {"reload", "pause of a reload with its checkpoint, 1,000 entities", "µs", NULL, 1.5 * 205, 1000,
     30, measure_pause, NULL},
    {"reload-1m", "pause of a reload with its checkpoint, 1M entities", "µs",
     "1,000 entities and a checkpoint", 1.2, 1000000, 30, measure_large_pause, NULL},
    {"probation", "a tick on probation, 1M entities", "ms", "a later tick", NO_TARGET, 1000000, 3,
     measure_probation, NULL},
    {"edit", "saving a source to its code running", "ms", "compiler and 2 ticks", 1, 1000, 12,
     measure_edit, &(const uint32_t){1}},
    {"edit-40", "the same in a plugin of 40 sources", "ms", "one compile, the link and 2 ticks", 1,
     1000, 12, measure_edit, &(const uint32_t){40}},
    {"migrate", "migrating 1M rows from 32 to 40 bytes", "ms", "memcpy", 1.5, 1000000, 9,
     measure_migration, NULL},
    {0},
};
// clang-format on
