// Opens a save into a State that is still empty, before any plugin loads.
//
// Each saved component becomes an orphan with its saved layout, so the first load's ordinary plan
// keeps, migrates, drops or refuses it. Any bytes at all may be offered: what is not a whole and
// consistent save fails with RH_ERROR_BAD_SAVE. After a failure, only destroy the state.
#ifndef PERSIST_RESTORE_H
#define PERSIST_RESTORE_H

#include "persist/container.h"
#include "state/state.h"

// The message names the path and, if the save is bad and the previous one exists, that too.
bool restore_file(State *state, const char *path, Diag *diag);
// For a file that is open already. `path` is for messages.
bool restore_descriptor(State *state, int descriptor, const char *path, Diag *diag);
bool restore_bytes(State *state, const void *bytes, size_t size, Diag *diag);
// For a file that has a save's sections after others, which the reader has passed.
bool restore_container(State *state, ContainerReader *reader, Diag *diag);
// `sections` has one for each row of section_formats.
bool restore_checkpoint(State *state, const Section *sections, Diag *diag);

#endif
