// Runs plugins' callbacks over the worlds. Use it on one thread at a time.
#ifndef SCHEDULE_SCHEDULE_H
#define SCHEDULE_SCHEDULE_H

#include "base/log.h"
#include "schedule/kept_fds.h"
#include "schedule/wiring.h"
#include "state/state.h"

enum {
    MAX_THREADS = 256
};

typedef struct ScheduleOptions {
    float dt;
    // Installs the process's handlers for faults, and enforces the budget. Without it only
    // exceptions, exit and the host's own limits are contained.
    bool catch_signals;
    uint32_t budget_ms; // Zero: none.
    uint32_t probation; // Ticks.
    uint32_t threads;   // For parallel systems, with the caller's. Zero is one.
} ScheduleOptions;

// The old value that a plugin is converting.
typedef struct Conversion {
    const Layout *layout;
    const void *value;
} Conversion;

// A load hook that opens a port fails in a host that repeats another's run, since that one has the
// port. These are the hooks that may return false there without failing their load. If such a
// failure matters to the world, the next hash or comparison shows that.
typedef enum ExcusedHooks {
    EXCUSE_NONE,
    EXCUSE_RESUMED, // Those of the old builds, in a load that is meant to fail.
    EXCUSE_SERVERS, // Those of plugins that have a readiness callback.
    EXCUSE_ALL,
} ExcusedHooks;

struct Task;

typedef struct Schedule {
    State *state;
    Ecs *ecs; // The state's.
    const Log *log;
    ScheduleOptions options;
    Wiring wiring;

    // Hears of each fault, after it is logged.
    void (*on_fault)(void *user, const Callback *callback, const char *report);
    void *user;
    bool has_faulted; // A module's `faulted` is set.
    bool was_overdue; // A callback has passed the budget. Whoever cares clears it.

    // Hears of the tasks and events that a tick has taken, before they run. May be NULL.
    void (*on_posts)(void *user, const struct Task *first);
    void *posts_user;
    // For a replay. If not NULL, it runs recorded ones, and those that were posted are dropped.
    void (*play_posts)(void *player);
    void *player;
    ExcusedHooks excused_hooks;
    struct Tracer *tracer; // See schedule/trace.h. Set it before any module is made.

    bool out_of_memory; // A plugin's call or a flush has failed for want of it.
    bool runaway;       // Events or services nest too deeply, and all fail until they have unwound.
    bool systems_ran;   // Since systems_count_writes.
    bool rewired;       // Since the last tick.
    uint32_t holding;   // While not zero, observers are not told.
    uint64_t quiet_until; // The tick before which runaway observers are not reported again.
    Timing timing;
    Notices delivering;
    const struct Notice *leaving; // What the running leave observer is being told, or NULL.
    Text *reply;                  // Of the command that is running.
    uint32_t reason_depth; // Of the service that has replied, until its call ends. Otherwise zero.
    Failure reason;        // What it said.
    Conversion conversion;
    StringMap plugin_records; // See schedule/plugin_record.h.
    struct Guard *guard;
    struct Watchdog *watchdog;
    KeptFds kept_fds;
    struct Mailbox *mailbox;
    struct Workers *workers;
    Arena scratch; // Lasts until the next tick.
} Schedule;

// Free it either way.
bool schedule_init(Schedule *schedule,
                   State *state,
                   const Log *log,
                   ScheduleOptions options,
                   Diag *diag);
void schedule_free(Schedule *schedule);

// Has it work on another state. The wiring must be that state's before any callback runs.
void schedule_use_state(Schedule *schedule, State *state);

// One tick: posted tasks, timers, then each phase in each world. The drawing phase is optional.
void schedule_tick(Schedule *schedule, bool draw);
// Just the systems of one phase. No time passes.
void schedule_run_phase(Schedule *schedule, rh_phase phase);

// Applies what is queued and runs the observers and world hooks that are owed, until none is. Call
// it after changing the worlds from outside any callback.
void schedule_settle(Schedule *schedule);

// Between these two, observers and world hooks do not run. What they are owed waits for the next
// schedule_settle after. The pairs nest.
static inline void schedule_hold_observers(Schedule *schedule)
{
    schedule->holding++;
}

static inline void schedule_release_observers(Schedule *schedule)
{
    schedule->holding--;
}

// Whether a callback is running, so that the host must not tick, load or run a command.
bool schedule_is_busy(const Schedule *schedule);

// Runs one of wiring.commands and settles. `arguments` is a value of its decl->arguments, or NULL.
// Its lines go to `reply`, or to `diag` if it fails: RH_ERROR_CANCELLED if it returns false,
// RH_ERROR_FAULT, or RH_ERROR_NO_OWNER if its plugin is suspended.
bool schedule_run_command(Schedule *schedule,
                          Callback *command,
                          World *world,
                          void *arguments,
                          Text *reply,
                          Diag *diag);

// Destroys a world other than the built-in ones, with its entities and timers, all or nothing.
// A failure sets Ecs.error.
bool schedule_destroy_world(Schedule *schedule, World *world);

#endif
