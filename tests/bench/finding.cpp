// std::unordered_map, and a uniform grid that is rebuilt each tick.
#include "finding.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

namespace
{

struct Walker {
    float x;
    float y;
    uint64_t entity;
};

} // namespace

struct Finder {
    std::unordered_map<uint32_t, uint64_t> by_key;
    uint32_t lookups = 0;
    uint32_t side = 0;
    std::vector<Walker> walkers;
    std::vector<Walker> by_cell;
    std::vector<uint32_t> starts;
    uint64_t sum = 0;
};

Finder *finder_with_map(uint32_t count)
{
    auto *finder = new Finder;
    for (uint32_t i = 0; i < count; i++)
        finder->by_key[scrambled(i)] = i;
    return finder;
}

Finder *finder_with_grid(uint32_t count)
{
    auto *finder = new Finder;
    const uint32_t side = finder->side = side_for_walkers(count);
    for (uint32_t i = 0; i < count; i++)
        finder->walkers.push_back(
            {first_coordinate(2 * i, side), first_coordinate(2 * i + 1, side), i});
    finder->by_cell.resize(count);
    return finder;
}

static int cell_along(float coordinate)
{
    return static_cast<int>(coordinate / SIGHT);
}

static void rebuild_grid(Finder *finder)
{
    const int cells_across = static_cast<int>(finder->side / SIGHT);
    std::vector<uint32_t> &starts = finder->starts;
    starts.assign(cells_across * cells_across + 2, 0);
    for (const Walker &walker : finder->walkers)
        starts[cell_along(walker.y) * cells_across + cell_along(walker.x) + 2]++;
    for (size_t i = 1; i < starts.size(); i++)
        starts[i] += starts[i - 1];
    for (const Walker &walker : finder->walkers)
        finder->by_cell[starts[cell_along(walker.y) * cells_across + cell_along(walker.x) + 1]++] =
            walker;
}

static uint32_t find_neighbours(const Finder *finder, const Walker &centre, uint64_t *found)
{
    const int cells_across = static_cast<int>(finder->side / SIGHT);
    int left = std::max(cell_along(centre.x) - 1, 0);
    int right = std::min(cell_along(centre.x) + 1, cells_across - 1);
    int last_row = std::min(cell_along(centre.y) + 1, cells_across - 1);
    uint32_t count = 0;
    for (int row = std::max(cell_along(centre.y) - 1, 0); row <= last_row; row++) {
        uint32_t end = finder->starts[row * cells_across + right + 1];
        for (uint32_t i = finder->starts[row * cells_across + left]; i < end; i++) {
            const Walker &other = finder->by_cell[i];
            float x = other.x - centre.x;
            float y = other.y - centre.y;
            if (x * x + y * y <= SIGHT * SIGHT && count < MOST_SEEN)
                found[count++] = other.entity;
        }
    }
    return count;
}

static void tick_walkers(Finder *finder)
{
    for (Walker &walker : finder->walkers) {
        walker.x = next_coordinate(walker.x, static_cast<uint32_t>(walker.entity), finder->side);
        walker.y =
            next_coordinate(walker.y, static_cast<uint32_t>(walker.entity) / 7, finder->side);
    }
    rebuild_grid(finder);
    for (const Walker &walker : finder->walkers) {
        uint64_t found[MOST_SEEN];
        uint32_t count = find_neighbours(finder, walker, found);
        for (uint32_t i = 0; i < count; i++)
            finder->sum += found[i];
    }
}

uint64_t finder_tick(Finder *finder)
{
    auto count = static_cast<uint32_t>(finder->by_key.size());
    for (uint32_t i = 0; count && i < LOOKUPS; i++)
        finder->sum += finder->by_key.find(wanted_key(finder->lookups++, count))->second;
    if (!count)
        tick_walkers(finder);
    return finder->sum;
}

void finder_free(Finder *finder)
{
    delete finder;
}
