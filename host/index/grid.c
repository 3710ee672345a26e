// The points are sorted into a uniform grid of about two to a cell. Its bounds come from the
// quartiles of a sample, so far-flung points cannot stretch it: they go to the cells at its edge,
// which reach to infinity. A crowded cell gets a grid of its own, one level down, so clusters do
// not slow it either.
//
// A search never compares against the edge of a cell. It asks which cells the two ends of its range
// fall in, and since that function never decreases, rounding cannot lose a point.
#include "index/grid.h"

#include "base/hints.h"
#include "ecs/entity_index.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

enum {
    POINTS_PER_CELL = 2,
    CROWDED = 64, // Points in one cell.
    DEEPEST = 32, // Levels.
    SAMPLE_SIZE = 33,
};

// The square of a larger distance may be infinite.
#define LARGEST_SQUARED 1e150

typedef struct GridLevel {
    double low[AXES];
    double cells_per_unit[AXES];
    uint32_t size[AXES]; // In cells. The first axis varies fastest.
    uint32_t starts;     // In Grid.cells: for each cell its first point, and then the end.
    uint32_t children;   // In Grid.cells: for each cell its level, or zero. Zero if none has one.
} GridLevel;

ALWAYS_INLINE uint32_t cell_along(const GridLevel *level, int axis, double coordinate)
{
    double cell = (coordinate - level->low[axis]) * level->cells_per_unit[axis];
    double last = level->size[axis] - 1;
    cell = cell > 0 ? cell : 0;
    return (uint32_t)(cell < last ? cell : last);
}

// ---- Building ----

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

typedef struct Range {
    double low;
    double high;
} Range;

static Range whole_range(const GridPoint *points, uint32_t count, int axis)
{
    Range range = {points[0].at[axis], points[0].at[axis]};
    for (uint32_t i = 1; i < count; i++) {
        range.low = MIN(range.low, points[i].at[axis]);
        range.high = MAX(range.high, points[i].at[axis]);
    }
    return range;
}

static Range without_outliers(Range range, const GridPoint *points, uint32_t count, int axis)
{
    if (range.low == range.high)
        return range;
    // Steps of the golden ratio do not fall in with points that were made row by row.
    double sample[SAMPLE_SIZE];
    for (uint32_t i = 0; i < SAMPLE_SIZE; i++)
        sample[i] = points[(uint64_t)(i * 0x9e3779b9u) * count >> 32].at[axis];
    qsort(sample, SAMPLE_SIZE, sizeof *sample, compare_reals);
    double first = sample[SAMPLE_SIZE / 4];
    double third = sample[SAMPLE_SIZE * 3 / 4];
    return (Range){MAX(range.low, first - (third - first)),
                   MIN(range.high, third + (third - first))};
}

// Makes the cells as near to cubes as the extents allow. Logarithms keep the volume finite.
static void choose_sizes(GridLevel *level, const double extents[AXES], uint32_t cell_count)
{
    double log_edge = -INFINITY;
    for (int round = 0; round < AXES; round++) {
        double log_volume = 0;
        int long_axes = 0;
        for (int axis = 0; axis < AXES; axis++) {
            if (extents[axis] > 0 && log(extents[axis]) >= log_edge) {
                log_volume += log(extents[axis]);
                long_axes++;
            }
        }
        if (long_axes)
            log_edge = (log_volume - log(cell_count)) / long_axes;
    }
    for (int axis = 0; axis < AXES; axis++) {
        double size = extents[axis] > 0 ? round(exp(log(extents[axis]) - log_edge)) : 1;
        level->size[axis] = (uint32_t)MAX(1, MIN(size, cell_count));
        level->cells_per_unit[axis] = level->size[axis] > 1 ? level->size[axis] / extents[axis] : 0;
    }
}

