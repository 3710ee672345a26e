#include "console/replay_commands.h"

#include "console/commands.h"
#include "console/render.h"
#include "console/tick_loop.h"
#include "os/files.h"
#include "persist/restore.h"
#include "plan/keys.h"
#include "rewind/replay_job.h"
#include "rewind/rewind.h"
#include "json/parse.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Replaying {
    Pending pending;
    ReplayJob *job;
    LogRange range;
    // Runs when the job has ended, well or not. False leaves the failure in request->diag.
    bool (*finish)(struct Replaying *replaying, Request *request);
} Replaying;

static bool poll_replaying(Pending *pending, Request *request)
{
    Replaying *replaying = (Replaying *)pending;
    if (!replay_job_poll(replaying->job, &request->diag))
        return false;
    if (replaying->finish(replaying, request))
        request->diag.code = RH_OK;
    request->console->after_work(request->console->user);
    return true;
}

static void free_replaying(Pending *pending, Console *console)
{
    (void)console;
    replay_job_free(((Replaying *)pending)->job);
    free(pending);
}

static bool begin(CommandCall *call,
                  LogRange range,
                  const char *const *task,
                  bool (*finish)(Replaying *, Request *))
{
    Console *console = call->console;
    Replaying *replaying = diag_allocated(call->diag, malloc(sizeof *replaying));
    ReplayJob *job =
        replaying ? replay_job_start(console->timeline, console->saver, range, task, call->diag)
                  : NULL;
    if (!job) {
        free(replaying);
        return false;
    }
    *replaying = (Replaying){{.poll = poll_replaying, .free = free_replaying}, job, range, finish};
    return call_defer(call, &replaying->pending);
}

static bool begin_saving(CommandCall *call, LogRange range, bool (*finish)(Replaying *, Request *))
{
    char tick[24];
    snprintf(tick, sizeof tick, "%" PRIu64, range.from);
    return begin(call, range, (const char *const[]){"save", tick, NULL}, finish);
}

// ---- rewind tick ----

// The rewind has happened, so a want of memory only shortens its answer.
void after_rewind(Request *request)
{
    tick_loop_stop(request->console);
    const History *history = &request->console->plugin_set->history;
    const HistoryEvent *rewind = NULL;
    for (const HistoryEvent *event = history_next(history, 0); event;
         event = history_next(history, event->id))
        rewind = event->kind == HISTORY_REWIND ? event : rewind;
    json_t *lost = json_array();
    for (uint32_t i = 0; rewind && i < rewind->component_count; i++) {
        const HistoryComponent *component = &rewind->components[i];
        if (component->loses && component->values)
            json_array_append_new(lost,
                                  json_pack("{sssssI}",
                                            "key",
                                            history_string(rewind, component->key),
                                            "verdict",
                                            verdict_name(component->verdict),
                                            "values",
                                            (json_int_t)component->values));
    }
    json_object_set_new(request->result, "lost", lost);
}

// `id` is zero for any checkpoint of that tick. The failure that is in request->diag stays if there
// is none.
static bool rewind_to_checkpoint(Request *request, uint64_t tick, uint64_t id)
{
    Console *console = request->console;
    CheckpointInfo info;
    if (!rewind_find_at_tick(console->timeline, tick, id, &info))
        return false;
    if (!request_answer(request, json_pack("{sI}", "tick", (json_int_t)tick)) ||
        !rewind_to(console->timeline, &info, PRESENT_BUILDS, &request->diag))
        return false;
    after_rewind(request);
    return true;
}

static bool finish_rewind(Replaying *replaying, Request *request)
{
    Console *console = request->console;
    Diag *diag = &request->diag;
    uint64_t tick = replaying->range.from;
    if (diag->code == RH_ERROR_NOT_FOUND)
        return rewind_to_checkpoint(request, tick, 0);
    if (diag->code) {
        diag_append(
            diag,
            "\n  the world goes on as it was; `rewind checkpoint` and `rewind 10s` need no replay");
        return false;
    }
    uint64_t exact = replay_job_checkpoint(replaying->job);
    diag_set(diag, RH_ERROR_NOT_FOUND, "the checkpoint of that tick is no longer kept");
    if (exact)
        return rewind_to_checkpoint(request, tick, exact);
    State *state = diag_allocated(diag, state_create(console->schedule->ecs->checked != NULL));
    if (!state || !restore_file(state, replay_job_file(replaying->job, REPLAY_RESULT), diag) ||
        !request_answer(request, json_pack("{sI}", "tick", (json_int_t)tick))) {
        state_destroy(state);
        return false;
    }
    if (!rewind_to_state(console->timeline,
                         state,
                         replay_job_start_id(replaying->job),
                         REWIND_ONCE,
                         diag))
        return false;
    after_rewind(request);
    return true;
}

