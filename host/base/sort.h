// Sorting and searching arrays of structs by one of their strings.
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

// Negative, zero or positive, for a comparison function.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// `member` is a pointer to a string. `items` may be NULL if there are none.
#define sort_by(member, items, count) sort_by_string(items, count, ITEM_SHAPE(items, member))
// An item of such a sorted array whose member is `text`, or NULL.
#define find_by(member, items, count, text) \
    ((__typeof__(items))find_by_string(items, count, ITEM_SHAPE(items, member), text))

#define ITEM_SHAPE(items, member) sizeof *(items), offsetof(__typeof__(*(items)), member)

void sort_by_string(void *items, size_t count, size_t size, size_t offset);
void *find_by_string(const void *items, size_t count, size_t size, size_t offset, const char *text);

// Sorts plain strings, and gives how many are left without the repeats.
uint32_t sort_without_repeats(const char **strings, uint32_t count);

#endif
