// Which builds should not be loaded at all: those that are running already, and those that would
// take a plugin's name from another file.
#ifndef LOADER_SCREEN_H
#define LOADER_SCREEN_H

#include "loader/pipeline.h"

// Ends the attempts of such units among the group's ready ones. True if there were none.
bool screen_group(Pipeline *pipeline, uint64_t group);

// Says so, if the unit is about to replace a plugin that came from another file.
void screen_mention_move(Pipeline *pipeline, const Unit *unit);

#endif
