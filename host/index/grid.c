// The points are sorted into a uniform grid of about four to a cell. Its bounds come from the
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
    POINTS_PER_CELL = 4,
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

// Some of a Points.
typedef struct PointSlice {
    const unsigned char *start;
    uint32_t count;
    PointFormat format;
} PointSlice;

ALWAYS_INLINE void find_ranges(PointFormat format, PointSlice points, Range ranges[AXES])
{
    Range found[AXES];
    for (int axis = 0; axis < AXES; axis++)
        found[axis].low = found[axis].high = point_coordinate(format, points.start, axis);
    for (size_t i = 1; i < points.count; i++) {
        for (int axis = 0; axis < format_axes(format); axis++) {
            double coordinate = point_coordinate(format, points.start + i * format, axis);
            found[axis].low = MIN(found[axis].low, coordinate);
            found[axis].high = MAX(found[axis].high, coordinate);
        }
    }
    memcpy(ranges, found, sizeof found);
}

static Range without_outliers(Range range, PointSlice points, int axis)
{
    if (range.low == range.high)
        return range;
    // Steps of the golden ratio do not fall in with points that were made row by row.
    double sample[SAMPLE_SIZE];
    for (uint32_t i = 0; i < SAMPLE_SIZE; i++) {
        size_t at = (uint64_t)(i * 0x9e3779b9u) * points.count >> 32;
        sample[i] = point_coordinate(points.format, points.start + at * points.format, axis);
    }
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

static GridLevel shape_level(PointSlice points)
{
    Range whole[AXES];
    Range usual[AXES];
    bool most_coincide = true;
    BY_FORMAT(points.format, find_ranges(format, points, whole));
    for (int axis = 0; axis < AXES; axis++) {
        usual[axis] = without_outliers(whole[axis], points, axis);
        most_coincide &= usual[axis].low == usual[axis].high;
    }
    GridLevel level = {0};
    double extents[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        Range range = most_coincide ? whole[axis] : usual[axis];
        level.low[axis] = range.low;
        extents[axis] = MIN(range.high - range.low, DBL_MAX);
    }
    choose_sizes(&level, extents, points.count / POINTS_PER_CELL + 1);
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
ALWAYS_INLINE void
sort_into_cells(PointFormat format, Grid *grid, GridLevel level, PointSlice from, uint32_t first)
{
    enum {
        LOOK_AHEAD = 16
    };
    uint32_t *starts = grid->cells.items + level.starts;
    uint32_t *cells = grid->cell_of_point.items;
    for (size_t i = 0; i < from.count; i++) {
        const unsigned char *point = from.start + i * format;
        uint32_t cell = 0;
        for (int axis = format_axes(format) - 1; axis >= 0; axis--)
            cell = cell * level.size[axis] +
                   cell_along(&level, axis, point_coordinate(format, point, axis));
        cells[i] = cell;
        starts[cell + 2]++;
    }
    starts[0] = starts[1] = first;
    for (uint32_t at = 2; at < level.size[0] * level.size[1] * level.size[2] + 2; at++)
        starts[at] += starts[at - 1];
    unsigned char *to = grid->points.block.data;
    for (size_t i = 0; i < from.count; i++) {
        if (i + LOOK_AHEAD < from.count)
            __builtin_prefetch(to + (size_t)starts[cells[i + LOOK_AHEAD] + 1] * format, 1);
        memcpy(to + (size_t)starts[cells[i] + 1]++ * format, from.start + i * format, format);
    }
}

// Sorts the points into Grid.points, from `first`.
static bool add_level(Grid *grid, PointSlice from, uint32_t first, int depth)
{
    GridLevel level = shape_level(from);
    uint32_t cell_count = level.size[0] * level.size[1] * level.size[2];
    uint32_t number = grid->levels.count;
    if (!add_cells(grid, cell_count + 2, &level.starts) || !array_push(&grid->levels, level))
        return false;
    BY_FORMAT(from.format, sort_into_cells(format, grid, level, from, first));
    for (uint32_t cell = 0; depth < DEEPEST && cell < cell_count; cell++) {
        uint32_t start = grid->cells.items[level.starts + cell];
        uint32_t crowd = grid->cells.items[level.starts + cell + 1] - start;
        if (crowd <= CROWDED || crowd == from.count)
            continue;
        if ((!level.children && !add_cells(grid, cell_count, &level.children)) ||
            !points_reserve(&grid->scratch, crowd))
            return false;
        grid->cells.items[level.children + cell] = grid->levels.count;
        PointSlice inner = {grid->scratch.block.data, crowd, from.format};
        memcpy(grid->scratch.block.data,
               points_at(&grid->points, start),
               (size_t)crowd * from.format);
        if (!add_level(grid, inner, start, depth + 1))
            return false;
    }
    grid->levels.items[number].children = level.children;
    return true;
}

bool grid_build(Grid *grid, const Points *points)
{
    uint32_t count = points->count;
    grid->points.count = grid->levels.count = grid->cells.count = 0;
    grid->points.format = grid->scratch.format = points->format;
    if (count &&
        !(points_reserve(&grid->points, count) && array_reserve(&grid->cell_of_point, count) &&
          add_level(grid, (PointSlice){points->block.data, count, points->format}, 0, 1)))
        return false;
    grid->points.count = count;
    return true;
}

void grid_free(Grid *grid)
{
    points_free(&grid->points);
    array_free(&grid->levels);
    array_free(&grid->cells);
    points_free(&grid->scratch);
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

// In a plane, the centre's last coordinate is zero too.
ALWAYS_INLINE double
squared_distance(PointFormat format, const unsigned char *point, const double *centre)
{
    double x = point_coordinate(format, point, 0) - centre[0];
    double y = point_coordinate(format, point, 1) - centre[1];
    double z = point_coordinate(format, point, 2) - centre[2];
    return format == TWO_FLOATS ? x * x + y * y : x * x + y * y + z * z;
}

static double far_distance(PointFormat format, const unsigned char *point, const double *centre)
{
    return hypot(hypot(point_coordinate(format, point, 0) - centre[0],
                       point_coordinate(format, point, 1) - centre[1]),
                 point_coordinate(format, point, 2) - centre[2]);
}

ALWAYS_INLINE bool is_inside(PointFormat format, const unsigned char *point, const Sphere *sphere)
{
    if (UNLIKELY(sphere->radius > LARGEST_SQUARED))
        return far_distance(format, point, sphere->centre) <= sphere->radius;
    return squared_distance(format, point, sphere->centre) <= sphere->radius * sphere->radius;
}

// ---- All within a sphere ----

enum {
    BATCH_SIZE = 128,
    MOST_RUNS = 16,
    CACHE_LINE = 64,
};

// A search first lists runs of points and prefetches them, so that their cache misses overlap.
typedef struct Within {
    const Grid *grid;
    const Sphere *sphere;
    rh_entity *found;
    uint32_t capacity;
    uint32_t count;
    uint32_t run_count;
    struct Run {
        const unsigned char *start;
        const unsigned char *end;
    } runs[MOST_RUNS];
} Within;

static void hand_over(Within *search, const rh_entity *batch, uint32_t count)
{
    if (search->count < search->capacity)
        memcpy(search->found + search->count,
               batch,
               MIN(count, search->capacity - search->count) * sizeof(rh_entity));
    search->count += count;
}

ALWAYS_INLINE void test_points(PointFormat format, Within *search)
{
    // Every candidate is written here, and kept only if it is inside. A branch on that would go
    // wrong for one in three.
    rh_entity batch[BATCH_SIZE];
    uint32_t count = 0;
    const Sphere sphere = *search->sphere;
    for (const struct Run *run = search->runs; run < search->runs + search->run_count; run++) {
        for (const unsigned char *point = run->start; point < run->end; point += format) {
            batch[count] = point_entity(point);
            count += is_inside(format, point, &sphere);
            if (UNLIKELY(count == BATCH_SIZE)) {
                hand_over(search, batch, count);
                count = 0;
            }
        }
    }
    hand_over(search, batch, count);
}

static void test_runs(Within *search)
{
    BY_FORMAT(search->grid->points.format, test_points(format, search));
    search->run_count = 0;
}

ALWAYS_INLINE void add_run(Within *search, uint32_t first, uint32_t end)
{
    const Points *points = &search->grid->points;
    struct Run run = {points_at(points, first), points_at(points, end)};
    __builtin_prefetch(run.start);
    __builtin_prefetch((const void *)((uintptr_t)run.start + CACHE_LINE));
    __builtin_prefetch((const void *)((uintptr_t)run.end - 1));
    search->runs[search->run_count++] = run;
    if (UNLIKELY(search->run_count == MOST_RUNS))
        test_runs(search);
}

static void search_level(Within *search, const GridLevel *level);

static void search_cells(Within *search, const GridLevel *level, uint32_t first, uint32_t last)
{
    const uint32_t *cells = search->grid->cells.items;
    for (uint32_t cell = first; cell <= last; cell++) {
        if (cells[level->children + cell])
            search_level(search, &search->grid->levels.items[cells[level->children + cell]]);
        else
            add_run(search, cells[level->starts + cell], cells[level->starts + cell + 1]);
    }
}

static void search_level(Within *search, const GridLevel *level)
{
    uint32_t low[AXES] = {0};
    uint32_t high[AXES] = {0};
    double reach = reach_of(search->sphere->radius);
    for (int axis = 0; axis < format_axes(search->grid->points.format); axis++) {
        low[axis] = cell_along(level, axis, search->sphere->centre[axis] - reach);
        high[axis] = cell_along(level, axis, search->sphere->centre[axis] + reach);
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
                add_run(search, first, end);
        }
    }
}

uint32_t grid_within(const Grid *grid, const Sphere *sphere, rh_entity *found, uint32_t capacity)
{
    if (!can_hold_points(grid, sphere))
        return 0;
    Within search; // An initialiser would clear the runs.
    search.grid = grid;
    search.sphere = sphere;
    search.found = found;
    search.capacity = capacity;
    search.count = search.run_count = 0;
    search_level(&search, grid->levels.items);
    test_runs(&search);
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
    PointFormat format = grid->points.format;
    const double *centre = search->sphere->centre;
    for (uint32_t i = start[0]; i < start[1]; i++) {
        const unsigned char *point = points_at(&grid->points, i);
        if (!is_inside(format, point, search->sphere))
            continue;
        double squared = squared_distance(format, point, centre);
        double distance = isinf(squared) ? far_distance(format, point, centre) : sqrt(squared);
        offer_neighbour(search, (Neighbour){distance, point_entity(point)});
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
