// The system that the iteration rows time.
#ifndef BENCH_MOTION_H
#define BENCH_MOTION_H

#include "workload.h"

static inline void move(rh_batch *batch)
{
    Position *restrict positions = rh_write(batch, Position);
    const Velocity *restrict velocities = rh_read(batch, Velocity);
    float dt = batch->dt;
    for (uint32_t i = 0, count = batch->count; i < count; i++)
        advance(&positions[i], &velocities[i], dt);
}

#endif
