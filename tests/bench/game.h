// The rules of the game that the plugin `game` and game_entt.cpp both play. No result depends on
// the order in which agents are visited, so each side may keep them as it likes.
#ifndef BENCH_GAME_H
#define BENCH_GAME_H

#include "finding.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum {
    AREA_PER_AGENT = 8, // Square metres, which puts about ten within SIGHT.
    REACH = 2,
    LOOK_PERIOD = 8, // This and the next three are in ticks.
    RELOAD_TICKS = 30,
    BURN_TICKS = 20,
    CHILL_TICKS = 40,
    ARMOUR = 12,
    MOST_ITEMS = 2,
};

#define STRIDE 0.0625F // Metres in a tick.

typedef struct Vec {
    float x;
    float y;
} Vec;

typedef enum Element {
    STEEL,
    FIRE,
    FROST,
} Element;

static inline float field_side(uint32_t agents)
{
    return ceilf(sqrtf((float)agents * AREA_PER_AGENT));
}

// ---- Birth ----

// Ids start below the number of agents, and each successor's is greater by that number.
typedef struct Recruit {
    Vec at;
    uint32_t team;
    int32_t health;
    uint32_t element;
    uint32_t reload;
    bool is_armoured; // It then carries a shield as well as a sword.
} Recruit;

static inline uint32_t roll(uint32_t id, uint32_t trait, uint32_t sides)
{
    return scrambled(scrambled(id) + trait) % sides;
}

static inline Recruit recruit_for(uint32_t id, float side)
{
    uint32_t element = roll(id, 0, 8);
    Recruit recruit = {
        {(float)roll(id, 1, 1 << 20) / (1 << 20) * side,
         (float)roll(id, 2, 1 << 20) / (1 << 20) * side},
        roll(id, 3, 2),
        20 + (int32_t)roll(id, 4, 160),
        element <= FROST ? element : (uint32_t)STEEL,
        roll(id, 5, RELOAD_TICKS),
        roll(id, 6, 3) == 0,
    };
    return recruit;
}

static inline Vec item_offset(uint32_t item)
{
    Vec offset = {item ? -0.25F : 0.25F, 0.125F};
    return offset;
}

// ---- Looking around ----

#define NO_ENEMY UINT64_MAX

static inline bool looks_now(uint32_t id, uint32_t tick)
{
    return (id + tick) % LOOK_PERIOD == 0;
}

static inline float squared_gap(Vec a, Vec b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

static inline uint32_t float_bits(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

// The enemy of least rank is the target: the nearest, and of those the one with the least id.
static inline uint64_t enemy_rank(float squared, uint32_t id)
{
    return (uint64_t)float_bits(squared) << 32 | id;
}

// ---- Moving ----

static inline Vec wander(uint32_t id, uint32_t tick)
{
    uint32_t bits = scrambled(id + tick / 64);
    Vec step = {((float)(bits & 255) - 127.5F) * (STRIDE / 128),
                ((float)(bits >> 24) - 127.5F) * (STRIDE / 128)};
    return step;
}

// It runs at its target, and circles it once it is within reach.
static inline Vec chase(Vec from, Vec to, bool is_in_reach)
{
    float scale = STRIDE / (sqrtf(squared_gap(from, to)) + 0.01F);
    Vec ahead = {(to.x - from.x) * scale, (to.y - from.y) * scale};
    Vec step = {is_in_reach ? -ahead.y : ahead.x, is_in_reach ? ahead.x : ahead.y};
    return step;
}

static inline float kept_within(float coordinate, float side)
{
    coordinate = coordinate > 0 ? coordinate : 0;
    return coordinate < side ? coordinate : side;
}

static inline Vec moved(Vec at, Vec step, float side)
{
    Vec next = {kept_within(at.x + step.x, side), kept_within(at.y + step.y, side)};
    return next;
}

// ---- Fighting ----

// The agent counts among its own allies.
static inline int32_t damage_with(uint32_t allies)
{
    return 8 + (int32_t)allies;
}

// ---- The checksum ----

// The checksum is the sum of these, over every value of every agent and item.
typedef enum Fact {
    FACT_PLACE,
    FACT_STEP,
    FACT_TARGET,
    FACT_ALLIES,
    FACT_RELOAD,
    FACT_HEALTH,
    FACT_BURNING,
    FACT_CHILLED,
    FACT_ITEM,
} Fact;

static inline uint64_t fact(uint32_t id, Fact kind, uint32_t value)
{
    return scrambled(scrambled(scrambled(id) + kind) + value);
}

static inline uint64_t vec_fact(uint32_t id, Fact kind, Vec value)
{
    return fact(id, kind, scrambled(float_bits(value.x)) + float_bits(value.y));
}

typedef struct Outcome {
    uint64_t checksum;
    uint64_t hits; // That armour did not stop.
    uint64_t deaths;
} Outcome;

#ifdef __cplusplus
extern "C" {
#endif

// NULL if this build has no EnTT, or no OpenMP for more threads than one.
typedef struct EnttGame EnttGame;
EnttGame *entt_game_open(uint32_t agents, uint32_t threads);
void entt_game_tick(EnttGame *game);
Outcome entt_game_outcome(const EnttGame *game);
void entt_game_close(EnttGame *game);

#ifdef __cplusplus
}
#endif

#endif
