// Which checkpoints the store keeps.
//
// Some always stay: the newest, the named ones, and those from before the latest load, the latest
// attempt at one, the latest that lost values, and the latest rewind. The rest thin out, so that
// the time from one to the next grows with their age.
#ifndef CHECKPOINTS_RETENTION_H
#define CHECKPOINTS_RETENTION_H

#include "checkpoints/checkpoint.h"

typedef ARRAY(Checkpoint *) Checkpoints; // Oldest first.

// NULL if there is none.
Checkpoint *checkpoints_find(const Checkpoints *checkpoints, uint64_t id);

// Drops checkpoints until their number is within the limit, and *held within the budget. False if
// those that always stay are too much for the budget.
bool checkpoints_thin(Checkpoints *checkpoints, const atomic_size_t *held, uint64_t budget);

#endif
