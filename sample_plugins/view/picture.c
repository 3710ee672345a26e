#include "picture.h"
#include "combat/combat.h"
#include "mana/mana.h"
#include "maze/maze.h"
#include "village/village.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MOVERS_LISTED = 4
};

RH_QUERY(visible, RH_READ(Position), RH_OPTIONAL_READ(Look));
RH_QUERY(steered, RH_READ(Position), RH_ANY(RH_READ(Controlled), RH_READ(Foraging)));
RH_QUERY(movers, RH_READ(Position), RH_READ(Velocity));

#define APPEND(text, ...) snprintf((text) + strlen(text), LINE_SIZE - strlen(text), __VA_ARGS__)

// Anything else might be a control code.
static char printable(char character)
{
    return character >= ' ' && character <= '~' ? character : '?';
}

static bool paint(rh_batch *batch, void *user)
{
    Picture *picture = user;
    const Position *position = rh_read(batch, Position);
    const Look *looks = rh_read(batch, Look);
    const Look *plain = rh_defaults(batch->world, Look);
    for (uint32_t i = 0; i < batch->count; i++) {
        const int x = cell_of(position[i].x), y = cell_of(position[i].y);
        const Look *look = looks ? &looks[i] : plain;
        const bool on_field = x >= 0 && x < FIELD_WIDTH && y >= 0 && y < FIELD_HEIGHT;
        if (on_field && look->layer >= picture->cells[y][x].layer)
            picture->cells[y][x] = *look;
    }
    return true;
}

static bool focus(rh_batch *batch, void *user)
{
    Picture *picture = user;
    picture->focus_x = cell_of(rh_read(batch, Position)->x);
    picture->focus_y = cell_of(rh_read(batch, Position)->y);
    return false;
}

void picture_take(Picture *picture, rh_world *world)
{
    const Maze *maze = rh_singleton(world, Maze); // All zero without the maze plugin.
    for (int y = 0; y < FIELD_HEIGHT; y++) {
        for (int x = 0; x < FIELD_WIDTH; x++) {
            const char tile = maze_tile(maze, x, y);
            picture->cells[y][x] = (Look){.glyph = {tile ? tile : TILE_FLOOR}, .colour = BLUE};
        }
    }
    picture->focus_x = FIELD_WIDTH / 2;
    picture->focus_y = FIELD_HEIGHT / 2;
    rh_each(world, visible, paint, picture);
    rh_each(world, steered, focus, picture);
}

int first_in_sight(int focus, int shown, int total)
{
    const int first = focus - shown / 2;
    return first < 0 || shown >= total ? 0 : first > total - shown ? total - shown : first;
}

void picture_row(const Picture *picture, int y, int columns, bool colours, char text[LINE_SIZE])
{
    const bool wide = columns >= 2 * FIELD_WIDTH; // Two columns make a cell nearly square.
    const int first = first_in_sight(picture->focus_x, columns, FIELD_WIDTH);
    int colour = -1;
    text[0] = '\0';
    for (int x = first; x < FIELD_WIDTH && x < first + columns; x++) {
        const Look *cell = &picture->cells[y][x];
        if (colours && cell->colour != colour)
            APPEND(text, "\033[%dm", 90 + cell->colour % 8);
        colour = cell->colour;
        APPEND(text, "%c", printable(cell->glyph[0]));
        const bool in_wall =
            x + 1 < FIELD_WIDTH && cell[0].glyph[0] == TILE_WALL && cell[1].glyph[0] == TILE_WALL;
        if (wide)
            APPEND(text, "%c", in_wall ? TILE_WALL : ' ');
    }
}

// The console can set the clock to any number.
static int hour_of(const Clock *clock)
{
    return clock->hour >= 0 && clock->hour < 24 ? (int)clock->hour : 0;
}

// A soft dependency's components read as absent while it is, so there is nothing else to check.
void describe_game(rh_world *world, char text[LINE_SIZE])
{
    const rh_entity singletons = rh_find(world, RH_SINGLETONS);
    const rh_entity hero = rh_find(world, HERO);
    const Health *health = rh_get(world, hero, Health);
    const Mana *mana = rh_get(world, hero ? hero : rh_find(world, "wizard"), Mana);
    const Score *score = rh_get(world, singletons, Score);
    const Clock *clock = rh_get(world, singletons, Clock);
    snprintf(text, LINE_SIZE, "tick %" PRIu64, rh_tick(world));
    if (health)
        APPEND(text, "  health %.0f", health->value);
    if (mana)
        APPEND(text, "  mana %.0f", mana->value);
    if (score)
        APPEND(text, "  score %" PRIu32 "  level %" PRIu32, score->points, score->level);
    if (clock)
        APPEND(text, "  day %" PRIu32 " %02d:00", clock->day, hour_of(clock));
}

typedef struct Successor {
    rh_entity after;
    rh_entity found;
} Successor;

static bool find_successor(rh_batch *batch, void *user)
{
    Successor *next = user;
    for (uint32_t i = 0; i < batch->count; i++)
        if (batch->entities[i] > next->after && (!next->found || batch->entities[i] < next->found))
            next->found = batch->entities[i];
    return true;
}

// By handle, because rows change their order and each summary should list the same things.
void describe_movers(rh_world *world, char text[LINE_SIZE])
{
    snprintf(text, LINE_SIZE, "%" PRIu64 " moving:", rh_count(world, movers));
    Successor next = {0};
    for (int i = 0; i < MOVERS_LISTED; i++) {
        next = (Successor){.after = next.found};
        rh_each(world, movers, find_successor, &next);
        if (!next.found)
            break;
        const char *name = rh_name_of(world, next.found);
        const Position *at = rh_get(world, next.found, Position);
        APPEND(text, "  %.24s (%.1f, %.1f)", name ? name : "something", at->x, at->y);
    }
    for (; *text; text++)
        *text = printable(*text);
}
