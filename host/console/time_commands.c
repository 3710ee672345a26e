// Commands that take checkpoints, and go back to them.
#include "base/nearest.h"
#include "console/at_command.h"
#include "console/commands.h"
#include "console/render.h"
#include "console/replay_commands.h"
#include "rewind/recover.h"
#include "rewind/rewind.h"
#include "json/write.h"

#include <math.h>

#define REWIND_USAGE "load | undo | checkpoint ID_OR_NAME | tick N | SECONDSs"

static bool run_checkpoint(CommandCall *call)
{
    Timeline *timeline = call->console->timeline;
    const char *name = call->count ? call->words[0].text : NULL;
    CheckpointInfo info;
    return (!name || checkpoint_name_check(name, call->diag)) &&
           timeline_take(timeline, CHECKPOINT_MANUAL, name, &info, call->diag) &&
           store_client_confirm(&timeline->store, call->diag) &&
           call_answer(
               call,
               json_pack("{sIsI}", "id", (json_int_t)info.id, "tick", (json_int_t)info.tick));
}

static json_t *describe_checkpoint(const CheckpointInfo *info)
{
    json_t *json = json_object();
    json_put(&json, "id", json_integer((json_int_t)info->id));
    json_put(&json, "name", *info->name ? json_printable(info->name) : json_null());
    json_put(&json, "tick", json_integer((json_int_t)info->tick));
    json_put(&json, "time", json_real(info->time));
    json_put(&json, "reason", json_string(checkpoint_reason_name(info->reason)));
    json_put(&json, "bytes", json_integer((json_int_t)info->bytes));
    return json;
}

static bool run_checkpoints(CommandCall *call)
{
    CheckpointList list = {0};
    bool listed = store_client_list(&call->console->timeline->store, &list, NULL, call->diag);
    json_t *json = listed ? json_array() : NULL;
    for (uint32_t i = 0; json && i < list.count; i++)
        json_push(&json, describe_checkpoint(&list.items[i]));
    array_free(&list);
    return listed && call_answer(call, json);
}

static bool run_forget(CommandCall *call)
{
    Timeline *timeline = call->console->timeline;
    CheckpointInfo info;
    if (!timeline_find(timeline, call->words[0].text, &info, call->diag))
        return false;
    store_client_tell(&timeline->store, (Message){MESSAGE_FORGET, .id = info.id});
    return true;
}

// As in 10s, 2.5s or 3m.
static bool read_age(const char *word, double *seconds)
{
    size_t digits = strspn(word, "0123456789.");
    bool is_minutes = strcmp(word + digits, "m") == 0;
    json_t *number = is_minutes || strcmp(word + digits, "s") == 0
                         ? json_loadb(word, digits, JSON_DECODE_ANY, NULL)
                         : NULL;
    *seconds = json_number_value(number) * (is_minutes ? 60 : 1);
    json_decref(number);
    return number != NULL;
}

static bool choose_checkpoint(CommandCall *call, CheckpointInfo *info, RewindBuilds *builds)
{
    Timeline *timeline = call->console->timeline;
    const char *how = call->words[0].text;
    double seconds;
    *builds = PRESENT_BUILDS;
    if (call->count == 2 && strcmp(how, "checkpoint") == 0)
        return timeline_find(timeline, call->words[1].text, info, call->diag);
    if (call->count == 1 && read_age(how, &seconds))
        return rewind_find_by_age(timeline, seconds, info, call->diag);
    *builds = SAVED_BUILDS;
    if (call->count == 1 && strcmp(how, "load") == 0)
        return rewind_find_before_load(timeline, info, call->diag);
    if (call->count == 1 && strcmp(how, "undo") == 0)
        return rewind_find_before_rewind(timeline, info, call->diag);
    return diag_fail(call->diag,
                     RH_ERROR_USAGE,
                     "usage: rewind " REWIND_USAGE ", as in `rewind 10s`");
}

static bool run_rewind(CommandCall *call)
{
    CheckpointInfo info;
    RewindBuilds builds;
    uint64_t tick;
    if (call->count == 2 && strcmp(call->words[0].text, "tick") == 0)
        return call_number(call, 1, "N", MAX_EXACT_INTEGER, &tick) &&
               begin_rewind_to_tick(call, tick);
    // Made first, so that a rewind that has happened is never reported as failed.
    if (!choose_checkpoint(call, &info, &builds) ||
        !call_answer(call, json_pack("{sI}", "tick", (json_int_t)info.tick)))
        return false;
    if (!rewind_to(call->console->timeline, &info, builds, call->diag))
        return false;
    after_rewind(call->request);
    return true;
}

static bool run_recover(CommandCall *call)
{
    Timeline *timeline = call->console->timeline;
    Component *component = component_resolve(call->ecs, call->words[0].text, call->diag);
    CheckpointInfo info;
    uint64_t count;
    return component && timeline_find(timeline, call->words[1].text, &info, call->diag) &&
           recover_component(timeline, &info, component, &count, call->diag) &&
           call_answer(call, json_pack("{sI}", "values", (json_int_t)count));
}

static void render_rewind(const json_t *result, Text *text)
{
    render_pattern("rewound to tick {tick}\n", result, text);
    const json_t *lost = json_object_get(result, "lost");
    for (size_t i = 0; i < json_array_size(lost); i++)
        render_pattern(
            "warning: {key} had another layout then, so {values} of its values lost data "
            "({verdict}); `history` has the changes\n",
            json_array_get(lost, i),
            text);
}

static void render_checkpoints(const json_t *result, Text *text)
{
    grid_add(result, text, "id", "tick", "reason", "bytes", "name");
}

// clang-format off
const Builtin time_commands[] = {
    {"checkpoint", "[NAME]", 0, 1, run_checkpoint, .pattern = "checkpoint {id}, at tick {tick}\n",
     .help = "take a checkpoint; one with a name is kept until `forget`"},
    {"checkpoints", "", 0, 0, run_checkpoints, .render = render_checkpoints,
     .help = "list the checkpoints, oldest first"},
    {"forget", "CHECKPOINT", 1, 1, run_forget,
     .help = "take a checkpoint's name away, so that it can be thinned out"},
    {"rewind", "WHEN...", 1, 2, run_rewind, .render = render_rewind,
     .help = "go back in time: load, undo, checkpoint ID_OR_NAME, tick N, or an age such as 10s"},
    {"at", "CHECKPOINT COMMAND", 2, MANY, at_command_run,
     .help = "run a command that only reads, such as get or query, on a checkpoint"},
    {"recover", "KEY CHECKPOINT", 2, 2, run_recover, .is_transaction = true,
     .input = LOG_A_GAP_IF_DONE, .pattern = "{values} recovered\n",
     .help = "bring back one component's values from a checkpoint"},
    {0},
};
// clang-format on
