// A real `rehull run` of the sample game and a large herd, through many reloads of every sort.
// The clock runs and the host autosaves throughout. After each reload the whole herd must be what
// the model says. SOAK_RELOADS, SOAK_ENTITIES and SOAK_SEED make it more than the short run of CI.
#include "os/clock.h"
#include "persist/summary.h"
#include "soak/deliver.h"
#include "soak/model.h"
#include "soak/usage.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(soak, .init = scratch_enter, .fini = scratch_leave);

#define HERD "game/herd.so"
#define SAVE "world.save"
#define TEMPORARY "temporary"

enum {
    READINGS = 10,
    // The allocator keeps some of what is freed, and the threads' stacks and arenas come and go.
    SPARE_KIB = 8 << 10,
    SPARE_BYTES_AN_ENTITY = 300,
    SPARE_MAPPINGS = 16,
    HISTORY_KIB = 2 << 10, // In a short run the host's history is still filling.
};

static const char *const samples[] =
    {"combat", "interactions", "mana", "maze", "motion", "players", "view", "village"};

typedef struct Soak {
    Live *host;
    Model model;
    uint64_t seed;
    uint64_t builds;     // Delivered so far. The latest has this number.
    json_int_t event_id; // The last of the host's history that has been accounted for.
} Soak;

static uint32_t roll(Soak *soak, uint32_t bound)
{
    return random_below(&soak->seed, bound);
}

static const char *string_in(const json_t *event, const char *key)
{
    return json_string_value(json_object_get(event, key));
}

// Nothing else may happen first, but for complaints of a file that was caught half-written.
static void await_event(Soak *soak, const char *kind, const char *part)
{
    for (int64_t deadline = live_deadline(); clock_now() < deadline;) {
        json_t *events = live_json(soak->host, "history %lld", soak->event_id);
        size_t i;
        json_t *event;
        json_array_foreach (events, i, event) {
            soak->event_id = json_integer_value(json_object_get(event, "id"));
            const char *found = string_in(event, "kind");
            const char *message = string_in(event, "message");
            if (!strcmp(found, kind) && strstr(message, part))
                return;
            cr_assert(!strcmp(found, "unchanged") ||
                          (!strcmp(found, "bad_plugin") && !strstr(message, "trial")),
                      "build %" PRIu64 ": expected %s of \"%s\", but got %s: %s",
                      soak->builds,
                      kind,
                      part,
                      found,
                      message);
        }
        live_pause(deadline);
    }
    cr_assert_fail("build %" PRIu64 ": no %s of \"%s\" came", soak->builds, kind, part);
}

static void deliver_and_free(Soak *soak, const char *path, Text build)
{
    deliver(path, build.bytes, build.length, roll(soak, WAY_COUNT));
    text_free(&build);
}

static void deliver_herd(Soak *soak, unsigned shape, Flaw flaw)
{
    deliver_and_free(soak, HERD, herd_build(shape, flaw, ++soak->builds));
}

static void await_herd(Soak *soak, unsigned shape)
{
    await_event(soak, "reload", "herd");
    model_reload(&soak->model, soak->builds, shape);
}

static void reload_herd(Soak *soak, unsigned shape)
{
    deliver_herd(soak, shape, FLAW_NONE);
    await_herd(soak, shape);
}

static void reload_sample(Soak *soak, const char *name)
{
    deliver_and_free(soak, formatted("game/%s.so", name), sample_build(name, ++soak->builds));
    await_event(soak, "reload", name);
}

static void meddle(Soak *soak)
{
    static const char *const readers[] = {"stats",
                                          "plugins",
                                          "components",
                                          "page 7 20 herd:fleece",
                                          "count herd:diet !herd:fleece",
                                          "sample 50 motion:position.x motion:position.y"};
    for (uint32_t left = roll(soak, 6); left; left--)
        model_meddle(&soak->model, soak->host, &soak->seed);
    json_t *answer = live_json(soak->host, "%s", readers[roll(soak, LENGTH(readers))]);
    json_object_clear(answer);
    json_array_clear(answer);
    if (roll(soak, 8) == 0)
        model_groom(&soak->model, soak->host, roll(soak, UINT32_MAX));
}

// ---- Each step delivers one build ----

static void step_same(Soak *soak)
{
    reload_herd(soak, soak->model.shape);
}

static void step_sample(Soak *soak)
{
    reload_sample(soak, samples[roll(soak, LENGTH(samples))]);
}

