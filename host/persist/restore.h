// Opens a save into an Ecs and a Schedule that are still empty, before any plugin loads.
//
// Each saved component becomes an orphan with its saved layout, so the first load's ordinary plan
// keeps, migrates, drops or refuses it. Any bytes at all may be offered: what is not a whole and
// consistent save fails with RH_ERROR_BAD_SAVE. After a failure, only free the two.
#ifndef PERSIST_RESTORE_H
#define PERSIST_RESTORE_H

#include "schedule/schedule.h"

// The message names the path and, if the save is bad and the previous one exists, that too.
bool restore_file(Schedule *schedule, const char *path, Diag *diag);
// For a file that is open already. `path` is for messages.
bool restore_descriptor(Schedule *schedule, int descriptor, const char *path, Diag *diag);
bool restore_bytes(Schedule *schedule, const void *bytes, size_t size, Diag *diag);

#endif
