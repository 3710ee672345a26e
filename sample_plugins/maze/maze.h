// The maze, and those who walk it. What a walker does depends only on the tags that it has.
//
// A front end draws the Maze singleton, then each Position with a Look (see motion.h). It steers
// by broadcasting Press, or with the command `maze:press BUTTON_LEFT`.
#ifndef MAZE_H
#define MAZE_H

#include "motion/motion.h"

enum {
    TILE_WALL = '#',
    TILE_GATE = '=', // Only a controlled walker goes through.
    TILE_FLOOR = ' ',
};

// Singletons. Each row is a string of tiles.
RH_STRUCT(Row, (char, tiles[FIELD_WIDTH + 1]));
RH_COMPONENT(Maze, "maze:maze", (Row, rows[FIELD_HEIGHT]));
RH_COMPONENT(Score, "maze:score", (uint32_t, points), (uint32_t, level, 1));

RH_ENUM(Direction, uint8_t, (STILL, 0), (NORTH, 1), (WEST, 2), (SOUTH, 3), (EAST, 4));

// Goes from cell to cell, and at each one turns to its `wish` if that way is open.
RH_COMPONENT(Walker,
             "maze:walker",
             (float, pace, 1), // Of the usual speed.
             (Direction, heading),
             (Direction, wish),
             (bool, at_centre),
             (int, x), // The cell that it was in last.
             (int, y));

// Where a walker starts again after dying.
RH_COMPONENT(Home, "maze:home", (float, x), (float, y));

// Who decides the wish. Of those that a walker has, the first in this list wins.
RH_TAG(Controlled, "maze:controlled"); // The buttons.
RH_TAG(Fleeing, "maze:fleeing");       // Away from the nearest player.
RH_TAG(Chasing, "maze:chasing");       // Towards the nearest player.
RH_TAG(Foraging, "maze:foraging");     // Towards the nearest pellet.

// Hurts a player that it touches, unless it is fleeing or controlled.
RH_COMPONENT(Ghost, "maze:ghost", (Colour, colour, RED));

// A power pellet puts the ghosts to flight.
RH_COMPONENT(Pellet, "maze:pellet", (bool, power));

RH_ENUM(Button,
        uint8_t,
        (BUTTON_STOP, 0), // The first five have the values of the directions.
        (BUTTON_UP, 1),
        (BUTTON_LEFT, 2),
        (BUTTON_DOWN, 3),
        (BUTTON_RIGHT, 4),
        (BUTTON_POSSESS, 5), // Takes over the nearest ghost, or gives it back.
        (BUTTON_DASH, 6),
        (BUTTON_SWORD, 7),
        (BUTTON_FIREBALL, 8),
        (BUTTON_BOW, 9), // Once to draw, again to shoot.
        (BUTTON_USE, 10));

// Broadcast it. The hero plays alone until the first press.
RH_EVENT(Press, "maze:press", (Button, button));

// The name of the player that the buttons belong to.
#define HERO "hero"

// Beyond the field there is only wall.
static inline char maze_tile(const Maze *maze, int x, int y)
{
    if (x < 0 || x >= FIELD_WIDTH || y < 0 || y >= FIELD_HEIGHT)
        return TILE_WALL;
    return maze->rows[y].tiles[x];
}

#endif
