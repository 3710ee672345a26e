// The ghosts and the players' bodies. Private to this plugin.
#ifndef MAZE_CREATURES_H
#define MAZE_CREATURES_H

#include <rehull/plugin.h>

// For the load hook.
void cast_creatures(rh_world *world, rh_load_reason reason);

void frighten_ghosts(rh_world *world);

#endif
