// The grid against brute force, on points that are spread in every awkward way.
#include "index/grid.h"
#include "support/inject.h"
#include "support/scratch.h"

#include <float.h>
#include <math.h>

enum {
    MOST = 1500,
    SHAPES = 8,
};

typedef struct GridPoint {
    double at[AXES];
    rh_entity entity;
} GridPoint;

static double unit(uint64_t *seed)
{
    return (double)(random_next(seed) >> 11) / (1ULL << 53);
}

static double coordinate(uint64_t *seed, int shape, int axis)
{
    double sign = random_below(seed, 2) ? 1 : -1;
    switch (shape) {
    case 0:
        return unit(seed) * 100;
    case 1: // A lattice, where many are exactly on a sphere, and many in one place.
        return random_below(seed, 9);
    case 2: // Towns.
        return random_below(seed, 2) * 1e7 + unit(seed) * 20;
    case 3: // A few are far-flung.
        return random_below(seed, 20) ? unit(seed) * 50 : sign * 1e30 * unit(seed);
    case 4:
        return sign * pow(10, unit(seed) * 400 - 100);
    case 5: // Most are in one place.
        return random_below(seed, 30) ? 3 : unit(seed) * 10;
    case 6: // A line.
        return axis ? 1 : unit(seed) * 1000;
    default:
        return sign * DBL_MAX * unit(seed);
    }
}

static void scatter(GridPoint *points, uint32_t count, int shape, int axes, uint64_t *seed)
{
    for (uint32_t i = 0; i < count; i++) {
        points[i] = (GridPoint){.entity = 1ULL << 32 | i};
        for (int axis = 0; axis < axes; axis++)
            points[i].at[axis] = coordinate(seed, shape, axis);
    }
}

// The coordinates are first rounded to what the format can hold.
static Points pack(GridPoint *points, uint32_t count, PointFormat format)
{
    Points packed = {.format = format};
    cr_assert(points_reserve(&packed, count));
    for (GridPoint *point = points; packed.count < count; point++) {
        for (int axis = 0; format != THREE_DOUBLES && axis < AXES; axis++) {
            // Otherwise gcc 12 drops the rounding when it vectorises this.
            volatile float rounded = (float)fmax(-FLT_MAX, fmin(point->at[axis], FLT_MAX));
            point->at[axis] = rounded;
        }
        point_write(format, points_at(&packed, packed.count++), point->entity, point->at);
    }
    return packed;
}

static double distance(const double *a, const double *b)
{
    double plain = sqrt(pow(a[0] - b[0], 2) + pow(a[1] - b[1], 2) + pow(a[2] - b[2], 2));
    return isinf(plain) ? hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]) : plain;
}

static int by_distance(const void *left, const void *right)
{
    const Neighbour *a = left;
    const Neighbour *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return a->entity < b->entity ? -1 : 1;
}

// Criterion's assertions are too slow for inner loops.
static bool
agrees(const Grid *grid, const GridPoint *points, uint32_t count, Sphere sphere, uint32_t capacity)
{
    static Neighbour wanted[MOST];
    static Neighbour nearest[MOST];
    static rh_entity found[MOST];
    bool is_wanted[MOST] = {0};
    uint32_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        wanted[total] = (Neighbour){distance(points[i].at, sphere.centre), points[i].entity};
        is_wanted[i] = wanted[total].distance <= sphere.radius;
        total += is_wanted[i];
    }
    qsort(wanted, total, sizeof *wanted, by_distance);
    bool same = grid_within(grid, &sphere, found, MOST) == total;
    for (uint32_t i = 0; same && i < total; i++) {
        same = is_wanted[(uint32_t)found[i]];
        is_wanted[(uint32_t)found[i]] = false;
    }
    uint32_t written = total < capacity ? total : capacity;
    rh_entity first[MOST + 1] = {0};
    same = same && grid_within(grid, &sphere, first, capacity) == total && !first[written] &&
           !memcmp(first, found, written * sizeof *found) &&
           grid_nearest(grid, &sphere, nearest, capacity) == written;
    for (uint32_t i = 0; same && i < written; i++)
        same = nearest[i].entity == wanted[i].entity;
    return same;
}

Test(grid, finds_what_brute_force_finds)
{
    static const double radii[] = {0, 1, 2, 5, 12.5, 1e7, 1e29, 1e200, INFINITY, -1, NAN};
    static GridPoint points[MOST];
    Grid grid = {0};
    for (uint64_t round = 0; round < 128; round++) {
        uint64_t seed = round;
        int shape = (int)(round % SHAPES);
        int axes = 2 + (int)(round / SHAPES % 2);
        uint32_t count = random_below(&seed, round % 3 ? MOST : 20);
        scatter(points, count, shape, axes, &seed);
        PointFormat floats = axes == 2 ? TWO_FLOATS : THREE_FLOATS;
        Points packed = pack(points, count, round / SHAPES / 2 % 2 ? floats : THREE_DOUBLES);
        cr_assert(grid_build(&grid, &packed));
        points_free(&packed);
        for (int i = 0; i < 22; i++) {
            GridPoint centre;
            scatter(&centre, 1, i % 4 ? shape : 4, axes, &seed);
            Sphere sphere = {.radius = radii[i % LENGTH(radii)]};
            memcpy(sphere.centre,
                   count && i % 3 ? points[i % count].at : centre.at,
                   sizeof centre.at);
            uint32_t capacity = random_below(&seed, i % 2 ? 6 : 400);
            cr_assert(agrees(&grid, points, count, sphere, capacity), "%d, %d", (int)round, i);
        }
    }
    grid_free(&grid);
}

Test(grid, a_build_without_memory_leaves_it_empty)
{
    static GridPoint points[MOST];
    scatter(points, MOST, 2, 2, &(uint64_t){1});
    Points packed = pack(points, MOST, TWO_FLOATS);
    for (uint64_t n = 1, failed = true; failed; n++) {
        Grid grid = {0};
        inject_failure(INJECT_MEMORY, n);
        bool built = grid_build(&grid, &packed);
        failed = inject_stop();
        cr_assert_eq(built, !failed);
        cr_assert_eq(grid_within(&grid, &(Sphere){.radius = INFINITY}, NULL, 0), built ? MOST : 0);
        grid_free(&grid);
    }
    points_free(&packed);
}
