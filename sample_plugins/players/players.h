// A player is two entities. The record stays in the holder world for good. The body lives in one
// world, from joining to leaving, and has a new handle after each join or switch. So keep a
// player's UUID, never the body's handle.
#ifndef PLAYERS_H
#define PLAYERS_H

#include <rehull/plugin.h>

enum {
    UUID_SIZE = 37 // Every UUID has this size, so it needs no text.
};

// Only `players` may write these two, or destroy an entity that has one.
RH_COMPONENT(Record,
             "players:record",
             (char, uuid[UUID_SIZE]),
             (rh_text, name),
             (rh_text, team),   // When the player last left.
             (rh_entity, body), // Dead while the player is away.
             (uint32_t, visits));
RH_COMPONENT(Player, "players:player", (rh_entity, record));

// On the record, once the player has been given something. Only `players` may write it.
RH_STRUCT(Stack, (rh_text, item), (uint32_t, count));
RH_LIST(Stacks, Stack);
RH_COMPONENT(Inventory, "players:inventory", (Stacks, stacks));

// On the body. Write it, and everybody is told.
RH_COMPONENT(Team, "players:team", (rh_text, name));

// On the body: the messages that have reached it.
RH_COMPONENT(Inbox, "players:inbox", (rh_text, last), (uint32_t, count));

// Aim it at a body, or broadcast it to the world's players. The string tag "deaf" cancels it.
RH_EVENT(Message, "players:message", (rh_text, text));

// Brings the player into the caller's world. Fails if the player is already in some world.
RH_SERVICE(Join, "players:join", (rh_text, name), (rh_entity, body));

// Ends the visit of that body's player.
RH_SERVICE(Dismiss, "players:dismiss", (rh_entity, body));

// Says whose body that is. For a stale handle, it answers with these defaults.
RH_SERVICE(Identify,
           "players:identify",
           (rh_entity, body),
           (bool, online),
           (char, uuid[UUID_SIZE], "00000000-0000-0000-0000-000000000000"),
           (rh_text, name, "nobody"));

#endif
