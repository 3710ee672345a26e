// Finds points by distance. A grid is a function of its points and their order alone, and so is the
// order of its results.
#ifndef INDEX_GRID_H
#define INDEX_GRID_H

#include "base/array.h"
#include "index/points.h"

// A zeroed grid is empty.
typedef struct Grid {
    Points points; // By cell.
    ARRAY(struct GridLevel) levels;
    ARRAY(uint32_t) cells; // Each level's table of where its cells start, and of their own levels.
    Points scratch;
    ARRAY(uint32_t) cell_of_point;
} Grid;

// False if out of memory. The grid is then empty.
bool grid_build(Grid *grid, const Points *points);
void grid_free(Grid *grid);

// A sphere holds nothing if its centre is not finite, or its radius is negative or NaN.
typedef struct Sphere {
    double centre[AXES];
    double radius;
} Sphere;

// Writes the first `capacity` of the entities in the sphere, and gives how many there are.
uint32_t grid_within(const Grid *grid, const Sphere *sphere, rh_entity *found, uint32_t capacity);

typedef struct Neighbour {
    double distance;
    rh_entity entity;
} Neighbour;

// Writes the nearest `capacity` of them, nearest first, and gives how many it wrote. Of two that
// are equally near, the one with the lower slot comes first.
uint32_t grid_nearest(const Grid *grid, const Sphere *sphere, Neighbour *found, uint32_t capacity);

#endif
