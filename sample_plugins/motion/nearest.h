// Finds the nearest entity that matches a query, which must read Position.
#ifndef MOTION_NEAREST_H
#define MOTION_NEAREST_H

#include "motion.h"

#define ANY_DISTANCE 1e9F

typedef struct NearestSearch {
    Position from;
    rh_entity except;
    rh_entity found;
    float distance_squared;
} NearestSearch;

static inline bool nearest_in_batch(rh_batch *batch, void *user)
{
    NearestSearch *search = (NearestSearch *)user;
    const Position *position = rh_read(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++) {
        const float distance = distance_squared(&position[i], &search->from);
        if (distance < search->distance_squared && batch->entities[i] != search->except &&
            rh_alive(batch->world, batch->entities[i])) { // Queries do not see a queued destroy.
            search->found = batch->entities[i];
            search->distance_squared = distance;
        }
    }
    return true;
}

// Zero if none but `except` is closer than `range`.
static inline rh_entity
nearest(rh_world *world, rh_query query, const Position *from, float range, rh_entity except)
{
    NearestSearch search = {*from, except, 0, range * range};
    rh_each(world, query, nearest_in_batch, &search);
    return search.found;
}

#endif
