// The work of the rows about indexes, which the plugin `finder` and the baselines both do.
#ifndef BENCH_FINDING_H
#define BENCH_FINDING_H

#include <stdint.h>

enum {
    FIELD_SIDE = 400, // Metres, which gives each of 20,000 about ten neighbours.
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

// Coordinates are multiples of 1/16, so that every contender's distances are exact.
static inline float first_coordinate(uint32_t number)
{
    return (float)(scrambled(number) % (FIELD_SIDE * 16)) / 16;
}

static inline float next_coordinate(float coordinate, uint32_t number)
{
    coordinate += (float)(number % 7) / 16;
    return coordinate < FIELD_SIDE ? coordinate : coordinate - FIELD_SIDE;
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
