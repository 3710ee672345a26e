// The records in the holder world, where each is named after its player. Private to this plugin.
#ifndef PLAYERS_RECORDS_H
#define PLAYERS_RECORDS_H

#include "players.h"

rh_world *holder_of(rh_world *world);

// Letters, digits, '_' and '-'. So a name is safe to show, and never reads as a handle.
bool is_player_name(const char *name);

// Finds the record of that name, or makes it with a new UUID.
rh_entity record_named(rh_world *world, const char *name);

// For commands: the record with that UUID, or that name, or the only name that starts so. Failing
// that, it replies with the reason and gives NULL.
Record *record_look_up(rh_world *world, const char *text);

#endif
