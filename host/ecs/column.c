#include "ecs/column.h"

void column_fill(const Column *column, uint32_t first, uint32_t count, const void *value)
{
    enum {
        LARGEST_STEP = 8192
    };
    size_t total = (size_t)count * column->size;
    if (!total)
        return;
    unsigned char *start = memcpy(column_at(column, first), value, column->size);
    for (size_t done = column->size, step = done; done < total;) {
        size_t bytes = step < total - done ? step : total - done;
        memcpy(start + done, start, bytes);
        done += bytes;
        step = done <= LARGEST_STEP ? done : step;
    }
}