static GridLevel shape_level(const GridPoint *points, uint32_t count)
{
    Range whole[AXES];
    Range usual[AXES];
    bool most_coincide = true;
    for (int axis = 0; axis < AXES; axis++) {
        whole[axis] = whole_range(points, count, axis);
        usual[axis] = without_outliers(whole[axis], points, count, axis);
        most_coincide &= usual[axis].low == usual[axis].high;
    }
    GridLevel level = {0};
    double extents[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        Range range = most_coincide ? whole[axis] : usual[axis];
        level.low[axis] = range.low;
        extents[axis] = MIN(range.high - range.low, DBL_MAX);
    }
    choose_sizes(&level, extents, count / POINTS_PER_CELL + 1);
    return level;
}

// Adds `count` zeroes to Grid.cells, and gives where they start.
static bool add_cells(Grid *grid, uint32_t count, uint32_t *first)
{
    if (!array_reserve(&grid->cells, count))
        return false;
    *first = grid->cells.count;
    memset(grid->cells.items + *first, 0, count * sizeof(uint32_t));
    grid->cells.count += count;
    return true;
}

// A counting sort, which keeps the order within a cell. `starts` has two spare entries.
static void sort_into_cells(Grid *grid,
                            const GridLevel *level,
                            const GridPoint *from,
                            uint32_t count,
                            uint32_t first)
{
    uint32_t *starts = grid->cells.items + level->starts;
    uint32_t *cells = grid->cell_of_point.items;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t cell = 0;
        for (int axis = AXES - 1; axis >= 0; axis--)
            cell = cell * level->size[axis] + cell_along(level, axis, from[i].at[axis]);
        cells[i] = cell;
        starts[cell + 2]++;
    }
    starts[0] = starts[1] = first;
    for (uint32_t at = 2; at < level->size[0] * level->size[1] * level->size[2] + 2; at++)
        starts[at] += starts[at - 1];
    for (uint32_t i = 0; i < count; i++)
        grid->points.items[starts[cells[i] + 1]++] = from[i];
}

// Sorts `count` points into Grid.points, from `first`.
static bool add_level(Grid *grid, const GridPoint *from, uint32_t count, uint32_t first, int depth)
{
    GridLevel level = shape_level(from, count);
    uint32_t cell_count = level.size[0] * level.size[1] * level.size[2];
    uint32_t number = grid->levels.count;
    if (!add_cells(grid, cell_count + 2, &level.starts) || !array_push(&grid->levels, level))
        return false;
    sort_into_cells(grid, &level, from, count, first);
    for (uint32_t cell = 0; depth < DEEPEST && cell < cell_count; cell++) {
        uint32_t start = grid->cells.items[level.starts + cell];
        uint32_t crowd = grid->cells.items[level.starts + cell + 1] - start;
        if (crowd <= CROWDED || crowd == count)
            continue;
        if ((!level.children && !add_cells(grid, cell_count, &level.children)) ||
            !array_reserve(&grid->scratch, crowd))
            return false;
        grid->cells.items[level.children + cell] = grid->levels.count;
        memcpy(grid->scratch.items, grid->points.items + start, crowd * sizeof(GridPoint));
        if (!add_level(grid, grid->scratch.items, crowd, start, depth + 1))
            return false;
    }
    grid->levels.items[number].children = level.children;
    return true;
}

bool grid_build(Grid *grid, const GridPoint *points, uint32_t count)
{
    grid->points.count = grid->levels.count = grid->cells.count = 0;
    if (count &&
        !(array_reserve(&grid->points, count) && array_reserve(&grid->cell_of_point, count) &&
          add_level(grid, points, count, 0, 1)))
        return false;
    grid->points.count = count;
    return true;
}

void grid_free(Grid *grid)
{
    array_free(&grid->points);
    array_free(&grid->levels);
    array_free(&grid->cells);
    array_free(&grid->scratch);
    array_free(&grid->cell_of_point);
}

// ---- Distances ----

static bool can_hold_points(const Grid *grid, const Sphere *sphere)
{
    const double *centre = sphere->centre;
    return grid->points.count && isgreaterequal(sphere->radius, 0) && isfinite(centre[0]) &&
           isfinite(centre[1]) && isfinite(centre[2]);
}

