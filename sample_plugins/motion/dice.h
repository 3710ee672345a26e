// Chance without rand(). A roll depends only on what a save keeps, so a run repeats exactly, and
// goes on the same way after a reload or a restart.
#ifndef MOTION_DICE_H
#define MOTION_DICE_H

#include <rehull/plugin.h>

// From zero to sides - 1. It is the same for one entity throughout one tick.
static inline uint32_t roll(rh_world *world, rh_entity entity, uint32_t sides)
{
    uint64_t bits = (rh_tick(world) * 0x9e3779b97f4a7c15U) ^ entity;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return (uint32_t)(bits >> 32) % sides;
}

#endif
