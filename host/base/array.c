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

void array_close_gap(void *items, uint32_t *count, uint32_t index, size_t item_size)
{
    unsigned char *gap = (unsigned char *)items + index * item_size;
    --*count;
    memmove(gap, gap + item_size, (*count - index) * item_size);
}
