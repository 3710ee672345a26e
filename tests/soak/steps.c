#include "soak/steps.h"

#include "base/array.h"
#include "os/clock.h"
#include "soak/deliver.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

const char *const samples[SAMPLE_COUNT] =
    {"combat", "door", "interactions", "mana", "maze", "motion", "players", "view", "village"};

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

void reload_herd(Soak *soak, unsigned shape)
{
    deliver_herd(soak, shape, FLAW_NONE);
    await_herd(soak, shape);
}

void reload_sample(Soak *soak, const char *name)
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
    for (uint32_t left = roll(soak, 3); left; left--)
        clients_knock(&soak->clients, roll(soak, CLIENT_COUNT), ++soak->model.now.knocks);
    if (roll(soak, 8) == 0)
        clients_replace(&soak->clients, roll(soak, CLIENT_COUNT), ++soak->model.now.knocks);
    json_t *answer = live_json(soak->host, "%s", readers[roll(soak, LENGTH(readers))]);
    json_object_clear(answer);
    json_array_clear(answer);
    if (roll(soak, 8) == 0)
        model_groom(&soak->model, soak->host, roll(soak, UINT32_MAX));
}

// ---- Each step delivers one build ----

static void step_same(Soak *soak)
{
    reload_herd(soak, soak->model.now.shape);
}

static void step_sample(Soak *soak)
{
    reload_sample(soak, samples[roll(soak, SAMPLE_COUNT)]);
}

void step_changed(Soak *soak)
{
    reload_herd(soak, soak->model.now.shape ^ (1 + roll(soak, SHAPE_COUNT - 1)));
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

static void step_load_rewound(Soak *soak)
{
    step_changed(soak);
    meddle(soak);
    live_do(soak->host, "rewind load");
    await_event(soak, "rewind", "");
    model_undo_load(&soak->model);
}

// The checkpoint has other layouts than the build that opens it.
static void step_rewound(Soak *soak)
{
    live_do(soak->host, "checkpoint marked");
    model_mark(&soak->model);
    meddle(soak);
    step_changed(soak);
    live_do(soak->host, "rewind checkpoint marked");
    await_event(soak, "rewind", "");
    model_rewind(&soak->model);
}

static void step_rewind_undone(Soak *soak)
{
    live_do(soak->host, "checkpoint marked");
    step_changed(soak);
    meddle(soak);
    live_do(soak->host, "rewind checkpoint marked");
    await_event(soak, "rewind", "");
    live_do(soak->host, "rewind undo");
    await_event(soak, "rewind", "");
}

// No checkpoint has that tick, so a replay of the commands and the knocks must make it.
static void step_replayed(Soak *soak)
{
    step_same(soak);
    meddle(soak);
    json_int_t tick = json_integer_value(json_object_get(live_json(soak->host, "tick 2"), "tick"));
    model_mark(&soak->model);
    live_do(soak->host, "tick 2");
    meddle(soak);
    live_do(soak->host, "rewind tick %lld", tick);
    await_event(soak, "rewind", "");
    model_rewind(&soak->model);
}

static void step_restarted(Soak *soak)
{
    step_changed(soak);
    meddle(soak);
    live_do(soak->host, "restart");
    await_event(soak, "restart", "");
}

// So soon after a load, the next host starts from before it.
static void step_killed(Soak *soak)
{
    step_changed(soak);
    meddle(soak);
    pid_t pid = live_host_pid(soak->host);
    cr_assert(kill(pid, SIGKILL) == 0);
    await_condition(kill(pid, 0) != 0);
    await_event(soak, "restart", "before the latest load");
    model_undo_load(&soak->model);
}

static struct {
    const char *name;
    void (*run)(Soak *soak);
    uint32_t weight;
    bool ends_host;
    uint32_t taken;
} steps[STEP_KINDS] = {
    {"a good build", step_same, .weight = 12},
    {"a good build of a sample", step_sample, .weight = 12},
    {"a changed layout", step_changed, .weight = 10},
    {"a changed layout, rolled back", step_rolled_back, .weight = 8},
    {"a half-written file", step_half_written, .weight = 12},
    {"a crashing constructor", step_crashing_constructor, .weight = 4},
    {"a crashing load hook", step_crashing_hook, .weight = 4},
    {"a refusing load hook", step_refusing_hook, .weight = 4},
    {"a crashing system", step_crashing_system, .weight = 8},
    {"rewind load", step_load_rewound, .weight = 5},
    {"rewind checkpoint", step_rewound, .weight = 5},
    {"rewind undo", step_rewind_undone, .weight = 3},
    {"rewind tick", step_replayed, .weight = 3},
    {"a restart", step_restarted, .weight = 5, .ends_host = true},
    {"a killed host", step_killed, .weight = 5, .ends_host = true},
};

// Each kind comes once before any comes again, so that a short run has them all.
static size_t choose_step(Soak *soak, bool may_end_host)
{
    uint32_t total = 0;
    for (size_t i = 0; i < LENGTH(steps) && (may_end_host || !steps[i].ends_host); i++) {
        if (!steps[i].taken)
            return i;
        total += steps[i].weight;
    }
    size_t i = 0;
    for (uint32_t dice = roll(soak, total); dice >= steps[i].weight; i++)
        dice -= steps[i].weight;
    return i;
}

void take_step(Soak *soak, bool may_end_host)
{
    size_t i = choose_step(soak, may_end_host);
    meddle(soak);
    steps[i].run(soak);
    steps[i].taken++;
    model_check(&soak->model,
                soak->host,
                formatted("build %" PRIu64 ", %s", soak->builds, steps[i].name));
}

void print_steps(void)
{
    for (size_t i = 0; i < LENGTH(steps); i++)
        printf("%8u times %s\n", steps[i].taken, steps[i].name);
}
