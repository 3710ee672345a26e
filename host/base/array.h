// Growable arrays. A zeroed array is empty, and a failed growth leaves it as it was.
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define ARRAY(T)           \
    struct {               \
        T *items;          \
        uint32_t count;    \
        uint32_t capacity; \
    }

#define ARRAY_ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))

// Makes room for `extra` more items.
#define array_reserve(array, extra)                                   \
    ((size_t)(array)->capacity - (array)->count >= (size_t)(extra) || \
     array_grow((void *)&(array)->items,                              \
                &(array)->capacity,                                   \
                (size_t)(array)->count + (extra),                     \
                ARRAY_ITEM_SIZE(array)))

#define array_push(array, ...) \
    (array_reserve(array, 1) && ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

// Keeps the order of the rest.
#define array_remove(array, index) \
    array_close_gap((array)->items, &(array)->count, index, ARRAY_ITEM_SIZE(array))

#define array_sort(array, compare)                                                               \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, ARRAY_ITEM_SIZE(array), compare) \
                        : (void)0)

// Gives back the room of an array that uses little of it.
#define array_shrink(array)                     \
    array_release_room((void *)&(array)->items, \
                       &(array)->capacity,      \
                       (array)->count,          \
                       ARRAY_ITEM_SIZE(array))

#define array_free(array) (free((array)->items), (void)memset(array, 0, sizeof *(array)))

// `items` is the address of the array's pointer.
bool array_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size);
void array_release_room(void *items, uint32_t *capacity, uint32_t count, size_t item_size);
void array_close_gap(void *items, uint32_t *count, uint32_t index, size_t item_size);

#endif
