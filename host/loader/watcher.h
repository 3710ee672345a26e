// One round of looking at the files: which units there are, and which have changed.
#ifndef LOADER_WATCHER_H
#define LOADER_WATCHER_H

#include "loader/pipeline.h"

// Adds an absolute path to those that are watched. False if out of memory.
bool watcher_add_root(Pipeline *pipeline, const char *path);
// Keeps the first `count`.
void watcher_drop_roots(Pipeline *pipeline, uint32_t count);

// Call it between tracker_begin_round and tracker_end_round.
void watcher_survey(Pipeline *pipeline);

#endif
