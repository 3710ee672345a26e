// Ages are sums of the watchdog's own waits, so time that the process spends stopped is not
// counted.
#include "guard/watchdog.h"

#include "os/clock.h"
#include "os/signals.h"
#include "os/thread.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_WAIT (200 * MILLISECOND)
#define CHASING_WAIT (100 * MICROSECOND)
#define LONGEST_RECOVERY (5 * SECOND)
// Ending the process costs less where another takes over.
#define LONGEST_SUPERVISED_RECOVERY SECOND
// Short waits take about twice what they ask for, and so do these.
#define LONGEST_DELIVERY SECOND
#define LONGEST_CHASE (5 * SECOND)

// Like the signal handlers, this belongs to the process and not to a host.
static atomic_bool may_end_process;

// An overdue callback is signalled this often in the hope of finding it in its own code.
enum {
    POLITE_SIGNALS = 1000
};

typedef struct Watched {
    uint64_t serials[MAX_NESTING + 1];
    int64_t ages[MAX_NESTING + 1];
    int64_t recovery_age;
    int64_t chase_age;
    int64_t signal_age; // Of the one that has yet to arrive.
    uint32_t culprit;   // The depth of the frame that is overdue, or zero.
    uint32_t signals;
    uint64_t culprit_serial;
} Watched;

struct Watchdog {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool stopping;
    int64_t budget;
    Guard *guards;
    uint32_t guard_count;
    Watched watched[];
};

static uint64_t serial_at(const Guard *guard, uint32_t depth)
{
    return depth <= guard_depth(guard)
               ? atomic_load_explicit(&guard->frames[depth].serial, memory_order_acquire)
               : 0;
}

static void age_frames(const Guard *guard, Watched *watched, int64_t waited)
{
    for (uint32_t depth = 1; depth <= MAX_NESTING; depth++) {
        uint64_t serial = serial_at(guard, depth);
        watched->ages[depth] =
            serial && serial == watched->serials[depth] ? watched->ages[depth] + waited : 0;
        watched->serials[depth] = serial;
    }
}

// A callee is blamed only if it has taken most of the time itself. Its callers then start afresh.
static void find_culprit(Guard *guard, Watched *watched, int64_t budget)
{
    // An overdue frame cannot be ended while its callee runs, so that one is still looked at.
    uint32_t depth = watched->culprit + 1;
    if (!budget || depth > MAX_NESTING || watched->ages[depth] < budget)
        return;
    while (depth < MAX_NESTING && watched->ages[depth + 1] >= budget / 2)
        depth++;
    memset(watched->ages, 0, sizeof watched->ages);
    if (debugger_is_attached())
        return;
    watched->culprit = depth;
    watched->signals = 0;
    watched->chase_age = watched->signal_age = 0;
    guard->insistent = false;
    guard->signalled = false;
    watched->culprit_serial = watched->serials[depth];
    guard->overdue = watched->culprit_serial;
}

static bool has_ended(const Guard *guard, const Watched *watched)
{
    return serial_at(guard, watched->culprit) != watched->culprit_serial;
}

void watchdogs_may_end_process(void)
{
    may_end_process = true;
}

// It has blocked the signal or taken it over, or is in a host call that never returns.
static void check_chase(const Guard *guard, Watched *watched, int64_t waited)
{
    watched->chase_age += waited;
    watched->signal_age = guard->signalled ? watched->signal_age + waited : 0;
    if (!may_end_process ||
        (watched->signal_age < LONGEST_DELIVERY && watched->chase_age < LONGEST_CHASE))
        return;
    signals_say_last((const char *[]){guard->frames[watched->culprit].code->label,
                                      " ran past its budget and cannot be interrupted",
                                      NULL});
    signals_die(SIGABRT);
}

static void chase(Guard *guard, Watched *watched, int64_t waited)
{
    if (has_ended(guard, watched)) {
        watched->culprit = 0;
        guard->overdue = 0;
        memset(watched->ages, 0, sizeof watched->ages);
        return;
    }
    check_chase(guard, watched, waited);
    guard->insistent = ++watched->signals > POLITE_SIGNALS;
    // Signals queue up for a thread that is not being run, so each waits for the last to arrive.
    if (!atomic_exchange(&guard->signalled, true))
        pthread_kill(guard->thread, SIGNAL_BUDGET);
    else
        watched->signals--;
}

static void check_recovery(const Guard *guard, Watched *watched, int64_t waited)
{
    watched->recovery_age = guard->recovering ? watched->recovery_age + waited : 0;
    if (watched->recovery_age < (may_end_process ? LONGEST_SUPERVISED_RECOVERY : LONGEST_RECOVERY))
        return;
    signals_say_last((const char *[]){guard->frames[guard_depth(guard)].code->label,
                                      " faulted inside malloc or free and left the heap locked",
                                      NULL});
    signals_die(SIGABRT);
}

// Gives the time until the next look.
static int64_t look(Watchdog *watchdog, int64_t waited)
{
    int64_t wait = watchdog->budget && watchdog->budget / 10 < LONGEST_WAIT ? watchdog->budget / 10
                                                                            : LONGEST_WAIT;
    for (uint32_t i = 0; i < watchdog->guard_count; i++) {
        Guard *guard = &watchdog->guards[i];
        Watched *watched = &watchdog->watched[i];
        check_recovery(guard, watched, waited);
        // Its callback has ended already, and chasing it would slow the count above.
        if (guard->recovering)
            continue;
        age_frames(guard, watched, waited);
        find_culprit(guard, watched, watchdog->budget);
        // While a callee runs, signals are of no use: its return ends the overdue caller.
        if (watched->culprit &&
            (has_ended(guard, watched) || guard_depth(guard) == watched->culprit)) {
            chase(guard, watched, waited);
            wait = CHASING_WAIT;
        }
    }
    return wait;
}

static void *keep_watch(void *argument)
{
    Watchdog *watchdog = argument;
    pthread_mutex_lock(&watchdog->lock);
    for (int64_t waited = 0; !watchdog->stopping;) {
        waited = look(watchdog, waited);
        struct timespec until = clock_timespec(clock_now() + waited);
        if (pthread_cond_timedwait(&watchdog->stop, &watchdog->lock, &until) == 0)
            waited = 0;
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

static void free_watchdog(Watchdog *watchdog)
{
    pthread_cond_destroy(&watchdog->stop);
    pthread_mutex_destroy(&watchdog->lock);
    free(watchdog);
}

Watchdog *watchdog_start(Guard *guards, uint32_t guard_count, uint32_t budget_ms, Diag *diag)
{
    Watchdog *watchdog = calloc(1, sizeof *watchdog + guard_count * sizeof(Watched));
    if (!watchdog) {
        diag_set(diag, RH_ERROR_NO_MEMORY, "out of memory");
        return NULL;
    }
    watchdog->budget = budget_ms * MILLISECOND;
    watchdog->guards = guards;
    watchdog->guard_count = guard_count;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&watchdog->stop, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&watchdog->lock, NULL);
    if (thread_start(&watchdog->thread, "rehull-budget", keep_watch, watchdog, diag))
        return watchdog;
    free_watchdog(watchdog);
    return NULL;
}

void watchdog_stop(Watchdog *watchdog)
{
    if (!watchdog)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopping = true;
    pthread_cond_signal(&watchdog->stop);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    free_watchdog(watchdog);
}
