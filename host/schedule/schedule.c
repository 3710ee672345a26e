#include "schedule/schedule.h"

#include "ecs/collect.h"
#include "ecs/entity.h"
#include "ecs/notices.h"
#include "ecs/sweep.h"
#include "ecs/world.h"
#include "guard/watchdog.h"
#include "plan/keys.h"
#include "schedule/invoke.h"
#include "schedule/mailbox.h"
#include "schedule/observers.h"
#include "schedule/parallel.h"
#include "schedule/posts.h"
#include "schedule/systems.h"
#include "schedule/trace.h"

bool schedule_init(Schedule *schedule,
                   State *state,
                   const Log *log,
                   ScheduleOptions options,
                   Diag *diag)
{
    options.threads = options.threads ? options.threads : 1;
    *schedule = (Schedule){.state = state, .ecs = &state->ecs, .log = log, .options = options};
    schedule->kept_fds = NO_KEPT_FDS;
    if (options.threads > MAX_THREADS)
        return diag_fail(diag, RH_ERROR_LIMIT, "there can be at most %d threads", MAX_THREADS);
    // The schedule's own guard, then one for each thread of a parallel system.
    uint32_t guard_count = 1 + options.threads;
    schedule->guard = calloc(guard_count, sizeof(Guard));
    schedule->mailbox = mailbox_create();
    if (!schedule->guard || !schedule->mailbox)
        return diag_no_memory(diag);
    for (uint32_t i = 0; i < guard_count; i++)
        schedule->guard[i].catches_signals = options.catch_signals;
    schedule->workers = workers_start(schedule->guard + 1, options.threads, diag);
    if (!schedule->workers || !options.catch_signals)
        return schedule->workers != NULL;
    schedule->watchdog = watchdog_start(schedule->guard, guard_count, options.budget_ms, diag);
    if (schedule->watchdog)
        guards_catch_signals();
    return schedule->watchdog != NULL;
}

void schedule_free(Schedule *schedule)
{
    watchdog_stop(schedule->watchdog);
    workers_stop(schedule->workers);
    if (schedule->watchdog)
        guards_release_signals();
    kept_fds_free(&schedule->kept_fds);
    mailbox_release(schedule->mailbox);
    notices_free(&schedule->delivering);
    arena_free(&schedule->scratch);
    map_free(&schedule->plugin_records);
    free(schedule->guard);
    *schedule = (Schedule){0};
}

void schedule_use_state(Schedule *schedule, State *state)
{
    schedule->state = state;
    schedule->ecs = &state->ecs;
    schedule->quiet_until = 0;
}

bool schedule_is_busy(const Schedule *schedule)
{
    return guard_depth(schedule->guard) || ecs_is_deferring(schedule->ecs) || schedule->holding;
}

// ---- Settling ----

static void flush(Schedule *schedule)
{
    if (!ecs_needs_flush(schedule->ecs) || ecs_flush(schedule->ecs))
        return;
    schedule->out_of_memory = true;
    log_error(schedule->log,
              "out of memory: some changes by %s were not applied",
              schedule->ecs->actor ? schedule->ecs->actor : "the console");
}

static void stop_runaway_observers(Schedule *schedule, uint32_t rounds)
{
    Ecs *ecs = schedule->ecs;
    enum {
        TICKS_BETWEEN_REPORTS = 600
    };
    if (schedule->state->tick >= schedule->quiet_until) {
        schedule->quiet_until = schedule->state->tick + TICKS_BETWEEN_REPORTS;
        log_error(schedule->log,
                  "%s: runaway observers: they were still causing changes after %u rounds\n  the "
                  "last round's changes stand, but nobody was told of them",
                  ecs->actor,
                  rounds);
    }
    notices_clear(&ecs->notices);
    for (World *world = ecs->main; world; world = world->next)
        world->announced = true;
    ecs->has_new_world = false;
}

void schedule_settle(Schedule *schedule)
{
    Ecs *ecs = schedule->ecs;
    if (ecs_is_deferring(ecs))
        return;
    flush(schedule);
    uint32_t most_notices = MAX_LATE_NOTICES;
    for (uint32_t round = 0; !schedule->holding && (notices_waiting(ecs) || ecs->has_new_world);
         round++) {
        uint32_t notices = notices_waiting(ecs);
        if (round < EARLY_ROUNDS && notices > most_notices)
            most_notices = notices;
        if (round == MAX_OBSERVER_ROUNDS || (round >= FIRST_LATE_ROUND && notices > most_notices)) {
            stop_runaway_observers(schedule, round);
            break;
        }
        ecs_defer(ecs);
        if (ecs->has_new_world)
            observers_announce_worlds(schedule);
        observers_tell(schedule);
        ecs_end_defer(ecs);
        flush(schedule);
    }
    if (!schedule->holding)
        ecs->actor = NULL;
}

// The caller, and those that called it, must hold no pointer to a destroyed world.
static void collect_if_due(Schedule *schedule)
{
    Ecs *ecs = schedule->ecs;
    if (LIKELY(!ecs_collection_is_due(ecs)) || schedule_is_busy(schedule))
        return;
    for (uint32_t i = 0; i < ecs->worlds.count; i++) {
        const World *world = ecs->worlds.items[i];
        if (!world || !world_is_garbage(ecs, world))
            continue;
        for (uint32_t m = 0; m < schedule->wiring.module_count; m++)
            context_end(schedule->wiring.modules[m], world);
    }
    ecs_collect(ecs);
}

