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

static unsigned char *map(const Block *block, size_t bytes)
{
    void *data =
        block->mapped
            ? mremap(block->data, block->bytes, bytes, MREMAP_MAYMOVE)
            : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return NULL;
    // A smaller column would waste most of its huge page. The advice may be refused.
    if (bytes > HUGE_PAGE)
        madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}

bool block_resize(Block *block, size_t bytes, size_t used, bool always_map)
{
    bool mapped = always_map || bytes >= SMALLEST_MAPPED;
    size_t unit = bytes > HUGE_PAGE ? HUGE_PAGE : mapped ? (size_t)getpagesize() : MAX_TYPE_ALIGN;
    bytes = round_up(bytes, unit);
    if (bytes == block->bytes)
        return true;
    unsigned char *data = mapped ? map(block, bytes) : aligned_alloc(MAX_TYPE_ALIGN, bytes);
    if (!data)
        return false;
    if (!mapped || !block->mapped) {
        if (used)
            memcpy(data, block->data, used);
        block_free(block);
    }
    *block = (Block){data, bytes, mapped};
    return true;
}

void block_free(Block *block)
{
    if (block->mapped)
        munmap(block->data, block->bytes);
    else if (block->bytes)
        free(block->data);
    *block = (Block){0};
}
