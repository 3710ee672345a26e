// Brings one component's values back from a checkpoint, and leaves the rest of the world alone.
#ifndef REWIND_RECOVER_H
#define REWIND_RECOVER_H

#include "rewind/timeline.h"

// Gives the values to those of their entities that still live, and counts them. Values of another
// layout are carried over as RH_MIGRATE or the owner's RH_CONVERT would. Call it in a transaction.
bool recover_component(Timeline *timeline,
                       const CheckpointInfo *info,
                       Component *component,
                       uint64_t *count,
                       Diag *diag);

#endif
