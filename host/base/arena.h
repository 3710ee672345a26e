// Memory that is freed all at once. A zeroed arena is empty, and nothing in it ever moves.
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/hints.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Arena {
    struct ArenaBlock *block; // The newest, which leads to the others.
    uintptr_t next;
    uintptr_t end;
    size_t held; // Bytes in all blocks.
    bool busy;   // Much of it has been used since it was last trimmed.
} Arena;

void *arena_take_from_new_block(Arena *arena, size_t size, size_t align);

// Uninitialised bytes, or NULL. `align` is a power of two.
static inline void *arena_take(Arena *arena, size_t size, size_t align)
{
    uintptr_t start = (arena->next + align - 1) & ~(uintptr_t)(align - 1);
    if (UNLIKELY(start >= arena->end || size > arena->end - start))
        return arena_take_from_new_block(arena, size, align);
    arena->next = start + size;
    return (void *)start;
}

// Zeroed, and aligned for any standard type. Not NULL for a count of zero.
void *arena_array(Arena *arena, size_t count, size_t size);
#define arena_new(arena, T, count) ((T *)arena_array(arena, count, sizeof(T)))

void *arena_copy(Arena *arena, const void *bytes, size_t size);
char *arena_string(Arena *arena, const char *text);
char *arena_substring(Arena *arena, const char *text, size_t length);

// Forgets the contents and keeps the largest block, so that a steady use stops allocating.
void arena_reset(Arena *arena);
// For an arena that is reset: frees it if it has been far larger than its uses since the last call.
void arena_trim(Arena *arena);
void arena_free(Arena *arena);

#endif
