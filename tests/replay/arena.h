// A small game with one of each kind of input, for the tests of replay.
#ifndef REPLAY_ARENA_H
#define REPLAY_ARENA_H

#include "support/host.h"
#include "support/live.h"

// Compiles it to NAME.so, beside its data file. `flags` may define FIELDS of arena:health, and
// POISON, the amount that a poisoned entity loses each tick.
const char *arena_build(const char *name, const char *const *flags);
#define arena(name, ...) arena_build(name, WORDS(__VA_ARGS__))
#define plain_arena() arena("plain", "-DPLAIN")

// A host in this process that can replay, with that build, `hero` and `troll`, at tick 0.
TestHost *arena_host(const char *build);

// Plays some ticks with seeded inputs, and writes the world hash at the end of each to
// hashes[tick].
void arena_play(TestHost *host, uint64_t seed, uint32_t ticks, const char **hashes);

#endif
