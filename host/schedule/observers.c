#include "schedule/observers.h"

#include "ecs/access.h"
#include "ecs/checked.h"
#include "ecs/query.h"
#include "schedule/invoke.h"

// One round of notices.
typedef struct Delivery {
    Schedule *schedule;
    Notices *notices;
    // For an entity's slot and a component: the place of the last notice in which it is added or
    // removed. Made when it is first needed, which in most rounds is never.
    Map last_toggles;
    bool has_toggles;
} Delivery;

typedef struct ObserverCall {
    rh_invocation invocation;
    const Callback *observer;
    const Notice *notice;
    Delivery *delivery;
    unsigned char *own_row; // A copy of the notice's, so that its writes reach no other observer.
} ObserverCall;

// ---- The values that an observer is given ----

static uint64_t toggle_key(rh_entity entity, const Component *component)
{
    return (uint64_t)component->id << 32 | entity_slot_number(entity);
}

static bool list_toggles(Delivery *delivery)
{
    const Notices *notices = delivery->notices;
    for (uint32_t at = 0; at < notices->list.count; at++) {
        const Notice *notice = &notices->list.items[at];
        if (notice->kind != NOTICE_CROSSING || !notice->from->world || !notice->to->world)
            continue;
        const Table *smaller = notice->packed_as == notice->to ? notice->from : notice->to;
        const Column *column = notice->packed_as->columns;
        while (table_column(smaller, column->component->id))
            column++;
        MapEntry *entry =
            map_put(&delivery->last_toggles, toggle_key(notice->entity, column->component));
        if (!entry)
            return false;
        entry->number = at;
    }
    return delivery->has_toggles = true;
}

static bool observes_changes(const Module *module, const Component *component)
{
    CallbackList observers = module->schedule->wiring.change_observers;
    for (uint32_t i = 0; component->watchers && i < observers.count; i++) {
        const Callback *observer = observers.items[i];
        if (observer->module == module &&
            module->bindings[observer->subject].component == component)
            return true;
    }
    return false;
}

static void *copied_value(ObserverCall *call, const Component *component, bool may_write)
{
    const Table *packed_as = call->notice->packed_as;
    if (may_write && !call->own_row) {
        Arena *arena = &call->delivery->notices->values;
        if (!(call->own_row = arena_take(arena, packed_as->row_size, packed_as->row_align)))
            return NULL;
        memcpy(call->own_row, call->notice->row, packed_as->row_size);
    }
    return (may_write ? call->own_row : call->notice->row) +
           table_column(packed_as, component->id)->row_offset;
}

// An entering observer works on the live value, if that is still the one that entered. It is not
// if the component has been removed and added again. And a plugin that will hear of each later
// change reads the value from before those, or it would count them twice.
void *observers_value(const Batch *batch, rh_id id, const Component *component, bool to_write)
{
    ObserverCall *call = batch->observer_call;
    Delivery *delivery = call->delivery;
    Ecs *ecs = delivery->schedule->ecs;
    const Notice *notice = call->notice;
    bool may_write = batch->access[id] & ACCESS_WRITE;
    Place place;
    if (!batch->entering || (!may_write && observes_changes(call->observer->module, component)) ||
        !place_find(ecs, notice->world, notice->entity, component, &place) || !place.table)
        return copied_value(call, component, may_write);
    const void *entered = copied_value(call, component, false);
    if (may_write || memcmp(entered, place.value, component->size) != 0) {
        if (!delivery->has_toggles && !list_toggles(delivery))
            return NULL;
        const MapEntry *last =
            map_find(&delivery->last_toggles, toggle_key(notice->entity, component));
        if (last && &delivery->notices->list.items[last->number] > notice)
            return copied_value(call, component, may_write);
    }
    column_lend(ecs, place.table, place.column);
    return !to_write || place_prepare_write(ecs, &place, component) ? place.value : NULL;
}

// ---- Delivering ----

static bool run_with_batch(rh_invocation *invocation)
{
    ObserverCall *call = (ObserverCall *)invocation;
    const Notice *notice = call->notice;
    Batch batch = batch_make((Context *)invocation->world, call->observer->access);
    batch.head.entities = &notice->entity;
    batch.head.count = 1;
    batch.notice = notice;
    batch.observer_call = call;
    batch.entering = call->observer->decl->kind == RH_CALLBACK_ENTER;
    batch.table = batch.entering ? notice->to : notice->from;
    invocation->batch = &batch.head;
    call->observer->run(invocation);
    invocation->batch = NULL;
    return true;
}

