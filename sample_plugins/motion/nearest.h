// Finds the nearest entity that matches a query, through motion's index of positions.
#ifndef MOTION_NEAREST_H
#define MOTION_NEAREST_H

#include "motion.h"

#define ANY_DISTANCE 1e9F

// Zero if none but `except` is in range, among as many things as the field has cells.
static inline rh_entity
nearest(rh_world *world, rh_query query, const Position *from, float range, rh_entity except)
{
    rh_entity near[FIELD_WIDTH * FIELD_HEIGHT];
    const uint32_t count =
        rh_nearest(world, Position, from, range, near, FIELD_WIDTH * FIELD_HEIGHT);
    for (uint32_t i = 0; i < count; i++)
        if (near[i] != except && rh_matches(world, near[i], query)) // It sees a queued destroy.
            return near[i];
    return 0;
}

#endif
