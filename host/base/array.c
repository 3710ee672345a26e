#include "base/array.h"

bool array_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size)
{
    size_t wanted = *capacity ? (size_t)*capacity * 2 : 4;
    if (wanted < needed || wanted > UINT32_MAX)
        wanted = needed;
    size_t bytes;
    if (wanted > UINT32_MAX || __builtin_mul_overflow(wanted, item_size, &bytes))
        return false;
    void *old;
    memcpy(&old, items, sizeof old);
    void *grown = realloc(old, bytes);
    if (!grown)
        return false;
    memcpy(items, &grown, sizeof grown);
    *capacity = (uint32_t)wanted;
    return true;
}

void array_release_room(void *items, uint32_t *capacity, uint32_t count, size_t item_size)
{
    enum {
        SMALL = 64
    };
    if (*capacity <= SMALL || count >= *capacity / 4)
        return;
    uint32_t kept = 2 * count + 1;
    void *shrunk;
    memcpy(&shrunk, items, sizeof shrunk);
    shrunk = realloc(shrunk, kept * item_size);
    if (!shrunk)
        return;
    memcpy(items, &shrunk, sizeof shrunk);
    *capacity = kept;
}

void array_close_gap(void *items, uint32_t *count, uint32_t index, size_t item_size)
{
    unsigned char *gap = (unsigned char *)items + index * item_size;
    --*count;
    memmove(gap, gap + item_size, (*count - index) * item_size);
}