static void tell_crossing(Delivery *delivery, const Callback *observer, const Notice *notice)
{
    Schedule *schedule = delivery->schedule;
    Context *context = invoke_context(observer, notice->world);
    if (!context)
        return;
    ObserverCall call = {
        .invocation = {sizeof(rh_invocation),
                       notice->cause,
                       &context->head,
                       .entity = notice->entity},
        .observer = observer,
        .notice = notice,
        .delivery = delivery,
    };
    schedule->leaving = observer->decl->kind == RH_CALLBACK_LEAVE ? notice : NULL;
    invoke_through(schedule, observer, run_with_batch, &call.invocation);
    schedule->leaving = NULL;
}

// A replay that comes later tells the observer of every entity, this one included.
static bool is_replaced(const Notices *notices, uint32_t at, const Callback *observer)
{
    const Notice *list = notices->list.items;
    for (uint32_t next = list[at].world->last_replay; next > at + 1;
         next = list[next - 1].earlier_replay)
        if (list[next - 1].only == observer)
            return true;
    return false;
}

static bool crosses(const Query *query, const Table *out_of, const Table *into)
{
    return query_matches(query, into) && !query_matches(query, out_of);
}

static void deliver_crossing(Delivery *delivery, uint32_t at)
{
    const Schedule *schedule = delivery->schedule;
    const Notices *notices = delivery->notices;
    const Notice *notice = &notices->list.items[at];
    CallbackList leaving = schedule->wiring.leave_observers;
    CallbackList entering = schedule->wiring.enter_observers;
    for (uint32_t i = 0; notice->from->watchers && i < leaving.count; i++)
        if (crosses(leaving.items[i]->query, notice->to, notice->from))
            tell_crossing(delivery, leaving.items[i], notice);
    for (uint32_t i = 0; notice->to->watchers && i < entering.count; i++) {
        const Callback *observer = entering.items[i];
        bool wanted = notice->only ? notice->only == observer
                                   : crosses(observer->query, notice->from, notice->to);
        if (wanted && !is_replaced(notices, at, observer))
            tell_crossing(delivery, observer, notice);
    }
}

static void deliver_change(Schedule *schedule, const Notice *notice)
{
    CallbackList observers = schedule->wiring.change_observers;
    rh_invocation invocation = {.entity = notice->entity,
                                .value = notice->after,
                                .previous = notice->before};
    for (uint32_t i = 0; i < observers.count; i++) {
        const Callback *observer = observers.items[i];
        if (observer->module->bindings[observer->subject].component == notice->component)
            invoke(schedule, observer, notice->world, invocation);
    }
}

// Chains each world's replays from the last, each by its place plus one.
static void chain_replays(Notices *notices)
{
    for (uint32_t i = 0; i < notices->list.count; i++) {
        Notice *notice = &notices->list.items[i];
        if (notice->kind == NOTICE_REPLAY) {
            notice->earlier_replay = notice->world->last_replay;
            notice->world->last_replay = i + 1;
        }
    }
}

void observers_tell(Schedule *schedule)
{
    Notices *notices = &schedule->delivering;
    notices_take(schedule->ecs, notices);
    chain_replays(notices);
    Delivery delivery = {.schedule = schedule, .notices = notices};
    for (uint32_t i = 0; i < notices->list.count; i++) {
        const Notice *notice = &notices->list.items[i];
        if (notice->kind == NOTICE_CROSSING)
            deliver_crossing(&delivery, i);
        else if (notice->kind == NOTICE_CHANGE)
            deliver_change(schedule, notice);
        else if (notice->world->last_replay == i + 1)
            notice->world->last_replay = 0;
    }
    map_free(&delivery.last_toggles);
    notices_clear(notices);
}

void observers_announce_worlds(Schedule *schedule)
{
    Ecs *ecs = schedule->ecs;
    // Those that the hooks make wait for the next round, so that the rounds' limit bounds them.
    uint64_t known = ecs->worlds_made;
    ecs->has_new_world = false;
    for (World *world = ecs->main; world; world = world_after(ecs, world)) {
        if (world->announced || world->made_at >= known)
            continue;
        world->announced = true;
        for (uint32_t i = 0; i < schedule->wiring.module_count; i++) {
            const Callback *hook = schedule->wiring.modules[i]->world_hook;
            if (hook)
                invoke(schedule, hook, world, (rh_invocation){.reason = RH_LOAD_FIRST});
        }
    }
}