static void step_changed(Soak *soak)
{
    reload_herd(soak, soak->model.shape ^ (1 + roll(soak, SHAPE_COUNT - 1)));
}

static void step_rolled_back(Soak *soak)
{
    step_changed(soak);
    meddle(soak);
    model_check(&soak->model, soak->host, "a change that is about to be rolled back");
    live_do(soak->host, "rollback herd");
    await_event(soak, "rollback", "herd");
    model_roll_back(&soak->model);
}

// Now and then the writer stalls until the host complains.
static void step_half_written(Soak *soak)
{
    unsigned shape = roll(soak, SHAPE_COUNT);
    Text build = herd_build(shape, FLAW_NONE, ++soak->builds);
    size_t part = roll(soak, (uint32_t)build.length);
    deliver(HERD, build.bytes, part, roll(soak, WAY_COUNT));
    if (roll(soak, 16) == 0)
        await_event(soak, "bad_plugin", "herd.so");
    else
        live_pause(0);
    model_check(&soak->model, soak->host, "half of a build");
    deliver_more(HERD, build.bytes + part, build.length - part);
    text_free(&build);
    await_herd(soak, shape);
}

static void step_crashing_constructor(Soak *soak)
{
    deliver_herd(soak, roll(soak, SHAPE_COUNT), FLAW_CONSTRUCTOR);
    await_event(soak, "bad_plugin", "crashed");
}

static void step_crashing_hook(Soak *soak)
{
    deliver_herd(soak, roll(soak, SHAPE_COUNT), FLAW_HOOK);
    await_event(soak, "fault", "herd");
    await_event(soak, "load_failed", "herd");
}

static void step_refusing_hook(Soak *soak)
{
    deliver_herd(soak, roll(soak, SHAPE_COUNT), FLAW_REFUSAL);
    await_event(soak, "load_failed", "herd");
}

static void step_crashing_system(Soak *soak)
{
    deliver_herd(soak, roll(soak, SHAPE_COUNT), FLAW_SYSTEM);
    await_event(soak, "reload", "herd");
    await_event(soak, "fault", "stampede");
    await_event(soak, "rollback", "herd");
}

static struct {
    const char *name;
    void (*run)(Soak *soak);
    uint32_t percent;
    uint32_t taken;
} steps[] = {
    {"a good build", step_same, 20, 0},
    {"a good build of a sample", step_sample, 15, 0},
    {"a changed layout", step_changed, 15, 0},
    {"a changed layout, rolled back", step_rolled_back, 10, 0},
    {"a half-written file", step_half_written, 15, 0},
    {"a crashing constructor", step_crashing_constructor, 5, 0},
    {"a crashing load hook", step_crashing_hook, 5, 0},
    {"a refusing load hook", step_refusing_hook, 5, 0},
    {"a crashing system", step_crashing_system, 10, 0},
};

static void take_step(Soak *soak)
{
    size_t i = 0;
    for (uint32_t dice = roll(soak, 100); dice >= steps[i].percent; i++)
        dice -= steps[i].percent;
    meddle(soak);
    steps[i].run(soak);
    steps[i].taken++;
    model_check(&soak->model,
                soak->host,
                formatted("build %" PRIu64 ", %s", soak->builds, steps[i].name));
}

// ---- The run ----

static void start_host(Soak *soak)
{
    // No budget: on a busy machine a callback can take any time.
    soak->host = live_start("--save", SAVE, "--autosave", "1", "--budget", "0", "game");
    json_t *events = live_json(soak->host, "history");
    json_t *last = json_array_get(events, json_array_size(events) - 1);
    soak->event_id = json_integer_value(json_object_get(last, "id"));
    cr_assert_eq(json_array_size(live_json(soak->host, "plugins")),
                 LENGTH(samples) + 1,
                 "%s",
                 live_log(soak->host));
}

static void write_and_free(const char *path, Text build)
{
    write_bytes(path, build.bytes, build.length);
    text_free(&build);
}

