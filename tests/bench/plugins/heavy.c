// A parallel system that moves entities as the others do, but only after much arithmetic.
#include "workload.h"

RH_PLUGIN("heavy", "1.0.0");

enum {
    NEWTON_STEPS = 32
};

// It is exact for the square of a power of two.
static float slow_root(float square)
{
    float root = square;
    for (int step = 0; step < NEWTON_STEPS; step++)
        root = (root + square / root) / 2;
    return root;
}

static void toil(rh_batch *batch)
{
    Position *positions = rh_write(batch, Position);
    const Velocity *velocities = rh_read(batch, Velocity);
    for (uint32_t i = 0; i < batch->count; i++) {
        float speed = velocities[i].x;
        advance(&positions[i], &velocities[i], batch->dt * slow_root(speed * speed) / speed);
    }
}
RH_SYSTEM(toil, RH_PHASE_TICK, RH_WRITE(Position), RH_READ(Velocity), RH_PARALLEL);
