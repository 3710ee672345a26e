// What makes two values equal: their bytes, leaving out padding, the payloads of NaNs and whatever
// follows a string's NUL. A bool is true or false, whatever its byte holds. Texts and lists count
// by their contents, which are in `heap`, and a handle that is not valid counts as empty.
#ifndef TYPES_VALUE_H
#define TYPES_VALUE_H

#include "types/type.h"

// Room for one value, to free. NULL if out of memory.
void *value_allocate(const Layout *layout);

bool value_equal(const Heap *heap, const Layout *layout, const void *a, const void *b);

// Equal for equal values, in every process. It never allocates.
uint64_t value_hash(const Heap *heap, const Layout *layout, const void *value, uint64_t seed);

// The part of the layout that a path such as "slots[2].count" names, with its offset from the start
// of a value. False if there is none, or if the path goes into a list.
bool layout_find_path(const Layout *layout, const char *path, Field *found);

// Zeroes the padding of an array of values. Padding holds whatever was on a plugin's stack, so
// clear it before values go into a file.
void values_clear_padding(const Type *type, void *values, size_t count);

typedef struct EntityMap {
    // Gives the handle that replaces this one, or the same. It is never asked about zero.
    rh_entity (*find)(void *user, rh_entity entity);
    void *user;
} EntityMap;

// Replaces each entity handle in an array of values. A list that may hold any is copied first, so
// other values that share it do not change. A failure sets Heap.error, and may leave some replaced.
bool values_remap_entities(Heap *heap, const Type *type, void *values, size_t count, EntityMap map);

// Copies a char array to one of another size, above zero, and fills the rest with NULs. There is
// always one, and no UTF-8 character is cut in two to make room for it.
void string_carry(const char *from, uint32_t from_size, char *to, uint32_t to_size);

#endif