// A little more than the distance, since rounding may bring a point that far within it.
ALWAYS_INLINE double reach_of(double distance)
{
    return distance * (1 + 1e-12);
}

ALWAYS_INLINE double squared_distance(const double *a, const double *b)
{
    double x = a[0] - b[0];
    double y = a[1] - b[1];
    double z = a[2] - b[2];
    return x * x + y * y + z * z;
}

static double far_distance(const double *a, const double *b)
{
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

ALWAYS_INLINE bool is_inside(const Sphere *sphere, const double *at)
{
    if (UNLIKELY(sphere->radius > LARGEST_SQUARED))
        return far_distance(at, sphere->centre) <= sphere->radius;
    return squared_distance(at, sphere->centre) <= sphere->radius * sphere->radius;
}

// ---- All within a sphere ----

enum {
    BATCH_SIZE = 128
};

typedef struct Within {
    const Grid *grid;
    Sphere sphere;
    rh_entity *found;
    uint32_t capacity;
    uint32_t count; // Not counting the batch.
    // Every candidate is written here, and kept only if it is inside. A branch on that would go
    // wrong for one in three.
    uint32_t batch_count;
    rh_entity batch[BATCH_SIZE];
} Within;

static void hand_over_batch(Within *search)
{
    if (search->count < search->capacity)
        memcpy(search->found + search->count,
               search->batch,
               MIN(search->batch_count, search->capacity - search->count) * sizeof(rh_entity));
    search->count += search->batch_count;
    search->batch_count = 0;
}

ALWAYS_INLINE void test_points(Within *search, uint32_t first, uint32_t end)
{
    const GridPoint *points = search->grid->points.items;
    const Sphere sphere = search->sphere;
    uint32_t count = search->batch_count;
    for (uint32_t i = first; i < end; i++) {
        search->batch[count] = points[i].entity;
        count += is_inside(&sphere, points[i].at);
        if (UNLIKELY(count == BATCH_SIZE)) {
            search->batch_count = count;
            hand_over_batch(search);
            count = 0;
        }
    }
    search->batch_count = count;
}

static void search_level(Within *search, const GridLevel *level);

static void search_cells(Within *search, const GridLevel *level, uint32_t first, uint32_t last)
{
    const uint32_t *cells = search->grid->cells.items;
    for (uint32_t cell = first; cell <= last; cell++) {
        if (cells[level->children + cell])
            search_level(search, &search->grid->levels.items[cells[level->children + cell]]);
        else
            test_points(search, cells[level->starts + cell], cells[level->starts + cell + 1]);
    }
}

static void search_level(Within *search, const GridLevel *level)
{
    uint32_t low[AXES];
    uint32_t high[AXES];
    double reach = reach_of(search->sphere.radius);
    for (int axis = 0; axis < AXES; axis++) {
        low[axis] = cell_along(level, axis, search->sphere.centre[axis] - reach);
        high[axis] = cell_along(level, axis, search->sphere.centre[axis] + reach);
    }
    const uint32_t *starts = search->grid->cells.items + level->starts;
    for (uint32_t z = low[2]; z <= high[2]; z++) {
        for (uint32_t y = low[1]; y <= high[1]; y++) {
            // The points of a row of cells are side by side.
            uint32_t row = (z * level->size[1] + y) * level->size[0];
            uint32_t first = starts[row + low[0]];
            uint32_t end = starts[row + high[0] + 1];
            if (level->children && end - first > CROWDED)
                search_cells(search, level, row + low[0], row + high[0]);
            else
                test_points(search, first, end);
        }
    }
}

uint32_t grid_within(const Grid *grid, const Sphere *sphere, rh_entity *found, uint32_t capacity)
{
    if (!can_hold_points(grid, sphere))
        return 0;
    Within search;
    search.grid = grid;
    search.sphere = *sphere;
    search.found = found;
    search.capacity = capacity;
    search.count = search.batch_count = 0;
    search_level(&search, grid->levels.items);
    hand_over_batch(&search);
    return search.count;
}

// ---- The nearest ----

// Cells are visited outwards from the centre's, until they are out of reach. The reach shrinks to
// the distance of the farthest neighbour once there are enough.
typedef struct NearestSearch {
    const Grid *grid;
    const Sphere *sphere;
    Neighbour *heap; // The farthest is first.
    uint32_t capacity;
    uint32_t count;
    double reach;
} NearestSearch;

static bool is_nearer(Neighbour a, Neighbour b)
{
    if (a.distance != b.distance)
        return a.distance < b.distance;
    return entity_slot_number(a.entity) < entity_slot_number(b.entity);
}

static void replace_farthest(Neighbour *heap, uint32_t count, Neighbour neighbour)
{
    uint32_t at = 0;
    for (uint32_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && is_nearer(heap[child], heap[child + 1]);
        if (!is_nearer(neighbour, heap[child]))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = neighbour;
}

static void offer_neighbour(NearestSearch *search, Neighbour neighbour)
{
    Neighbour *heap = search->heap;
    if (search->count < search->capacity) {
        uint32_t at = search->count++;
        for (; at && is_nearer(heap[(at - 1) / 2], neighbour); at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
        heap[at] = neighbour;
    } else if (is_nearer(neighbour, heap[0])) {
        replace_farthest(heap, search->count, neighbour);
    }
    if (search->count == search->capacity)
        search->reach = reach_of(heap[0].distance);
}

static void visit_outwards(NearestSearch *search, const GridLevel *level, int axis, uint32_t base);

// With an axis below zero, `base` is the number of a cell.
static void visit(NearestSearch *search, const GridLevel *level, int axis, uint32_t base)
{
    const Grid *grid = search->grid;
    if (axis >= 0) {
        visit_outwards(search, level, axis, base);
        return;
    }
    uint32_t child = level->children ? grid->cells.items[level->children + base] : 0;
    if (child) {
        visit_outwards(search, &grid->levels.items[child], AXES - 1, 0);
        return;
    }
    const uint32_t *start = &grid->cells.items[level->starts + base];
    for (uint32_t i = start[0]; i < start[1]; i++) {
        const GridPoint *point = &grid->points.items[i];
        if (!is_inside(search->sphere, point->at))
            continue;
        double squared = squared_distance(point->at, search->sphere->centre);
        double distance =
            isinf(squared) ? far_distance(point->at, search->sphere->centre) : sqrt(squared);
        offer_neighbour(search, (Neighbour){distance, point->entity});
    }
}

static void visit_outwards(NearestSearch *search, const GridLevel *level, int axis, uint32_t base)
{
    double centre = search->sphere->centre[axis];
    uint32_t middle = cell_along(level, axis, centre);
    base *= level->size[axis];
    visit(search, level, axis - 1, base + middle);
    for (uint32_t step = 1;; step++) {
        bool goes_up = middle + step <= cell_along(level, axis, centre + search->reach);
        if (goes_up)
            visit(search, level, axis - 1, base + middle + step);
        if (cell_along(level, axis, centre - search->reach) + step <= middle)
            visit(search, level, axis - 1, base + middle - step);
        else if (!goes_up)
            return;
    }
}

uint32_t grid_nearest(const Grid *grid, const Sphere *sphere, Neighbour *found, uint32_t capacity)
{
    if (!capacity || !can_hold_points(grid, sphere))
        return 0;
    NearestSearch search = {grid, sphere, found, capacity, .reach = reach_of(sphere->radius)};
    visit_outwards(&search, grid->levels.items, AXES - 1, 0);
    for (uint32_t left = search.count; left > 1; left--) {
        Neighbour last = found[left - 1];
        found[left - 1] = found[0];
        replace_farthest(found, left - 1, last);
    }
    return search.count;
}
