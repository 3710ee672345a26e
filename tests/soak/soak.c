// A real `rehull run` of the sample game and a large herd, with TCP clients, through many reloads,
// rewinds, restarts and kills. The clock runs and the host autosaves throughout. After each step
// the whole herd must be what the model says. SOAK_STEPS, SOAK_ENTITIES and SOAK_SEED make it
// more than the short run of CI.
#include "os/clock.h"
#include "persist/summary.h"
#include "soak/deliver.h"
#include "soak/steps.h"
#include "soak/usage.h"
#include "support/search.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

TestSuite(soak, .init = scratch_enter, .fini = scratch_leave);

#define SAVE "world.save"
#define TEMPORARY "temporary"

static void start_host(Soak *soak)
{
    // No budget: on a busy machine a callback can take any time.
    soak->host = live_start(
        "--save=" SAVE,
        "--autosave=1",
        "--budget=0",
        formatted("--checkpoint-memory=%" PRIu64, usage_checkpoint_mib(soak->model.count)),
        "game");
    json_t *events = live_json(soak->host, "history");
    json_t *last = json_array_get(events, json_array_size(events) - 1);
    soak->event_id = json_integer_value(json_object_get(last, "id"));
    cr_assert_eq(json_array_size(live_json(soak->host, "plugins")),
                 SAMPLE_COUNT + 1,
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
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        write_and_free(formatted("game/%s.so", samples[i]), sample_build(samples[i], 0));
    write_file("game/creatures.json",
               read_file(SOURCE_DIR "/sample_plugins/maze/creatures.json", NULL));
    write_file("game/chains.json",
               read_file(SOURCE_DIR "/sample_plugins/interactions/chains.json", NULL));
    write_and_free(HERD, herd_build(0, FLAW_NONE, 0));
    soak->model.count = entities;
    start_host(soak);
    soak->model = model_breed(soak->host, entities);
    soak->clients = clients_connect(soak->host, &soak->model.now.knocks);
}

// Readings are taken in one shape, with a previous build of every plugin but no values kept for a
// rollback, and once the host has had the quiet ticks in which it gives back its queues.
static Usage take_reading(Soak *soak)
{
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        reload_sample(soak, samples[i]);
    reload_herd(soak, 0);
    reload_herd(soak, 0);
    model_groom(&soak->model, soak->host, 0);
    live_do(soak->host, "tick 600");
    return usage_at_rest(soak->host, TEMPORARY);
}

// A new host forgets what the old one leaked, so one host lives through the first half.
static void run_steps(Soak *soak, uint64_t count, uint64_t readings)
{
    usage_print_heading();
    int64_t start = clock_now();
    Usage first = {0};
    for (uint64_t done = 0, reading = 1; reading <= readings; reading++) {
        // Some kinds of step make a folder or a thread the first time, which then stays.
        for (; done < count * reading / readings || done < STEP_KINDS; done++)
            take_step(soak, reading > readings / 2);
        Usage now = take_reading(soak);
        if (reading == 1)
            first = now;
        for (int again = 0; again < 10 && usage_growth(first, now, soak->model.count); again++)
            now = usage_at_rest(soak->host, TEMPORARY);
        usage_print(now, done, (double)(clock_now() - start) / SECOND);
        const char *growth = usage_growth(first, now, soak->model.count);
        cr_expect(!growth, "there is more than at the first reading of %s", growth);
    }
    print_steps();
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
    // The host dies a moment after its supervisor, and until then its copies are in use.
    struct pollfd end = {(int)syscall(SYS_pidfd_open, live_host_pid(soak->host), 0), POLLIN, 0};
    live_signal(soak->host, SIGKILL);
    live_wait(soak->host);
    await_condition(end.fd < 0 || poll(&end, 1, 0) > 0);
    close(end.fd);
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
    uint64_t count = setting("SOAK_STEPS", 90);
    run_steps(&soak, count, count < 200 ? 4 : 10);
    clients_close(&soak.clients, &soak.model.now.knocks);
    model_check_listing(&soak.model, soak.host);
    kill_and_restart(&soak);
    model_check_listing(&soak.model, soak.host);
    live_quit(soak.host);
    cr_assert_eq(usage_count_files(TEMPORARY),
                 0,
                 "private copies outlast their hosts:\n%s",
                 must_run("find", TEMPORARY));
    model_free(&soak.model);
}
