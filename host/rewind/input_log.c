#include "rewind/input_log.h"

#include "rewind/saved_plugins.h"
#include "schedule/posts.h"
#include "types/value_json.h"

#include <sys/param.h>

void input_log_gap(InputLog *log, uint64_t last_tick, uint64_t parent)
{
    store_client_tell(log->store, (Message){MESSAGE_GAP, .id = parent, .number = last_tick});
}

static size_t begin(InputLog *log, LoggedKind kind)
{
    return logged_input_begin(&log->entries, kind, log->schedule->state->tick);
}

static void send_entries(InputLog *log)
{
    enum {
        KEPT_BYTES = 64 << 10
    };
    Text *entries = &log->entries;
    uint64_t tick = log->schedule->state->tick;
    if (entries->failed)
        input_log_gap(log, tick ? tick - 1 : 0, log->store->next_id - 1);
    for (size_t at = 0; !entries->failed && at < entries->length; at += MAX_MESSAGE_BODY) {
        Bytes part = {entries->bytes + at, MIN(entries->length - at, MAX_MESSAGE_BODY)};
        store_client_tell(log->store, (Message){MESSAGE_INPUTS, .body = part});
    }
    if (entries->failed || entries->capacity > KEPT_BYTES)
        text_free(entries);
    text_clear(entries);
}

static void finish(InputLog *log, size_t place)
{
    logged_input_end(&log->entries, place);
    send_entries(log);
}

void input_log_command(InputLog *log, const World *world, Bytes line)
{
    if (!log->is_on)
        return;
    size_t place = begin(log, LOGGED_COMMAND);
    put_string(&log->entries, world->name);
    text_add_bytes(&log->entries, line.data, line.size);
    finish(log, place);
}

void input_log_phase(InputLog *log, rh_phase phase)
{
    if (!log->is_on)
        return;
    size_t place = begin(log, LOGGED_PHASE);
    put_u32(&log->entries, phase);
    finish(log, place);
}

// As JSON, the payload needs no heap, and can be given to a build with another layout.
static void put_event(InputLog *log, const Task *task)
{
    put_string(&log->entries, task->event->key);
    put_u64(&log->entries, task->event->target);
    JsonWriter writer = {.text = &log->entries};
    value_write_json(&writer, &log->schedule->ecs->heap, task->event->layout->type, task->payload);
}

// The tick drops the others.
static bool will_run(const Schedule *schedule, const Task *task, const World *world)
{
    const QueuedEvent *event = task->event;
    const Channel *channel = event ? posts_find_channel(schedule, event->key) : NULL;
    return world && world->open &&
           (!event || (channel && channel->key->layout->hash == event->layout->hash &&
                       (!event->ecs || event->ecs == schedule->ecs)));
}

void input_log_tasks(InputLog *log, const Task *first)
{
    if (!log->is_on)
        return;
    for (const Task *task = first; task; task = task->next) {
        const World *world = posts_world_of(log->schedule, task);
        if (!will_run(log->schedule, task, world))
            continue;
        size_t place = begin(log, task->event ? LOGGED_EVENT : LOGGED_TASK);
        put_string(&log->entries, world->name);
        if (task->event) {
            put_event(log, task);
        } else {
            put_string(&log->entries, task->callback->label);
            text_add_bytes(&log->entries, task->payload, task->callback->subject);
        }
        logged_input_end(&log->entries, place);
    }
    send_entries(log);
}

static void put_plugin(InputLog *log, const Plugin *plugin)
{
    put_u64(&log->entries, plugin->image->build->id);
    put_string(&log->entries, plugin_name(plugin));
    data_texts_write(&log->entries, plugin);
}

void input_log_load(InputLog *log, const PluginList *incoming)
{
    if (!log->is_on)
        return;
    size_t place = begin(log, LOGGED_LOAD);
    for (uint32_t i = 0; i < incoming->count; i++)
        put_plugin(log, incoming->items[i]);
    finish(log, place);
    log->is_in_load = true;
}

void input_log_end_load(InputLog *log, bool succeeded)
{
    if (log->is_in_load && !succeeded)
        finish(log, begin(log, LOGGED_LOAD));
    log->is_in_load = false;
}

void input_log_data(InputLog *log, const Plugin *plugin)
{
    if (!log->is_on)
        return;
    size_t place = begin(log, LOGGED_DATA);
    put_plugin(log, plugin);
    finish(log, place);
}
