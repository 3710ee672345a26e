// The work of the rows about indexes, which the plugin `finder` and the baselines both do.
#ifndef BENCH_FINDING_H
#define BENCH_FINDING_H

#include <stdint.h>

enum {
    SIGHT = 5,
    MOST_SEEN = 64,
    LOOKUPS = 200000, // In a tick.
};

static inline uint32_t scrambled(uint32_t number)
{
    number = (number ^ number >> 16) * 0x7feb352dU;
    number = (number ^ number >> 15) * 0x846ca68bU;
    return number ^ number >> 16;
}

// Entity number `i` has the key scrambled(i).
static inline uint32_t wanted_key(uint32_t lookup, uint32_t count)
{
    return scrambled((uint32_t)((uint64_t)scrambled(lookup) * count >> 32));
}

// In metres. Each walker gets 8 square metres, and so about ten neighbours: 20,000 get 400 by 400.
static inline uint32_t side_for_walkers(uint32_t walkers)
{
    uint32_t side = SIGHT;
    while (side * side < 8 * walkers)
        side += SIGHT;
    return side;
}

// Coordinates are multiples of 1/16, so that every contender's distances are exact.
static inline float first_coordinate(uint32_t number, uint32_t side)
{
    return (float)(scrambled(number) % (side * 16)) / 16;
}

static inline float next_coordinate(float coordinate, uint32_t number, uint32_t side)
{
    coordinate += (float)(number % 7) / 16;
    return coordinate < (float)side ? coordinate : coordinate - (float)side;
}

#ifdef __cplusplus
extern "C" {
#endif

// The baselines. A tick adds to the sum of the numbers of the entities that were found.
typedef struct Finder Finder;
Finder *finder_with_map(uint32_t count);
Finder *finder_with_grid(uint32_t count);
uint64_t finder_tick(Finder *finder);
void finder_free(Finder *finder);

#ifdef __cplusplus
}
#endif

#endif
