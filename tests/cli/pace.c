// The fixed-step clock, on made-up time.
#include "cli/pace.h"

#include <criterion/criterion.h>

#define PERIOD (10 * MILLISECOND)

typedef struct Simulation {
    Pace pace;
    int64_t now;
    int complaints;
    bool is_untimed;
} Simulation;

// Gives the number of ticks.
static int simulate(Simulation *run, int64_t duration, int64_t cost)
{
    int ticks = 0;
    for (int64_t end = run->now + duration; run->pace.due < end && run->now < end; ticks++) {
        int64_t start = run->now > run->pace.due ? run->now : run->pace.due;
        run->now = start + cost;
        run->complaints += pace_tick(&run->pace, start, run->now, !run->is_untimed);
    }
    return ticks;
}

Test(pace, makes_up_for_a_hiccup_without_drifting)
{
    Simulation run = {.pace.period = PERIOD};
    int ticks = simulate(&run, 1, 80 * MILLISECOND);
    ticks += simulate(&run, SECOND - run.now, MILLISECOND);
    cr_assert_eq(ticks, 100);
    cr_assert_eq(run.complaints, 0);
}

Test(pace, gives_up_a_long_stall_in_silence)
{
    Simulation run = {.pace.period = PERIOD, .now = 3600 * SECOND};
    cr_assert_leq(simulate(&run, SECOND, MILLISECOND), 101);
    cr_assert_eq(run.complaints, 0);
}

Test(pace, a_slow_host_complains_once_a_minute_and_owes_nothing_afterwards)
{
    Simulation run = {.pace.period = PERIOD};
    simulate(&run, SECOND, 12 * MILLISECOND);
    cr_assert_eq(run.complaints, 1);
    simulate(&run, 149 * SECOND, 12 * MILLISECOND);
    cr_assert_eq(run.complaints, 3);
    cr_assert_leq(simulate(&run, SECOND, MILLISECOND), 100 + MAX_BACKLOG / PERIOD + 1);
}

Test(pace, holds_a_complaint_until_it_can_name_the_system)
{
    Simulation run = {.pace.period = PERIOD, .is_untimed = true};
    simulate(&run, SECOND, 200 * MILLISECOND);
    cr_assert_eq(run.complaints, 0);
    run.is_untimed = false;
    simulate(&run, SECOND, 200 * MILLISECOND);
    cr_assert_eq(run.complaints, 1);
}
