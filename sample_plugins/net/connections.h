// The sockets. All that there is to know of a connection is in its kept name, in the callback that
// watches it, and in the kernel's buffers. So a new build, or a new process, has nothing to
// rebuild.
//
// Nothing here changes a world. What clients do becomes these events, through rh_enqueue.
#ifndef NET_CONNECTIONS_H
#define NET_CONNECTIONS_H

#include "players/players.h"

enum {
    NAME_SIZE = 32,
    MAX_LINE = 80, // Bytes, with the newline.
};

// These hold char arrays, since a rewind would drop a waiting event that had an rh_text.
RH_EVENT(Arrive, "net:arrive", (char, name[NAME_SIZE]));
RH_EVENT(Line, "net:line", (char, name[NAME_SIZE]), (char, text[MAX_LINE]));
RH_EVENT(HangUp, "net:hang_up", (char, name[NAME_SIZE]));

// These take a player's name, and do nothing if that player has no connection, as in a replay.
// What they send must never decide what happens in the world.

// Sends one line, with '?' for each byte that a terminal might take for a command.
void connection_send(rh_world *world, const char *player, const char *text);
void connection_close(rh_world *world, const char *player, const char *farewell);
// Enqueues a HangUp unless the player has a connection.
void connection_require(rh_world *world, const char *player);

// Enqueues an Arrive for each connection that has given a name.
void connections_announce(rh_world *world);

#endif
