// The values of one component in one table, side by side.
#ifndef ECS_COLUMN_H
#define ECS_COLUMN_H

#include "base/hints.h"
#include "ecs/block.h"
#include "ecs/forward.h"

#include <string.h>

typedef struct Column {
    Block block;
    uint32_t size;       // Of one value; zero for a tag.
    uint32_t row_offset; // In a packed copy of a row.
    World *world;        // Its table's.
    Component *component;
    // Counts the times that values were written in place or lent for writing, for checkpoints. A
    // system that follows its route does not count.
    uint64_t writes;
    uint64_t tracked_round; // See ecs/change_tracker.h.
    uint64_t fenced_round;  // See schedule/fences.h.
    bool lent;              // See ecs/checked.h.
} Column;

// Not NULL for a tag either, although there is nothing there to read.
ALWAYS_INLINE unsigned char *column_at(const Column *column, uint32_t row)
{
    return column->block.data + (size_t)row * column->size;
}

ALWAYS_INLINE void column_count_write(Column *column)
{
    column->writes++;
}

// Runs the statement with `size` in scope, as a constant if it is a common one, so that memcpy
// becomes a few moves. It does not run for a tag.
// clang-format off
#define BY_SIZE(bytes, statement) \
    do { \
        const size_t bytes_ = (bytes); \
        if (bytes_ == 12) { const size_t size = 12; statement; } \
        else if (bytes_ == 4) { const size_t size = 4; statement; } \
        else if (bytes_ == 8) { const size_t size = 8; statement; } \
        else if (bytes_ == 16) { const size_t size = 16; statement; } \
        else if (UNLIKELY(bytes_)) { const size_t size = bytes_; statement; } \
    } while (0)
// clang-format on

// The two may not overlap.
ALWAYS_INLINE void copy_value(void *to, const void *from, uint32_t bytes)
{
    BY_SIZE(bytes, memcpy(to, from, size));
}

// Writes one value to `count` rows.
void column_fill(const Column *column, uint32_t first, uint32_t count, const void *value);

#endif
