// The memory of one column. A small block comes from the heap, since a mapping for each would pass
// vm.max_map_count. A large one is mapped, so that it grows without being copied.
#ifndef ECS_BLOCK_H
#define ECS_BLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A zeroed block is empty. The data is aligned to MAX_TYPE_ALIGN.
typedef struct Block {
    unsigned char *data;
    size_t bytes;
    bool mapped;
    uint32_t margin; // Spare bytes before the data and after them, for checked mode.
} Block;

// Gives the block at least `bytes`, which may be fewer than it has, and keeps the first `used`.
// A failure leaves it as it was.
bool block_resize(Block *block, size_t bytes, size_t used, bool always_map);
// The same, with at least that margin. Unless that is zero, the block is mapped.
bool block_resize_with_margins(Block *block, size_t bytes, size_t used, size_t margin);
void block_free(Block *block);

// Its memory, with the margins.
static inline unsigned char *block_start(const Block *block)
{
    return block->data - block->margin;
}

static inline size_t block_extent(const Block *block)
{
    return block->bytes + 2 * (size_t)block->margin;
}

static inline void block_swap(Block *a, Block *b)
{
    Block was_a = *a;
    *a = *b;
    *b = was_a;
}

#endif
