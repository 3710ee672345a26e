// Walking is three steps: arrive at a cell, wish for a way, set off.
// Each way of wishing is a system with its own tag, so no code asks what kind of thing it steers.
#include "interactions/interactions.h"
#include "maze.h"
#include "motion/dice.h"
#include "motion/nearest.h"
#include "players/players.h"

#include <math.h>

static const float WALKING_SPEED = 6.0F; // Cells a second.

enum {
    WHIM = 6 // At one cell in so many, a walker goes anywhere. This gets it out of circles.
};

RH_QUERY(bodies, RH_READ(Position), RH_READ(Player));
RH_QUERY(food, RH_READ(Position), RH_READ(Pellet));

static int across(Direction direction)
{
    return (direction == EAST) - (direction == WEST);
}

static int down(Direction direction)
{
    return (direction == SOUTH) - (direction == NORTH);
}

static bool is_open(const Maze *maze, const Walker *walker, Direction way, bool through_gates)
{
    const char tile = maze_tile(maze, walker->x + across(way), walker->y + down(way));
    return tile != TILE_WALL && (tile != TILE_GATE || through_gates);
}

static void arrive(rh_batch *batch)
{
    const Maze *maze = rh_singleton(batch->world, Maze);
    Walker *walker = rh_write(batch, Walker);
    Position *position = rh_write(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++) {
        const float gone = fabsf(position[i].x - walker[i].x) + fabsf(position[i].y - walker[i].y);
        walker[i].at_centre = walker[i].heading == STILL || !(gone < 1);
        if (!walker[i].at_centre)
            continue;
        const int x = cell_of(position[i].x), y = cell_of(position[i].y);
        if (maze_tile(maze, x, y) != TILE_WALL) {
            walker[i].x = x;
            walker[i].y = y;
        }
        position[i].x = walker[i].x;
        position[i].y = walker[i].y;
    }
}
RH_SYSTEM(arrive, RH_PHASE_TICK, RH_WRITE(Walker), RH_WRITE(Position), RH_AFTER("motion"));

// The open way that ends nearest the goal, or farthest if `sign` is negative. A walker turns back
// only in a dead end.
static Direction best_way(const Maze *maze, const Walker *walker, const Position *goal, float sign)
{
    Direction best = STILL;
    float least = INFINITY;
    for (int way = NORTH; way <= EAST; way++) {
        const Position next = {.x = walker->x + across(way), .y = walker->y + down(way)};
        const bool back =
            across(way) == -across(walker->heading) && down(way) == -down(walker->heading);
        const float cost = sign * distance_squared(&next, goal) + (back ? 1e6F : 0);
        if (cost < least && is_open(maze, walker, way, false)) {
            best = way;
            least = cost;
        }
    }
    return best;
}

static void seek(rh_batch *batch, rh_query goals, float sign)
{
    rh_world *world = batch->world;
    Walker *walker = rh_write(batch, Walker);
    const Position *position = rh_read(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++) {
        if (!walker[i].at_centre)
            continue;
        const rh_entity self = batch->entities[i];
        const uint32_t luck = roll(world, self, WHIM * FIELD_WIDTH * FIELD_HEIGHT);
        const uint32_t column = luck % FIELD_WIDTH, row = luck / FIELD_WIDTH % FIELD_HEIGHT;
        Position goal = {.x = column, .y = row};
        if (luck >= FIELD_WIDTH * FIELD_HEIGHT)
            rh_get_copy(world,
                        nearest(world, goals, &position[i], ANY_DISTANCE, self),
                        Position,
                        &goal);
        walker[i].wish = best_way(rh_singleton(world, Maze), &walker[i], &goal, sign);
    }
}

// The terms that the ways of wishing share.
#define STEERED                                                                        \
    RH_WRITE(Walker), RH_READ(Position), RH_NONE(Controlled), RH_AFTER("maze:arrive"), \
        RH_BEFORE("maze:set_off")

static void flee(rh_batch *batch)
{
    seek(batch, bodies, -1);
}
RH_SYSTEM(flee, RH_PHASE_TICK, STEERED, RH_READ(Fleeing));

static void chase(rh_batch *batch)
{
    seek(batch, bodies, 1);
}
RH_SYSTEM(chase, RH_PHASE_TICK, STEERED, RH_READ(Chasing), RH_NONE(Fleeing));

static void forage(rh_batch *batch)
{
    seek(batch, food, 1);
}
RH_SYSTEM(forage,
          RH_PHASE_TICK,
          STEERED,
          RH_READ(Foraging),
          RH_NOT(RH_READ(Fleeing), RH_READ(Chasing)));

static void set_off(rh_batch *batch)
{
    const Maze *maze = rh_singleton(batch->world, Maze);
    Walker *walker = rh_write(batch, Walker);
    Velocity *velocity = rh_write(batch, Velocity);
    for (uint32_t i = 0; i < batch->count; i++) {
        if (walker[i].at_centre && is_open(maze, &walker[i], walker[i].wish, true))
            walker[i].heading = walker[i].wish;
        else if (walker[i].at_centre && !is_open(maze, &walker[i], walker[i].heading, true))
            walker[i].heading = STILL;
        velocity[i].x = across(walker[i].heading) * walker[i].pace * WALKING_SPEED;
        velocity[i].y = down(walker[i].heading) * walker[i].pace * WALKING_SPEED;
    }
}
RH_SYSTEM(set_off, RH_PHASE_TICK, RH_WRITE(Walker), RH_WRITE(Velocity));

static void stop_at_walls(rh_batch *batch)
{
    const Maze *maze = rh_singleton(batch->world, Maze);
    const Position *position = rh_read(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++)
        if (maze_tile(maze, cell_of(position[i].x), cell_of(position[i].y)) == TILE_WALL)
            rh_destroy(batch->world, batch->entities[i]);
}
RH_SYSTEM(stop_at_walls, RH_PHASE_TICK, RH_READ(Projectile), RH_READ(Position));
