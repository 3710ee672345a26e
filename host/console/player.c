#include "console/player.h"

#include "base/limits.h"
#include "ecs/world.h"
#include "schedule/dispatch.h"
#include "schedule/posts.h"
#include "schedule/systems.h"
#include "schedule/trace.h"
#include "types/value_json.h"
#include "json/parse.h"

#include <inttypes.h>

// Other builds than the recorded ones may not understand an input.
static void warn(Player *player, const char *what, const char *why)
{
    if (!player->has_warned)
        log_warning(player->console->schedule->log,
                    "a recorded %s of tick %" PRIu64 " is left out, as are any more like it: %s",
                    what,
                    player->console->schedule->state->tick,
                    why);
    player->has_warned = true;
}

static bool peek(const Player *player, LoggedInput *input, ByteReader *after)
{
    *after = player->inputs;
    return logged_input_take(after, input);
}

// A loop's host has live players. What answers a recorded input must not reach them again, nor
// close their connections. Gives what to put back.
static bool hide_descriptors(Schedule *schedule)
{
    bool was_refusing = schedule->kept_fds.is_refusing;
    schedule->kept_fds.is_refusing = true;
    return was_refusing;
}

// ---- At the start of a tick ----

static const Callback *find_task(const Schedule *schedule, const char *label)
{
    const char *colon = strchr(label, ':');
    for (uint32_t i = 0; colon && i < schedule->wiring.module_count; i++) {
        const Callback *task = string_map_get(&schedule->wiring.modules[i]->tasks, colon + 1);
        if (task && strcmp(task->label, label) == 0)
            return task;
    }
    return NULL;
}

static void give_task(Player *player, World *world, ByteReader *in)
{
    Schedule *schedule = player->console->schedule;
    const Callback *task = find_task(schedule, take_string(in));
    void *payload = arena_take(&schedule->scratch, in->left + 1, MAX_TYPE_ALIGN);
    if (!task || task->subject != in->left || !payload) {
        warn(player, "task", "there is no such task now, or its payload has another size");
        return;
    }
    take_into(in, payload, in->left);
    invoke(schedule, task, world, (rh_invocation){.value = payload});
}

static void keep_known_fields(json_t *json, const Type *type)
{
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(json, next, name, value)
    {
        uint32_t at = 0;
        while (at < type->field_count && strcmp(type->fields[at].name, name) != 0)
            at++;
        if (at == type->field_count)
            json_object_del(json, name);
    }
}

static void *read_payload(Schedule *schedule, const Layout *layout, ByteReader *in, Diag *diag)
{
    void *payload =
        diag_allocated(diag,
                       arena_take(&schedule->scratch, layout->type->size + 1, MAX_TYPE_ALIGN));
    json_t *json = payload ? json_text_parse(NULL, in->next, in->left, diag) : NULL;
    if (!json)
        return NULL;
    ValueReader reader = {.heap = &schedule->ecs->heap};
    memcpy(payload, layout->defaults, layout->type->size);
    keep_known_fields(json, layout->type);
    bool done = value_from_json(layout->type, json, payload, &reader, diag);
    json_decref(json);
    return done ? payload : NULL;
}

static void give_event(Player *player, World *world, ByteReader *in)
{
    Schedule *schedule = player->console->schedule;
    const Channel *channel = posts_find_channel(schedule, take_string(in));
    rh_entity target = take_u64(in);
    Diag diag;
    void *payload = channel ? read_payload(schedule, channel->key->layout, in, &diag) : NULL;
    if (!payload)
        warn(player, "event", channel ? diag.message : "no plugin that is loaded owns it");
    else if (!target || entity_alive(schedule->ecs, world, target))
        dispatch_event(schedule, channel, world, target, payload);
}

static void give_tasks(void *user)
{
    Player *player = user;
    Schedule *schedule = player->console->schedule;
    bool was_refusing = hide_descriptors(schedule);
    LoggedInput input;
    for (ByteReader after; peek(player, &input, &after) && input.tick <= schedule->state->tick &&
                           input.kind >= LOGGED_TASK;) {
        player->inputs = after;
        ByteReader in = byte_reader(input.payload.data, input.payload.size);
        World *world = world_find(schedule->ecs, take_string(&in));
        if (world)
            (input.kind == LOGGED_TASK ? give_task : give_event)(player, world, &in);
        settle_if_needed(schedule);
    }
    schedule->kept_fds.is_refusing = was_refusing;
}

// ---- Between ticks ----

// A command that failed when it was recorded fails again, so a failure is no news.
static void give_command(Console *console, ByteReader *in)
{
    Text line = {0};
    text_add(&line, "in ");
    word_quote(take_string(in), &line);
    text_add(&line, " ");
    text_add_bytes(&line, in->next, in->left);
    tracer_switch(console->schedule->tracer, "console");
    Request request;
    bool was_refusing = hide_descriptors(console->schedule);
    request_start(&request, console, text_string(&line), line.length, NULL);
    console->schedule->kept_fds.is_refusing = was_refusing;
    request_free(&request);
    text_free(&line);
}

bool player_give_next(Player *player)
{
    Console *console = player->console;
    LoggedInput input;
    ByteReader after;
    if (!peek(player, &input, &after) || input.tick > console->schedule->state->tick)
        return false;
    player->inputs = after;
    ByteReader in = byte_reader(input.payload.data, input.payload.size);
    if (input.kind == LOGGED_COMMAND) {
        give_command(console, &in);
    } else if (input.kind == LOGGED_PHASE) {
        rh_phase phase = take_u32(&in);
        if (phase >= RH_PHASE_PRE_TICK && phase <= RH_PHASE_DRAW)
            schedule_run_phase(console->schedule, phase);
    } else if (player->on_other && input.kind < LOGGED_TASK) {
        player->on_other(player, &input);
    }
    schedule_settle(console->schedule);
    plugin_set_handle_faults(console->plugin_set);
    return true;
}

void player_skip(Player *player, uint64_t tick, bool all)
{
    LoggedInput input;
    for (ByteReader after; peek(player, &input, &after); player->inputs = after) {
        if (input.tick > tick || (input.tick == tick && !all && input.kind < LOGGED_TASK))
            break;
    }
}

void player_start(Player *player, Console *console, Bytes inputs)
{
    player->console = console;
    player->inputs = byte_reader(inputs.data, inputs.size);
    console->schedule->play_posts = give_tasks;
    console->schedule->player = player;
}

void player_stop(Player *player)
{
    if (player->console)
        player->console->schedule->play_posts = NULL;
}
