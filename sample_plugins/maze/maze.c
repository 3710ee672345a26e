// The board: the map, its pellets and the score.
#include "maze.h"
#include "combat/combat.h"
#include "creatures.h"
#include "motion/cast.h"
#include "motion/nearest.h"
#include "players/players.h"

#include <string.h>

RH_PLUGIN("maze", "1.0.0");
RH_DEPENDS("motion", "^1.0");
RH_DEPENDS("mana", "^1.0");
RH_DEPENDS("combat", "^1.0");
RH_DEPENDS("players", "^1.0");
RH_DEPENDS("interactions", "^1.0");
RH_PREFABS("creatures.json");

// Knock down a wall and save. A dot is a pellet, and an 'o' is a power pellet.
static const char MAP[FIELD_HEIGHT][FIELD_WIDTH + 1] = {
    "#######################################",
    "#o........#........o#                 #",
    "#.###.###.#.###.###.#                 #",
    "#...................#                 #",
    "#.###.#.#####.#.###.#                 #",
    "#.....#...#...#.....#                 #",
    "#####.### # ###.#####                 #",
    "#.....#       #.....=                 #",
    "#.###.# ##### #.###.#                 #",
    "#...#..... .....#...#                 #",
    "###.#.#.#####.#.#.###                 #",
    "#.....#...#...#.....#                 #",
    "#.#######.#.#######.#                 #",
    "#o.................o#                 #",
    "#######################################",
};

RH_MIGRATE(Pellet); // Nothing else tells a pellet from other things, to sweep it up by.

static const float PICK_UP_RANGE = 0.5F;

RH_QUERY(pellets, RH_READ(Pellet));
RH_QUERY(treasures, RH_READ(Position), RH_ANY(RH_READ(Pellet), RH_READ(Drop)));

static bool is_pellet(char tile)
{
    return tile == '.' || tile == 'o';
}

// False if the map has none.
static bool lay_pellets(rh_world *world)
{
    Position positions[FIELD_WIDTH * FIELD_HEIGHT];
    Pellet kinds[FIELD_WIDTH * FIELD_HEIGHT];
    Look looks[FIELD_WIDTH * FIELD_HEIGHT];
    uint32_t count = 0;
    for (int y = 0; y < FIELD_HEIGHT; y++) {
        for (int x = 0; x < FIELD_WIDTH; x++) {
            if (!is_pellet(MAP[y][x]))
                continue;
            positions[count] = (Position){.x = x, .y = y};
            kinds[count] = (Pellet){.power = MAP[y][x] == 'o'};
            looks[count++] = (Look){.glyph = {MAP[y][x]}, .colour = WHITE, .layer = GROUND};
        }
    }
    return count > 0 &&
           rh_spawn_many(world, count, NULL, (Position, positions), (Pellet, kinds), (Look, looks));
}

static void pick_up(rh_batch *batch)
{
    rh_world *world = batch->world;
    const Position *position = rh_read(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++) {
        const rh_entity treasure = nearest(world, treasures, &position[i], PICK_UP_RANGE, 0);
        Score *score = treasure ? rh_singleton_mut(world, Score) : NULL;
        if (!score)
            continue;
        const Drop *drop = rh_get(world, treasure, Drop);
        const Pellet *pellet = rh_get(world, treasure, Pellet);
        score->points += drop ? drop->coins : 1;
        if (pellet && pellet->power)
            frighten_ghosts(world);
        rh_destroy(world, treasure);
    }
}
RH_SYSTEM(pick_up, RH_PHASE_POST_TICK, RH_READ(Player), RH_READ(Position));

// It matches the singletons of a world that has a maze.
static void next_level(rh_batch *batch)
{
    if (rh_count(batch->world, pellets) == 0 && lay_pellets(batch->world))
        rh_write(batch, Score)->level++;
}
RH_SYSTEM(next_level, RH_PHASE_POST_TICK, RH_READ(Maze), RH_WRITE(Score));

static bool destroy_all(rh_batch *batch, void *unused)
{
    (void)unused;
    rh_destroy_many(batch->world, batch->entities, batch->count);
    return true;
}

static bool start(rh_world *world, rh_load_reason reason)
{
    Maze maze = {0};
    for (int y = 0; y < FIELD_HEIGHT; y++)
        for (int x = 0; x < FIELD_WIDTH; x++)
            maze.rows[y].tiles[x] = is_pellet(MAP[y][x]) || !MAP[y][x] ? TILE_FLOOR : MAP[y][x];
    const bool new_walls = memcmp(&maze, rh_singleton(world, Maze), sizeof maze) != 0;
    const rh_entity singletons = rh_named(world, RH_SINGLETONS);
    rh_set(world, singletons, Maze, maze);
    rh_add(world, singletons, Score);
    if (new_walls || DROPPED(world, Position) || DROPPED(world, Look)) {
        rh_each(world, pellets, destroy_all, NULL);
        lay_pellets(world);
    }
    cast_creatures(world, reason);
    return true;
}
RH_ON_LOAD(start);
