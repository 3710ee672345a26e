// Each world's bed registry. Private to this plugin.
#ifndef VILLAGE_BEDS_H
#define VILLAGE_BEDS_H

#include "village.h"

// The villager's bed, claiming a free one if need be. Zero if there is none.
rh_entity claim_bed(rh_world *world, rh_entity villager);

// Registers the beds that the world has already.
void find_beds(rh_world *world);

#endif
