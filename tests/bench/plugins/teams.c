// A system for each of 100 teams.
#include "motion.h"

RH_PLUGIN("teams", "1.0.0");

// EnTT's teams share one copy of their loop, so these do too.
static __attribute__((noinline)) void move_team(rh_batch *batch)
{
    move(batch);
}

// clang-format off
#define TEAM(n) \
    static void move_##n(rh_batch *batch) { move_team(batch); } \
    RH_SYSTEM(move_##n, RH_PHASE_TICK, RH_WRITE(Position), RH_READ(Velocity), RH_TAGGED("team" #n));
#define TEN(n) \
    TEAM(n##0) TEAM(n##1) TEAM(n##2) TEAM(n##3) TEAM(n##4) \
    TEAM(n##5) TEAM(n##6) TEAM(n##7) TEAM(n##8) TEAM(n##9)

TEN(0) TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) TEN(6) TEN(7) TEN(8) TEN(9)
