#include "schedule/observers.h"

#include "ecs/query.h"
#include "schedule/batch.h"
#include "schedule/invoke.h"

typedef struct ObserverCall {
    rh_invocation invocation;
    const Callback *observer;
    const Notice *notice;
} ObserverCall;

static bool run_with_batch(rh_invocation *invocation)
{
    const ObserverCall *call = (const ObserverCall *)invocation;
    const Notice *notice = call->notice;
    Batch batch = batch_make((Context *)invocation->world, call->observer->access);
    batch.head.entities = &notice->entity;
    batch.head.count = 1;
    batch.notice = notice;
    batch.entering = call->observer->decl->kind == RH_CALLBACK_ENTER;
    batch.table = batch.entering ? notice->to : notice->from;
    invocation->batch = &batch.head;
    call->observer->run(invocation);
    invocation->batch = NULL;
    return true;
}

static void tell_crossing(Schedule *schedule, const Callback *observer, const Notice *notice)
{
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

static void deliver_crossing(Schedule *schedule, const Notices *notices, uint32_t at)
{
    const Notice *notice = &notices->list.items[at];
    CallbackList leaving = schedule->wiring.leave_observers;
    CallbackList entering = schedule->wiring.enter_observers;
    for (uint32_t i = 0; notice->from->watchers && i < leaving.count; i++)
        if (crosses(leaving.items[i]->query, notice->to, notice->from))
            tell_crossing(schedule, leaving.items[i], notice);
    for (uint32_t i = 0; notice->to->watchers && i < entering.count; i++) {
        const Callback *observer = entering.items[i];
        bool wanted = notice->only ? notice->only == observer
                                   : crosses(observer->query, notice->from, notice->to);
        if (wanted && !is_replaced(notices, at, observer))
            tell_crossing(schedule, observer, notice);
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
    for (uint32_t i = 0; i < notices->list.count; i++) {
        const Notice *notice = &notices->list.items[i];
        if (notice->kind == NOTICE_CROSSING)
            deliver_crossing(schedule, notices, i);
        else if (notice->kind == NOTICE_CHANGE)
            deliver_change(schedule, notice);
        else if (notice->world->last_replay == i + 1)
            notice->world->last_replay = 0;
    }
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
