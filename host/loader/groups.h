// Decides which builds load together, and loads them.
#ifndef LOADER_GROUPS_H
#define LOADER_GROUPS_H

#include "loader/pipeline.h"

// Takes each group whose builds are all made as far as it can go: to its trials, into the plugin
// set, or to waiting.
void groups_advance(Pipeline *pipeline);

// After a round: plans again the refusals that were kept quiet because a partner was on its way.
void groups_wake_untold(Pipeline *pipeline);

#endif