static void begin(Soak *soak, uint32_t entities)
{
    char folder[PATH_MAX];
    cr_assert(mkdir(TEMPORARY, 0700) == 0 && realpath(TEMPORARY, folder));
    setenv("TMPDIR", folder, true);
    for (size_t i = 0; i < LENGTH(samples); i++)
        write_and_free(formatted("game/%s.so", samples[i]), sample_build(samples[i], 0));
    write_file("game/creatures.json",
               read_file(SOURCE_DIR "/sample_plugins/maze/creatures.json", NULL));
    write_file("game/chains.json",
               read_file(SOURCE_DIR "/sample_plugins/interactions/chains.json", NULL));
    write_and_free(HERD, herd_build(0, FLAW_NONE, 0));
    start_host(soak);
    soak->model = model_breed(soak->host, entities);
    // From here on, every plugin keeps a previous build.
    for (size_t i = 0; i < LENGTH(samples); i++)
        reload_sample(soak, samples[i]);
}

// Readings are taken in one shape, with no values kept for a rollback, and once the host has had
// the quiet ticks in which it gives back its queues.
static Usage take_reading(Soak *soak)
{
    reload_herd(soak, 0);
    reload_herd(soak, 0);
    model_groom(&soak->model, soak->host, 0);
    live_do(soak->host, "tick 600");
    return usage_at_rest(soak->host, TEMPORARY);
}

static bool is_flat(Usage first, Usage now, uint64_t entities)
{
    uint64_t spare_kib = SPARE_KIB + entities * SPARE_BYTES_AN_ENTITY / 1024;
    return now.resident_kib <= first.resident_kib + spare_kib &&
           now.allocated_kib <= first.allocated_kib * 9 / 8 + HISTORY_KIB &&
           now.descriptors <= first.descriptors && now.threads <= first.threads &&
           now.mappings <= first.mappings + SPARE_MAPPINGS && now.copies <= first.copies;
}

static void run_steps(Soak *soak, uint64_t reloads)
{
    printf(" reloads  seconds  resident KiB  malloc KiB  descriptors  mappings  threads  private "
           "copies\n");
    int64_t start = clock_now();
    Usage first = {0};
    for (uint64_t done = 0, reading = 1; reading <= READINGS; reading++) {
        for (; done < reloads * reading / READINGS; done++)
            take_step(soak);
        Usage now = take_reading(soak);
        if (reading == 1)
            first = now;
        for (int again = 0; again < 10 && !is_flat(first, now, soak->model.count); again++)
            now = usage_at_rest(soak->host, TEMPORARY);
        printf("%8" PRIu64 " %8.1f %13" PRIu64 " %11" PRIu64 " %12" PRIu64 " %9" PRIu64 " %8" PRIu64
               " %15" PRIu64 "\n",
               done,
               (double)(clock_now() - start) / SECOND,
               now.resident_kib,
               now.allocated_kib,
               now.descriptors,
               now.mappings,
               now.threads,
               now.copies);
        fflush(stdout);
        cr_expect(is_flat(first, now, soak->model.count),
                  "the host holds more than at the first reading");
    }
    for (size_t i = 0; i < LENGTH(steps); i++)
        printf("%8u times %s\n", steps[i].taken, steps[i].name);
}

static uint64_t saved_tick(void)
{
    SaveSummary summary;
    Diag diag;
    cr_assert(summary_read(&summary, SAVE, &diag), "%s", diag.message);
    uint64_t tick = summary.state->tick;
    summary_free(&summary);
    return tick;
}

// Only an autosave has the last changes.
static void kill_and_restart(Soak *soak)
{
    step_changed(soak);
    model_groom(&soak->model, soak->host, 1);
    json_int_t tick = json_integer_value(json_object_get(live_json(soak->host, "status"), "tick"));
    await_condition(saved_tick() > (uint64_t)tick);
    live_signal(soak->host, SIGKILL);
    live_wait(soak->host);
    start_host(soak);
    model_check(&soak->model, soak->host, "a restart from the autosave");
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    if (!text)
        return otherwise;
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    cr_assert(value && value <= UINT32_MAX && !*end, "%s must be a positive number", name);
    return value;
}

Test(soak, nothing_is_lost_and_nothing_grows)
{
    Soak soak = {.seed = setting("SOAK_SEED", 1)};
    begin(&soak, (uint32_t)setting("SOAK_ENTITIES", 3000));
    run_steps(&soak, setting("SOAK_RELOADS", 150));
    model_check_listing(&soak.model, soak.host);
    kill_and_restart(&soak);
    model_check_listing(&soak.model, soak.host);
    live_quit(soak.host);
    cr_assert_eq(usage_count_files(TEMPORARY), 0, "private copies outlast their hosts");
    model_free(&soak.model);
}
