// Arrays of pointers by id, in which a free id holds a `placeholder`. The lowest free id is used
// first. `*cursor` is where to look for it: no id from one up to there is free.
#ifndef ECS_IDS_H
#define ECS_IDS_H

#include "base/array.h"

// Moves the cursor to the next id to use, and makes room for it. False if out of memory.
#define ids_reserve(array, placeholder, cursor) \
    (ids_seek((array)->items, (array)->count, placeholder, cursor), array_reserve(array, 1))

static inline void
ids_seek(const void *items, uint32_t count, const void *placeholder, uint32_t *cursor)
{
    const char *bytes = items;
    while (*cursor < count &&
           memcmp(bytes + *cursor * sizeof placeholder, &placeholder, sizeof placeholder) != 0)
        ++*cursor;
}

// Gives the reserved id to the item.
#define ids_put(array, cursor, item) \
    ((array)->count += *(cursor) == (array)->count, (array)->items[(*(cursor))++] = (item))

// After ids were freed: drops the free ones at the end, and rewinds the cursor.
#define ids_shrink(array, placeholder, cursor)                                            \
    do {                                                                                  \
        while ((array)->count > 1 && (array)->items[(array)->count - 1] == (placeholder)) \
            (array)->count--;                                                             \
        array_shrink(array);                                                              \
        *(cursor) = 1;                                                                    \
    } while (0)

#endif
