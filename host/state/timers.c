// A binary heap gives the next timer, and a hash of the name finds one. A timer is never changed by
// a plugin's call, only replaced, so an undo just puts the old one back.
#include "state/timers.h"

#include "ecs/entity.h"
#include "ecs/journal.h"
#include "plan/keys.h"

TimerKind *timers_kind(Timers *timers, const char *label)
{
    TimerKind *kind = string_map_get(&timers->kinds, label);
    if (kind)
        return kind;
    size_t size = strlen(label) + 1;
    kind = map_reserve(&timers->kinds, 1) ? malloc(sizeof *kind + size) : NULL;
    if (!kind)
        return NULL;
    *kind = (TimerKind){.id = timers->kinds.count};
    memcpy(kind->label, label, size);
    string_map_set(&timers->kinds, kind->label, kind);
    return kind;
}

// ---- The heap ----

static int compare_times(const void *a, const void *b)
{
    const Timer *first = *(Timer *const *)a;
    const Timer *second = *(Timer *const *)b;
    if (first->due != second->due)
        return first->due < second->due ? -1 : 1;
    return (first->sequence > second->sequence) - (first->sequence < second->sequence);
}

static bool comes_before(const Timer *a, const Timer *b)
{
    return a->waiting != b->waiting ? b->waiting : compare_times(&a, &b) < 0;
}

static void put_at(Timers *timers, Timer *timer, uint32_t place)
{
    timers->heap.items[place] = timer;
    timer->place = place;
}

static void sift_down(Timers *timers, Timer *timer, uint32_t place)
{
    Timer **heap = timers->heap.items;
    for (size_t child; (child = 2 * (size_t)place + 1) < timers->heap.count;
         place = (uint32_t)child) {
        if (child + 1 < timers->heap.count && comes_before(heap[child + 1], heap[child]))
            child++;
        if (!comes_before(heap[child], timer))
            break;
        put_at(timers, heap[child], place);
    }
    put_at(timers, timer, place);
}

static void sift(Timers *timers, Timer *timer, uint32_t place)
{
    for (; place && comes_before(timer, timers->heap.items[(place - 1) / 2]);
         place = (place - 1) / 2)
        put_at(timers, timers->heap.items[(place - 1) / 2], place);
    sift_down(timers, timer, place);
}

// ---- Names ----

static uint64_t hash_name(const TimerKind *kind, const World *world, rh_entity entity)
{
    uint64_t rest = (uint64_t)kind->id << 32 | world->index;
    return (entity * 0x9e3779b97f4a7c15u + rest * 0xbf58476d1ce4e5b9u) << 1 | 1;
}

Timer *
timers_find(const Timers *timers, const TimerKind *kind, const World *world, rh_entity entity)
{
    const MapEntry *entry = map_find(&timers->by_name, hash_name(kind, world, entity));
    Timer *timer = entry ? entry->pointer : NULL;
    while (timer && (timer->kind != kind || timer->world != world || timer->entity != entity))
        timer = timer->next;
    return timer;
}

// There must be room.
static void insert(Timers *timers, Timer *timer)
{
    MapEntry *entry =
        map_put(&timers->by_name, hash_name(timer->kind, timer->world, timer->entity));
    timers->changes++;
    timer->next = entry->pointer;
    entry->pointer = timer;
    timer->link_in_world = &timer->world->timers;
    timer->next_in_world = timer->world->timers;
    if (timer->next_in_world)
        timer->next_in_world->link_in_world = &timer->next_in_world;
    timer->world->timers = timer;
    sift(timers, timer, timers->heap.count++);
}

static void extract(Timers *timers, Timer *timer)
{
    MapEntry *entry =
        map_find(&timers->by_name, hash_name(timer->kind, timer->world, timer->entity));
    timers->changes++;
    Timer *before = entry->pointer;
    while (before != timer && before->next != timer)
        before = before->next;
    if (before != timer)
        before->next = timer->next;
    else if (timer->next)
        entry->pointer = timer->next;
    else
        map_remove(&timers->by_name, entry);
    *timer->link_in_world = timer->next_in_world;
    if (timer->next_in_world)
        timer->next_in_world->link_in_world = timer->link_in_world;
    Timer *last = timers->heap.items[--timers->heap.count];
    if (last != timer)
        sift(timers, last, timer->place);
}

// ---- Starting and stopping ----

typedef struct Replacement {
    Timers *timers;
    Timer *old; // Either may be NULL.
    Timer *new;
} Replacement;

static void undo_replacement(Ecs *ecs, void *data)
{
    (void)ecs;
    const Replacement *replacement = data;
    if (replacement->new)
        extract(replacement->timers, replacement->new);
    free(replacement->new);
    if (replacement->old)
        insert(replacement->timers, replacement->old);
}

static void commit_replacement(Ecs *ecs, void *data)
{
    (void)ecs;
    free(((Replacement *)data)->old);
}

static bool replace(Timers *timers, Ecs *ecs, Timer *old, Timer *new)
{
    static const JournalKind kind = {undo_replacement, commit_replacement};
    Replacement *entry = NULL;
    if (journal_is_open(ecs)) {
        entry = journal_add(ecs, &kind, sizeof *entry);
        if (!entry)
            return false;
        *entry = (Replacement){timers, old, new};
    }
    if (old)
        extract(timers, old);
    if (!entry)
        free(old);
    if (new)
        insert(timers, new);
    return true;
}

