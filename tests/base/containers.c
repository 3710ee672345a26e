#include "base/arena.h"
#include "base/map.h"
#include "support/inject.h"
#include "support/scratch.h"

Test(map, agrees_with_an_array_under_random_puts_and_removals)
{
    enum {
        KEYS = 300
    };
    uint64_t model[KEYS] = {0};
    uint64_t seed = 1;
    Map map = {0};
    for (uint64_t step = 1; step < 20000; step++) {
        uint32_t key = 1 + random_below(&seed, KEYS - 1);
        MapEntry *entry = map_find(&map, key);
        cr_assert_eq(entry ? entry->number : 0, model[key]);
        model[key] = random_below(&seed, 2) ? step : 0;
        if (model[key])
            map_put(&map, key)->number = step;
        else if (entry)
            map_remove(&map, entry);
    }
    map_free(&map);
}

Test(map, a_failed_put_changes_nothing)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    StringMap map = {0};
    for (size_t i = 0; i < 4; i++)
        cr_assert(string_map_set(&map, names[i], (void *)names[i]));
    inject_failure(INJECT_MEMORY, 1);
    bool added = string_map_set(&map, "e", &map);
    cr_assert(inject_stop() && !added);
    cr_assert_eq(map.count, 4);
    cr_assert_eq(string_map_get(&map, "c"), names[2]);
    map_free(&map);
}

Test(arena, aligns_and_stops_allocating_under_a_steady_use)
{
    Arena arena = {0};
    for (int round = 0; round < 4; round++) {
        inject_failure(INJECT_MEMORY, 0);
        uintptr_t low_bits = 0;
        for (int i = 0; i < 1000; i++)
            low_bits |= (uintptr_t)arena_take(&arena, 24, 64) & 63;
        inject_stop();
        cr_assert_eq(low_bits, 0);
        arena_reset(&arena);
    }
    cr_assert_eq(inject_count(), 0);
    arena_free(&arena);
}
