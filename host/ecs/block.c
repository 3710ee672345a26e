#include "ecs/block.h"

#include "base/limits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SMALLEST_MAPPED = 256 * 1024,
    HUGE_PAGE = 2 * 1024 * 1024,
};

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static unsigned char *map(const Block *block, size_t bytes, size_t margin, bool remaps)
{
    size_t whole = bytes + 2 * margin;
    unsigned char *start =
        remaps ? mremap(block_start(block), block_extent(block), whole, MREMAP_MAYMOVE)
               : mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    // A smaller column would waste most of its huge page. The advice may be refused.
    if (bytes > HUGE_PAGE)
        madvise(start, whole, MADV_HUGEPAGE);
    return start + margin;
}

static bool resize(Block *block, size_t bytes, size_t used, bool mapped, uint32_t margin)
{
    size_t unit = bytes > HUGE_PAGE ? HUGE_PAGE : mapped ? (size_t)getpagesize() : MAX_TYPE_ALIGN;
    bytes = round_up(bytes, unit);
    if (bytes == block->bytes && margin == block->margin)
        return true;
    bool remaps = mapped && block->mapped && margin == block->margin;
    unsigned char *data =
        mapped ? map(block, bytes, margin, remaps) : aligned_alloc(MAX_TYPE_ALIGN, bytes);
    if (!data)
        return false;
    if (!remaps) {
        if (used)
            memcpy(data, block->data, used);
        block_free(block);
    }
    *block = (Block){data, bytes, mapped, margin};
    return true;
}

bool block_resize(Block *block, size_t bytes, size_t used, bool always_map)
{
    bool mapped = always_map || block->margin || bytes >= SMALLEST_MAPPED;
    return resize(block, bytes, used, mapped, block->margin);
}

bool block_resize_with_margins(Block *block, size_t bytes, size_t used, size_t margin)
{
    if (!margin || !bytes)
        return block_resize(block, bytes, used, false);
    return resize(block, bytes, used, true, (uint32_t)round_up(margin, (size_t)getpagesize()));
}

void block_free(Block *block)
{
    if (block->mapped)
        munmap(block_start(block), block_extent(block));
    else if (block->bytes)
        free(block->data);
    *block = (Block){0};
}
