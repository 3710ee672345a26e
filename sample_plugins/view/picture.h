// The world as text. It knows nothing of the terminal but its colour codes.
#ifndef VIEW_PICTURE_H
#define VIEW_PICTURE_H

#include "motion/motion.h"
#include "terminal.h"

typedef struct Picture {
    Look cells[FIELD_HEIGHT][FIELD_WIDTH];
    int focus_x; // The cell to keep in sight.
    int focus_y;
} Picture;

void picture_take(Picture *picture, rh_world *world);

// One row, or as much of it around the focus as fits the columns.
void picture_row(const Picture *picture, int y, int columns, bool colours, char text[LINE_SIZE]);

// The first of `shown` places, out of `total`, that keep the focus near their middle.
int first_in_sight(int focus, int shown, int total);

// The hero, the score and the time of day, as far as their plugins are loaded.
void describe_game(rh_world *world, char text[LINE_SIZE]);

// Where the first few things that move are.
void describe_movers(rh_world *world, char text[LINE_SIZE]);

#endif
