#include "supervisor/fallback.h"

// How far REMEDY_OLDER goes back at least, and how far any remedy that runs builds goes at most.
#define OLDER_BY (2 * SECOND)
#define OLDEST_USEFUL (300 * SECOND)
// A series that has lasted this long skips to the pause.
#define LONGEST_SERIES (5 * SECOND)
#define SHORT_LIFE (100 * MILLISECOND)

enum {
    SHORT_LIVES_WITHOUT_DELAY = 8
};

static bool has_id(const CheckpointIds *ids, uint64_t id)
{
    for (uint32_t i = 0; i < ids->count; i++) {
        if (ids->items[i] == id)
            return true;
    }
    return false;
}

static const CheckpointInfo *find(const CheckpointList *list, uint64_t id)
{
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->items[i].id == id)
            return &list->items[i];
    }
    return NULL;
}

// The newest usable one that was taken by that time.
static const CheckpointInfo *
newest_by(const Fallback *fallback, const CheckpointList *list, int64_t time, bool must_be_load)
{
    for (uint32_t i = list->count; i-- > 0;) {
        const CheckpointInfo *info = &list->items[i];
        bool is_load = (info->flags & BEFORE_LOAD) && !has_id(&fallback->spent_loads, info->id);
        if (info->id >= fallback->first && info->taken <= time && (is_load || !must_be_load) &&
            !has_id(&fallback->abandoned, info->id))
            return info;
    }
    return NULL;
}

const CheckpointInfo *fallback_newest(const Fallback *fallback, const CheckpointList *list)
{
    return newest_by(fallback, list, NEVER, false);
}

static const CheckpointInfo *unless_before(const CheckpointInfo *info, int64_t time)
{
    return info && info->taken >= time ? info : NULL;
}

// A command that kills the host does so only when it is given. So does somebody's SIGKILL, unless
// it strikes at the same place again, which shows that a plugin sent it.
static bool would_recur(const Fallback *fallback, Death death)
{
    if (!death.was_killed)
        return death.activity != ACTIVITY_COMMAND;
    return (death.activity == ACTIVITY_TICK && death.tick == fallback->last_tick) ||
           death.activity == ACTIVITY_STARTING;
}

static Remedy next_remedy(const Fallback *fallback, Death death)
{
    Remedy last = fallback->remedy;
    if (last == REMEDY_NONE)
        return REMEDY_NEWEST;
    // Somebody has resumed it too early. Its builds did no harm while it was paused.
    if (last >= REMEDY_PAUSED && death.activity == ACTIVITY_TICK)
        return REMEDY_PAUSED;
    bool is_slow = death.was_hang ||
                   (last >= REMEDY_NEWEST_AGAIN && death.time - fallback->began > LONGEST_SERIES);
    if (last < REMEDY_PAUSED && is_slow)
        return REMEDY_PAUSED;
    return last == REMEDY_OLDER_WITHOUT_BUILDS ? last : last + 1;
}

// NULL if there is no checkpoint for that remedy.
static const CheckpointInfo *
checkpoint_for(const Fallback *fallback, const CheckpointList *list, Remedy remedy, int64_t now)
{
    const CheckpointInfo *newest = fallback_newest(fallback, list);
    const CheckpointInfo *best = find(list, fallback->best);
    if (!newest)
        return NULL;
    int64_t oldest = now - OLDEST_USEFUL;
    int64_t began = best ? best->taken : newest->taken;
    switch (remedy) {
    case REMEDY_OLDER:
        return unless_before(newest_by(fallback, list, began - OLDER_BY, false), oldest);
    case REMEDY_OLDER_BUILDS:
        return unless_before(newest_by(fallback, list, NEVER, true), oldest);
    case REMEDY_PAUSED:
        // Going back did not help, so it is undone.
        return best && has_id(&fallback->abandoned, best->id) ? best : newest;
    case REMEDY_OLDER_WITHOUT_BUILDS:
        return newest_by(fallback, list, newest->taken - 1, false);
    default:
        return newest;
    }
}

