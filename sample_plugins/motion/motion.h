// Where things are, how they move and what they look like. The unit is a cell: x grows to the
// right, y grows downwards, and whole numbers are the centres of cells.
#ifndef MOTION_H
#define MOTION_H

#include <rehull/plugin.h>

enum {
    FIELD_WIDTH = 39,
    FIELD_HEIGHT = 15,
};

RH_COMPONENT(Position, "motion:position", (float, x), (float, y));

// In cells a second.
RH_COMPONENT(Velocity, "motion:velocity", (float, x), (float, y));

// Turns back at the edge of the field.
RH_TAG(Bounces, "motion:bounces");

// A request: motion puts the entity there in the next tick, and removes this.
RH_COMPONENT(Teleport, "motion:teleport", (float, x), (float, y));

// Multiplies the entity's speed. Motion removes it after `ticks`.
RH_COMPONENT(Boost, "motion:boost", (float, factor, 2), (uint32_t, ticks, 120));

// Bit 0 is red, bit 1 green and bit 2 blue.
RH_ENUM(Colour,
        uint8_t,
        (GREY, 0),
        (RED, 1),
        (GREEN, 2),
        (YELLOW, 3),
        (BLUE, 4),
        (MAGENTA, 5),
        (CYAN, 6),
        (WHITE, 7));

// Where two things share a cell, the later layer shows.
RH_ENUM(Layer, uint8_t, (GROUND, 0), (CREATURES, 1), (AIR, 2));

// A front end draws each entity that has a Position and a Look. The glyph is one ASCII character.
RH_COMPONENT(Look,
             "motion:look",
             (char, glyph[2], "?"),
             (Colour, colour, WHITE),
             (Layer, layer, CREATURES));

static inline float distance_squared(const Position *a, const Position *b)
{
    return (a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y);
}

// The cell that holds a coordinate, or -1 if it is far off the field or not a number.
static inline int cell_of(float coordinate)
{
    return coordinate > -0.5F && coordinate < 1e6F ? (int)(coordinate + 0.5F) : -1;
}

#endif
