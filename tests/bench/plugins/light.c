// A parallel system with too little work to gain from threads.
#include "motion.h"

RH_PLUGIN("light", "1.0.0");
RH_SYSTEM(move, RH_PHASE_TICK, RH_WRITE(Position), RH_READ(Velocity), RH_PARALLEL);
