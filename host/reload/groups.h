// Decides which builds load together, and loads them.
#ifndef RELOAD_GROUPS_H
#define RELOAD_GROUPS_H

#include "reload/pipeline.h"

// Takes each group whose builds are all made as far as it can go: to its trials, into the roster,
// or to waiting.
void groups_advance(Pipeline *pipeline);

// After a round: plans again the refusals that were kept quiet because a partner was on its way.
void groups_wake_untold(Pipeline *pipeline);

#endif
