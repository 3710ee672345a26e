// Entities with their coordinates, packed as small as holds the coordinates exactly. Building a
// grid and searching it mostly wait for memory, so the size of a point decides their speed.
#ifndef INDEX_POINTS_H
#define INDEX_POINTS_H

#include "base/hints.h"
#include "ecs/block.h"

#include <rehull/abi.h>
#include <string.h>

enum {
    AXES = 3 // In a plane, the last coordinate is zero.
};

// A point is a handle, and then its coordinates, which are finite. Each value is a point's size.
typedef enum PointFormat {
    TWO_FLOATS = sizeof(rh_entity) + 2 * sizeof(float),
    THREE_FLOATS = sizeof(rh_entity) + 3 * sizeof(float),
    THREE_DOUBLES = sizeof(rh_entity) + 3 * sizeof(double),
} PointFormat;

// Runs the statement with `format` in scope as a constant, so that each format gets its own loop.
// clang-format off
#define BY_FORMAT(given, statement) \
    do { \
        if ((given) == TWO_FLOATS) { const PointFormat format = TWO_FLOATS; statement; } \
        else if ((given) == THREE_FLOATS) { const PointFormat format = THREE_FLOATS; statement; } \
        else { const PointFormat format = THREE_DOUBLES; statement; } \
    } while (0)
// clang-format on

typedef struct Points {
    Block block;
    uint32_t count;
    PointFormat format;
} Points;

ALWAYS_INLINE int format_axes(PointFormat format)
{
    return format == TWO_FLOATS ? 2 : AXES;
}

// Makes room for `count` points in all, and keeps those that there are. False if out of memory.
static inline bool points_reserve(Points *points, uint32_t count)
{
    size_t bytes = (size_t)count * points->format;
    return bytes <= points->block.bytes || block_resize(&points->block,
                                                        bytes + bytes / 8,
                                                        (size_t)points->count * points->format,
                                                        false);
}

static inline void points_free(Points *points)
{
    block_free(&points->block);
    points->count = 0;
}

ALWAYS_INLINE unsigned char *points_at(const Points *points, size_t at)
{
    return points->block.data + at * points->format;
}

ALWAYS_INLINE rh_entity point_entity(const unsigned char *point)
{
    rh_entity entity;
    memcpy(&entity, point, sizeof entity);
    return entity;
}

ALWAYS_INLINE double point_coordinate(PointFormat format, const unsigned char *point, int axis)
{
    const unsigned char *coordinates = point + sizeof(rh_entity);
    float narrow = 0;
    double wide;
    if (format == THREE_DOUBLES)
        return *(double *)memcpy(&wide, coordinates + axis * sizeof wide, sizeof wide);
    if (axis < format_axes(format))
        memcpy(&narrow, coordinates + axis * sizeof narrow, sizeof narrow);
    return narrow;
}

// Gives whether that changed its handle or a coordinate.
ALWAYS_INLINE bool
point_write(PointFormat format, unsigned char *point, rh_entity entity, const double at[AXES])
{
    bool differs = point_entity(point) != entity;
    memcpy(point, &entity, sizeof entity);
    unsigned char *coordinates = point + sizeof entity;
    for (int axis = 0; axis < format_axes(format); axis++) {
        differs |= point_coordinate(format, point, axis) != at[axis];
        if (format == THREE_DOUBLES)
            memcpy(coordinates + axis * sizeof(double), &at[axis], sizeof(double));
        else
            memcpy(coordinates + axis * sizeof(float), &(float){(float)at[axis]}, sizeof(float));
    }
    return differs;
}

#endif
