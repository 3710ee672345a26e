#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

typedef struct ArenaBlock {
    struct ArenaBlock *older;
    size_t size; // With this head. Each block is twice all the older ones together.
} ArenaBlock;

enum {
    FIRST_BLOCK = 512,
    WORTH_TRIMMING = 256 * 1024,
};

static void use_block(Arena *arena, ArenaBlock *block)
{
    arena->block = block;
    arena->next = (uintptr_t)(block + 1);
    arena->end = (uintptr_t)block + block->size;
}

void *arena_take_from_new_block(Arena *arena, size_t size, size_t align)
{
    if (size > SIZE_MAX / 4)
        return NULL;
    size_t bytes = FIRST_BLOCK + 2 * arena->held + size + align;
    ArenaBlock *block = malloc(bytes);
    if (!block)
        return NULL;
    *block = (ArenaBlock){.older = arena->block, .size = bytes};
    arena->held += bytes;
    use_block(arena, block);
    uintptr_t start = (arena->next + align - 1) & ~(uintptr_t)(align - 1);
    arena->next = start + size;
    return (void *)start;
}

void *arena_array(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        return NULL;
    void *memory = arena_take(arena, bytes, alignof(max_align_t));
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *memory = arena_take(arena, size, alignof(max_align_t));
    return memory && size ? memcpy(memory, bytes, size) : memory;
}

char *arena_string(Arena *arena, const char *text)
{
    return arena_substring(arena, text, strlen(text));
}

char *arena_substring(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_take(arena, length + 1, 1);
    if (!copy)
        return NULL;
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

static void free_blocks(ArenaBlock *block)
{
    while (block) {
        ArenaBlock *older = block->older;
        free(block);
        block = older;
    }
}

void arena_reset(Arena *arena)
{
    ArenaBlock *block = arena->block;
    if (!block)
        return;
    arena->busy |= block->older || arena->next - (uintptr_t)block > block->size / 8;
    free_blocks(block->older);
    block->older = NULL;
    arena->held = block->size;
    use_block(arena, block);
}

void arena_trim(Arena *arena)
{
    if (!arena->busy && arena->held > WORTH_TRIMMING)
        arena_free(arena);
    arena->busy = false;
}

void arena_free(Arena *arena)
{
    free_blocks(arena->block);
    *arena = (Arena){0};
}