static void forget_unlisted(CheckpointIds *ids, const CheckpointList *list, uint64_t also)
{
    for (uint32_t i = ids->count; i-- > 0;) {
        if (ids->items[i] == also || !find(list, ids->items[i]))
            array_remove(ids, i);
    }
}

// Without memory for the marks, a later death goes back less far than it should.
static void go_back_to(Fallback *fallback, const CheckpointList *list, const CheckpointInfo *chosen)
{
    forget_unlisted(&fallback->abandoned, list, chosen->id);
    forget_unlisted(&fallback->spent_loads, list, chosen->id);
    for (const CheckpointInfo *later = chosen + 1; later < list->items + list->count; later++) {
        if (!has_id(&fallback->abandoned, later->id))
            (void)array_push(&fallback->abandoned, later->id);
    }
    if (chosen->flags & BEFORE_LOAD)
        (void)array_push(&fallback->spent_loads, chosen->id);
}

// A load that a rewind has undone is not blamed, once there is a checkpoint from after that rewind.
static const CheckpointInfo *
load_to_blame(const Fallback *fallback, const CheckpointList *list, Death death)
{
    const CheckpointInfo *load = newest_by(fallback, list, NEVER, true);
    if (death.was_rewinding_load)
        return load;
    while (load && load->flags & LOAD_UNDONE &&
           load->turned_by < fallback_newest(fallback, list)->id)
        load = newest_by(fallback, list, load->taken - 1, true);
    return unless_before(load, death.time - LOAD_BLAME_TIME);
}

static Resumption choose(Fallback *fallback, const CheckpointList *list, Death death)
{
    if (death.lifetime >= STABLE_TIME + fallback->repeated && death.activity != ACTIVITY_STARTING)
        fallback->remedy = REMEDY_NONE;
    const CheckpointInfo *load = load_to_blame(fallback, list, death);
    if (load) {
        fallback->remedy = REMEDY_NEWEST;
        return (Resumption){load, REMEDY_NEWEST, .is_before_load = true};
    }
    if (!would_recur(fallback, death)) {
        fallback->remedy = REMEDY_NONE;
        return (Resumption){fallback_newest(fallback, list), .remedy = REMEDY_NEWEST};
    }
    Remedy remedy = next_remedy(fallback, death);
    while (remedy < REMEDY_PAUSED && !checkpoint_for(fallback, list, remedy, death.time))
        remedy++;
    fallback->remedy = remedy;
    const CheckpointInfo *chosen = checkpoint_for(fallback, list, remedy, death.time);
    return (Resumption){chosen, remedy, .is_before_load = remedy == REMEDY_OLDER_BUILDS};
}

Resumption fallback_choose(Fallback *fallback, const CheckpointList *list, Death death)
{
    Resumption next = choose(fallback, list, death);
    if (!next.checkpoint)
        return next;
    if (next.remedy == REMEDY_NEWEST && fallback->remedy <= REMEDY_NEWEST)
        fallback->began = death.time;
    if (next.remedy <= REMEDY_NEWEST)
        fallback->best = next.checkpoint->id;
    bool goes_back = next.remedy == REMEDY_OLDER || next.remedy == REMEDY_OLDER_BUILDS;
    fallback->repeated = goes_back ? death.time - next.checkpoint->taken : 0;
    fallback->last_tick = death.tick;
    fallback->short_lives = death.lifetime < SHORT_LIFE ? fallback->short_lives + 1 : 0;
    next.delay = fallback->short_lives > SHORT_LIVES_WITHOUT_DELAY ? SHORT_LIFE : 0;
    go_back_to(fallback, list, next.checkpoint);
    return next;
}

void fallback_free(Fallback *fallback)
{
    array_free(&fallback->abandoned);
    array_free(&fallback->spent_loads);
}
