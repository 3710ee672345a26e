// Each plugin's source of random numbers: SplitMix64, whose whole state is one number. Plugins have
// one each, so that adding a mod does not change the game's luck.
#ifndef STATE_RANDOM_H
#define STATE_RANDOM_H

#include "state/state.h"

// An undo takes these back. A failure sets Ecs.error.
bool random_draw(State *state, const char *plugin, uint64_t *bits);
bool random_seed(State *state, const char *plugin, uint64_t seed);

#endif
