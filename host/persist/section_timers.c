// The section TIME: the pending timers.
//
// A file lists them in running order. A checkpoint takes them as they lie, those of dead entities
// too, and puts before each the number that orders it among those that are due in the same tick.
#include "base/limits.h"
#include "ecs/entity.h"
#include "persist/restore_steps.h"
#include "persist/snapshot.h"

#include <sys/param.h>

static void write_list(Snapshot *snapshot, const TimerList *list)
{
    for (uint32_t i = 0; i < list->count; i++) {
        const Timer *timer = list->items[i];
        if (snapshot->for_checkpoint)
            put_u64(snapshot->text, timer->sequence);
        put_u32(snapshot->text, snapshot->world_numbers[timer->world->index]);
        put_u32(snapshot->text, timer->period);
        put_u64(snapshot->text, timer->due);
        put_u64(snapshot->text, timer->entity);
        put_string(snapshot->text, timer->kind->label);
    }
}

bool write_timers(Snapshot *snapshot)
{
    const Timers *timers = &snapshot->state->timers;
    if (snapshot->for_checkpoint) {
        uint64_t version = version_mix(snapshot->worlds_version, timers->changes);
        if (!snapshot_text_is_unchanged(snapshot, version))
            write_list(snapshot, &timers->heap);
        return true;
    }
    TimerList list = {0};
    bool listed = timers_list(timers, snapshot->ecs, &list);
    if (listed)
        write_list(snapshot, &list);
    array_free(&list);
    return listed;
}

static bool check_label(Restore *restore, const char *label)
{
    const char *colon = strchr(label, ':');
    size_t length = strlen(label);
    if (!colon || length > MAX_PLUGIN_NAME + 1 + MAX_NAME || !utf8_is_valid(label, length))
        return restore_damaged(restore, "a timer's callback is not spelt plugin:name");
    return true;
}

static bool read_timer(Restore *restore)
{
    Timers *timers = &restore->state->timers;
    uint64_t last_sequence = timers->last_sequence;
    uint64_t sequence = restore->is_checkpoint ? take_u64(&restore->in) : last_sequence + 1;
    World *world = restore_take_world(restore);
    uint32_t period = take_u32(&restore->in);
    uint64_t due = take_u64(&restore->in);
    rh_entity entity = take_u64(&restore->in);
    const char *label = take_string(&restore->in);
    if (!restore_record_is_whole(restore) || !check_label(restore, label))
        return false;
    if (!world || (entity && !entity_alive(restore->ecs, world, entity)))
        return restore->is_checkpoint ||
               restore_damaged(restore, "a timer of %s has no world, or a dead entity", label);
    TimerKind *kind = timers_kind(timers, label);
    if (!kind)
        return diag_no_memory(restore->diag);
    if (timers_find(timers, kind, world, entity))
        return restore_damaged(restore, "a timer of %s is there twice", label);
    timers->last_sequence = sequence - 1;
    bool started = timers_start(timers, restore->ecs, kind, world, entity, due, period);
    timers->last_sequence = MAX(sequence, last_sequence);
    return started || restore_ecs_failed(restore);
}

bool read_timers(Restore *restore)
{
    return restore_load(restore) && restore_records(restore, read_timer);
}