bool begin_rewind_to_tick(CommandCall *call, uint64_t tick)
{
    // A host that cannot replay may still have a checkpoint of that very tick.
    return begin_saving(call, (LogRange){.from = tick, .to = tick}, finish_rewind) ||
           rewind_to_checkpoint(call->request, tick, 0);
}

// ---- loop ----

static bool finish_loop(Replaying *replaying, Request *request)
{
    ReplayJob *job = replaying->job;
    LogRange range = replaying->range;
    char recording[PATH_MAX];
    path_format(recording, "%s", replay_job_file(job, REPLAY_RECORDING));
    return !request->diag.code &&
           request_answer(
               request,
               json_pack("{sIsI}", "from", (json_int_t)range.from, "to", (json_int_t)range.to)) &&
           tick_loop_start(request->console,
                           recording,
                           replay_job_file(job, REPLAY_RESULT),
                           range,
                           replay_job_start_id(job),
                           &request->diag);
}

static bool run_loop(CommandCall *call)
{
    if (call->count == 1 && word_is(&call->words[0], "off")) {
        tick_loop_stop(call->console);
        return true;
    }
    LogRange range = {.to = call->console->schedule->state->tick};
    if (!call_number(call, 0, "FROM", MAX_EXACT_INTEGER, &range.from) ||
        (call->count > 1 && !call_number(call, 1, "TO", MAX_EXACT_INTEGER, &range.to)))
        return false;
    if (range.from >= range.to)
        return diag_fail(call->diag,
                         RH_ERROR_USAGE,
                         "a loop's FROM must come before its TO, tick %" PRIu64,
                         range.to);
    return begin_saving(call, range, finish_loop);
}

static void render_loop(const json_t *result, Text *text)
{
    if (json_is_object(result))
        render_pattern("looping from tick {from} to {to}; `loop off` ends that\n", result, text);
}

// ---- blame ----

static bool finish_blame(Replaying *replaying, Request *request)
{
    Text text = {0};
    Diag *diag = &request->diag;
    json_t *changes = NULL;
    if (!diag->code &&
        file_read(replay_job_file(replaying->job, REPLAY_RESULT), SIZE_MAX / 2, &text, diag))
        changes = json_text_parse(NULL, text.bytes, text.length, diag);
    text_free(&text);
    return changes && request_answer(request, changes);
}

static bool run_blame(CommandCall *call)
{
    const char *entity = call->words[0].text;
    const char *key = call->count > 1 ? call->words[1].text : "";
    Component *component;
    rh_entity handle;
    if ((!handle_parse(entity, &handle) && !name_check(entity, call->diag)) ||
        (call->count > 1 && !call_component(call, key, &component)))
        return false;
    LogRange range = {.to = UNKNOWN_TICK, .span = RECENT_TICKS};
    return begin(call,
                 range,
                 (const char *const[]){"blame", call->world->name, entity, key, NULL},
                 finish_blame);
}

static void remove_equal_fields(json_t *before, json_t *after)
{
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(before, next, name, value)
    {
        if (json_equal(value, json_object_get(after, name))) {
            json_object_del(after, name);
            json_object_del(before, name);
        }
    }
}

// People are shown only the fields that changed, which a large component would otherwise bury.
static void render_blame(const json_t *result, Text *text)
{
    json_t *changes = json_deep_copy(result);
    for (size_t i = 0; i < json_array_size(changes); i++) {
        json_t *change = json_array_get(changes, i);
        remove_equal_fields(json_object_get(change, "before"), json_object_get(change, "after"));
    }
    if (json_array_size(result))
        grid_add(changes ? changes : result, text, "tick", "by", "key", "before", "after");
    else
        text_add(text, "nobody changed that in the recent ticks\n");
    json_decref(changes);
}

// clang-format off
const Builtin replay_commands[] = {
    {"blame", "ENTITY [KEY]", 1, 2, run_blame, .render = render_blame,
     .help = "list who changed an entity in the recent ticks; it may be dead"},
    {"loop", "FROM [TO]", 1, 2, run_loop, .render = render_loop,
     .help = "repeat those ticks with their inputs; `loop off` ends that"},
    {0},
};
// clang-format on
