// Villagers work by day, meet in the evening and sleep at night. Each world has its own time of
// day and its own beds.
#ifndef VILLAGE_H
#define VILLAGE_H

#include <rehull/plugin.h>

// A singleton.
RH_COMPONENT(Clock, "village:clock", (float, hour, 8), (uint32_t, day, 1));

RH_ENUM(Activity, uint8_t, (WORKING, 0), (MEETING, 1), (SLEEPING, 2));

RH_STRUCT(Waypoint, (float, x), (float, y));
RH_LIST(Path, Waypoint);

RH_COMPONENT(Villager,
             "village:villager",
             (Activity, activity),
             (float, work_x),
             (float, work_y),
             (uint32_t, chats),
             (Path, path)); // The corners that are still ahead. The last is the destination.

RH_COMPONENT(Cow, "village:cow", (uint32_t, milked));

RH_TAG(Bed, "village:bed");

// From a villager to its bed. The host ends the link when either of them goes.
RH_RELATION(SleepsIn, "village:sleeps_in", RH_REMOVE_WITH_TARGET);

#endif