// ---- The tick ----

static bool is_running(const Schedule *schedule, const char *label)
{
    for (uint32_t i = 0; i < schedule->wiring.module_count; i++)
        if (key_is_owned_by(label, schedule->wiring.modules[i]->plugin->name))
            return module_is_running(schedule->wiring.modules[i]);
    return false;
}

// A run that is undone has not happened, so its timer stays due for the build that comes next.
static void fire_timer(Schedule *schedule, Timer *timer)
{
    Timer was = *timer;
    const Callback *callback = was.kind->callback;
    timers_advance(&schedule->state->timers, timer, schedule->state->tick);
    Ending ending = invoke(schedule, callback, was.world, (rh_invocation){.entity = was.entity});
    if (ending == ENDING_FAULT && callback->module->faulted &&
        module_is_on_probation(schedule, callback->module))
        timers_start(&schedule->state->timers,
                     schedule->ecs,
                     was.kind,
                     was.world,
                     was.entity,
                     was.due,
                     was.period);
    settle_if_needed(schedule);
}

static void run_timer(Schedule *schedule, Timer *timer)
{
    Timers *timers = &schedule->state->timers;
    TimerKind *kind = timer->kind;
    if (timer->entity && !entity_alive(schedule->ecs, timer->world, timer->entity)) {
        timers_stop(timers, schedule->ecs, timer);
    } else if (kind->callback && module_is_running(kind->callback->module)) {
        fire_timer(schedule, timer);
    } else {
        // A later build, or a rollback, may bring its callback back.
        if (!kind->missed && is_running(schedule, kind->label))
            log_warning(schedule->log,
                        "%s: timers are due, but the running build has no such RH_TIMER; they wait "
                        "for one that has",
                        kind->label);
        kind->missed = true;
        timers_put_waiting(timers, timer);
    }
}

static void release_memory(Schedule *schedule)
{
    ecs_sweep(schedule->ecs);
    notices_trim(&schedule->delivering);
    arena_trim(&schedule->scratch);
    timers_purge(&schedule->state->timers, schedule->ecs);
}

void schedule_tick(Schedule *schedule, bool draw)
{
    if (schedule->rewired)
        timing_restart(&schedule->timing);
    schedule->rewired = false;
    timing_begin_tick(&schedule->timing);
    // The program may have written through pointers since the last call.
    settle_if_needed(schedule);
    arena_reset(&schedule->scratch);
    tracer_switch(schedule->tracer, "host"); // What was done until now belongs to the last tick.
    schedule->state->tick++;
    posts_run(schedule);
    for (Timer *timer; (timer = timers_due(&schedule->state->timers, schedule->state->tick));)
        run_timer(schedule, timer);
    for (rh_phase phase = RH_PHASE_PRE_TICK; phase <= (draw ? RH_PHASE_DRAW : RH_PHASE_POST_TICK);
         phase++)
        systems_run(schedule, phase);
    if (schedule->state->tick % SWEEP_INTERVAL == 0)
        release_memory(schedule);
    collect_if_due(schedule);
    timing_end_tick(&schedule->timing, &schedule->wiring);
}

void schedule_run_phase(Schedule *schedule, rh_phase phase)
{
    settle_if_needed(schedule);
    arena_reset(&schedule->scratch);
    timing_begin_phase(&schedule->timing);
    systems_run(schedule, phase);
    timing_end_phase(&schedule->timing, &schedule->wiring);
}

// ---- For the console ----

bool schedule_run_command(Schedule *schedule,
                          Callback *command,
                          World *world,
                          void *arguments,
                          Text *reply,
                          Diag *diag)
{
    const char *plugin = command->module->plugin->name;
    if (!module_is_running(command->module))
        return diag_fail(diag,
                         RH_ERROR_NO_OWNER,
                         "plugin '%s' is suspended until its next build",
                         plugin);
    schedule->reply = reply;
    Ending ending = invoke(schedule, command, world, (rh_invocation){.value = arguments});
    schedule->reply = NULL;
    schedule_settle(schedule);
    collect_if_due(schedule);
    if (ending == ENDING_FAULT)
        return diag_fail(diag,
                         RH_ERROR_FAULT,
                         "%s faulted; the host's log has the backtrace",
                         command->label);
    if (ending == ENDING_FALSE && reply->length)
        return diag_fail(diag, RH_ERROR_CANCELLED, "%s", text_string(reply));
    return ending == ENDING_TRUE ||
           diag_fail(diag, RH_ERROR_CANCELLED, "%s failed", command->label);
}

bool schedule_destroy_world(Schedule *schedule, World *world)
{
    Ecs *ecs = schedule->ecs;
    if (world == ecs->main || world == ecs->holder)
        return ecs_fail(ecs, RH_ERROR_MISUSE);
    collect_if_due(schedule);
    EcsMark mark = ecs_begin(ecs);
    if (!world_destroy(ecs, world) || !timers_stop_in_world(&schedule->state->timers, ecs, world)) {
        ecs_undo(ecs, mark);
        return false;
    }
    ecs_commit(ecs);
    return true;
}
