// Times are sums of the intervals between looks, so time that both processes spend stopped, or that
// the machine spends suspended, is not counted.
#include "supervisor/hang.h"

#include "supervisor/proc.h"

// Each is on top of the budget. A thread that computes may be at work on a huge world.
#define LONGEST_SLEEP (3 * SECOND)
#define LONGEST_WORK (120 * SECOND)
#define TIME_TO_END (3 * SECOND)
#define LONGEST_TIME_TO_END (10 * SECOND)

static void look(HangWatch *watch, const Child *child, Demand demand, int64_t waited)
{
    uint64_t steps = child->pulse->steps;
    uint32_t activity = child->pulse->activity;
    bool may_wait =
        activity == ACTIVITY_SAVING || (activity == ACTIVITY_IDLE && demand == DEMAND_NONE);
    if (steps != watch->steps || may_wait) {
        *watch = (HangWatch){.looked = watch->looked, .steps = steps};
        return;
    }
    ProcessState state = proc_state(child->pid);
    if ((state.is_stopped || state.is_traced) && demand != DEMAND_END)
        return;
    watch->stuck += waited;
    watch->asleep = state.is_asleep && state.sleeps == watch->sleeps ? watch->asleep + waited : 0;
    watch->sleeps = state.sleeps;
}

bool hang_is_for_good(HangWatch *watch, const Child *child, int64_t budget, Demand demand)
{
    int64_t now = clock_now();
    int64_t waited = now - watch->looked;
    if (waited < LOOK_INTERVAL)
        return false;
    watch->looked = now;
    look(watch, child, demand, waited < 2 * LOOK_INTERVAL ? waited : LOOK_INTERVAL);
    if (demand == DEMAND_END)
        return watch->stuck >= budget + TIME_TO_END || watch->stuck >= LONGEST_TIME_TO_END;
    return budget &&
           (watch->asleep >= budget + LONGEST_SLEEP || watch->stuck >= budget + LONGEST_WORK);
}
