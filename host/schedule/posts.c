#include "schedule/posts.h"

#include "base/text.h"
#include "ecs/world.h"
#include "schedule/dispatch.h"
#include "schedule/mailbox.h"

// Events that a load has left without a meaning. A run of one key is reported together.
typedef struct Dropped {
    char key[MAX_KEY + 1];
    const char *cause;
    uint32_t count;
} Dropped;

static void report_dropped(Schedule *schedule, Dropped *dropped)
{
    if (dropped->count)
        log_warning(schedule->log,
                    "%s: dropped %u enqueued event%s, because %s",
                    dropped->key,
                    dropped->count,
                    plural(dropped->count),
                    dropped->cause);
    dropped->count = 0;
}

static void drop(Schedule *schedule, Dropped *dropped, const char *key, const char *cause)
{
    if (dropped->count && strcmp(dropped->key, key) != 0)
        report_dropped(schedule, dropped);
    if (!dropped->count++)
        stpcpy(dropped->key, key);
    dropped->cause = cause;
}

// The sender's build may be gone, so the event is found through its owner's.
const Channel *posts_find_channel(const Schedule *schedule, const char *key)
{
    for (uint32_t i = 0; i < schedule->wiring.module_count; i++) {
        const Module *module = schedule->wiring.modules[i];
        const KeyDecl *found = plugin_decl_find_key(module->plugin, key);
        if (found && found->owned && found->role == RH_ROLE_EVENT)
            return module->bindings[found - module->plugin->keys + 1].channel;
    }
    return NULL;
}

// As with rh_emit, nobody hears an event whose target has died.
static void emit(Schedule *schedule, const Task *task, World *world, Dropped *dropped)
{
    const QueuedEvent *event = task->event;
    const Channel *channel = posts_find_channel(schedule, event->key);
    if (!channel)
        drop(schedule, dropped, event->key, "no plugin that is loaded owns it");
    else if (channel->key->layout->hash != event->layout->hash)
        drop(schedule, dropped, event->key, "a load has changed its layout");
    else if (event->ecs && event->ecs != schedule->ecs)
        drop(schedule, dropped, event->key, "a rewind has replaced its texts and lists");
    else if (!event->target || entity_alive(schedule->ecs, world, event->target))
        dispatch_event(schedule, channel, world, event->target, task->payload);
}

World *posts_world_of(const Schedule *schedule, const Task *task)
{
    return task->context ? task->context->world : world_find(schedule->ecs, task->event->world);
}

void posts_run(Schedule *schedule)
{
    if (schedule->play_posts) {
        posts_drop(schedule);
        schedule->play_posts(schedule->player);
        return;
    }
    Task *task = mailbox_take(schedule->mailbox);
    if (!task)
        return;
    if (schedule->on_posts)
        schedule->on_posts(schedule->posts_user, task);
    Dropped dropped = {0};
    for (Task *next; task; task = next) {
        World *world = posts_world_of(schedule, task);
        if (world && world->open && task->event)
            emit(schedule, task, world, &dropped);
        else if (world && world->open)
            invoke(schedule, task->callback, world, (rh_invocation){.value = task->payload});
        settle_if_needed(schedule);
        next = task->next;
        task_free(task);
    }
    report_dropped(schedule, &dropped);
}

uint32_t posts_drop(Schedule *schedule)
{
    uint32_t count = 0;
    for (Task *task = mailbox_take(schedule->mailbox), *next; task; task = next) {
        next = task->next;
        task_free(task);
        count++;
    }
    return count;
}
