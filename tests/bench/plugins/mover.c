// One plain system.
#include "motion.h"

RH_PLUGIN("mover", "1.0.0");
RH_SYSTEM(move, RH_PHASE_TICK, RH_WRITE(Position), RH_READ(Velocity));