bool timers_start(Timers *timers,
                  Ecs *ecs,
                  TimerKind *kind,
                  World *world,
                  rh_entity entity,
                  uint64_t due,
                  uint32_t period)
{
    bool has_room = array_reserve(&timers->heap, 1) && map_reserve(&timers->by_name, 1);
    Timer *timer = has_room ? malloc(sizeof *timer) : NULL;
    if (timer) {
        *timer = (Timer){kind, world, entity, due, period, .sequence = ++timers->last_sequence};
        if (replace(timers, ecs, timers_find(timers, kind, world, entity), timer))
            return true;
    }
    free(timer);
    return ecs_fail(ecs, RH_ERROR_NO_MEMORY);
}

bool timers_stop(Timers *timers, Ecs *ecs, Timer *timer)
{
    return replace(timers, ecs, timer, NULL);
}

static bool has_dead_entity(const Timer *timer, const Ecs *ecs)
{
    return timer->entity && !entity_alive(ecs, timer->world, timer->entity);
}

// Those of the plugin, or with NULL those of dead entities.
static bool stop_chosen(Timers *timers, Ecs *ecs, const char *plugin)
{
    TimerList chosen = {0};
    bool stopped = array_reserve(&chosen, timers->heap.count) || ecs_fail(ecs, RH_ERROR_NO_MEMORY);
    for (uint32_t i = 0; stopped && i < timers->heap.count; i++) {
        Timer *timer = timers->heap.items[i];
        if (plugin ? key_is_owned_by(timer->kind->label, plugin) : has_dead_entity(timer, ecs))
            chosen.items[chosen.count++] = timer;
    }
    for (uint32_t i = 0; stopped && i < chosen.count; i++)
        stopped = timers_stop(timers, ecs, chosen.items[i]);
    array_free(&chosen);
    return stopped;
}

bool timers_stop_of_plugin(Timers *timers, Ecs *ecs, const char *plugin)
{
    return stop_chosen(timers, ecs, plugin);
}

bool timers_stop_in_world(Timers *timers, Ecs *ecs, const World *world)
{
    for (Timer *timer = world->timers, *next; timer; timer = next) {
        next = timer->next_in_world;
        if (!timers_stop(timers, ecs, timer))
            return false;
    }
    return true;
}

static bool rename_timer(Timers *timers, Ecs *ecs, Timer *old, TimerKind *kind)
{
    if (timers_find(timers, kind, old->world, old->entity))
        return timers_stop(timers, ecs, old);
    Timer *timer = map_reserve(&timers->by_name, 1) ? malloc(sizeof *timer) : NULL;
    if (timer) {
        *timer = (Timer){kind,
                         old->world,
                         old->entity,
                         old->due,
                         old->period,
                         .sequence = old->sequence};
        if (replace(timers, ecs, old, timer))
            return true;
    }
    free(timer);
    return false;
}

bool timers_rename(Timers *timers, Ecs *ecs, const char *from, const char *to)
{
    const TimerKind *old = string_map_get(&timers->kinds, from);
    if (!old)
        return true;
    TimerKind *kind = timers_kind(timers, to);
    TimerList chosen = {0};
    bool done = kind != NULL;
    for (uint32_t i = 0; done && i < timers->heap.count; i++)
        done = timers->heap.items[i]->kind != old || array_push(&chosen, timers->heap.items[i]);
    for (uint32_t i = 0; done && i < chosen.count; i++)
        done = rename_timer(timers, ecs, chosen.items[i], kind);
    array_free(&chosen);
    return done || ecs_fail(ecs, RH_ERROR_NO_MEMORY);
}

void timers_purge(Timers *timers, Ecs *ecs)
{
    enum {
        FEW = 1024
    };
    if (timers->heap.count < FEW || timers->heap.count < timers->purge_at)
        return;
    stop_chosen(timers, ecs, NULL);
    timers->purge_at = 2 * timers->heap.count;
}

// ---- Running ----

bool timers_list(const Timers *timers, const Ecs *ecs, TimerList *list)
{
    if (!array_reserve(list, timers->heap.count))
        return false;
    for (uint32_t i = 0; i < timers->heap.count; i++)
        if (!has_dead_entity(timers->heap.items[i], ecs))
            list->items[list->count++] = timers->heap.items[i];
    array_sort(list, compare_times);
    return true;
}

Timer *timers_due(const Timers *timers, uint64_t tick)
{
    Timer *first = timers->heap.count ? timers->heap.items[0] : NULL;
    return first && !first->waiting && first->due <= tick ? first : NULL;
}

void timers_advance(Timers *timers, Timer *timer, uint64_t tick)
{
    if (!timer->period) {
        extract(timers, timer);
        free(timer);
        return;
    }
    timers->changes++;
    timer->due = tick + timer->period;
    timer->sequence = ++timers->last_sequence;
    sift_down(timers, timer, timer->place);
}

void timers_put_waiting(Timers *timers, Timer *timer)
{
    timer->waiting = true;
    timers->has_waiting = true;
    sift_down(timers, timer, timer->place);
}

void timers_resume(Timers *timers)
{
    if (!timers->has_waiting)
        return;
    timers->has_waiting = false;
    for (uint32_t place = timers->heap.count; place-- > 0;) {
        timers->heap.items[place]->waiting = false;
        sift_down(timers, timers->heap.items[place], place);
    }
}

void timers_free(Timers *timers)
{
    for (uint32_t i = 0; i < timers->heap.count; i++)
        free(timers->heap.items[i]);
    for (uint32_t i = 0; i < timers->kinds.capacity; i++)
        free(timers->kinds.entries[i].pointer);
    array_free(&timers->heap);
    map_free(&timers->by_name);
    map_free(&timers->kinds);
}
