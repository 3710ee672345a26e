#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

static int compare_members(const void *a, const void *b, void *offset)
{
    size_t at = *(const size_t *)offset;
    return strcmp(*(const char *const *)((const char *)a + at),
                  *(const char *const *)((const char *)b + at));
}

void sort_by_string(void *items, size_t count, size_t size, size_t offset)
{
    if (count > 1)
        qsort_r(items, count, size, compare_members, &offset);
}

static int compare_text_to_member(const void *text, const void *member)
{
    return strcmp(text, *(const char *const *)member);
}

void *find_by_string(const void *items, size_t count, size_t size, size_t offset, const char *text)
{
    if (!count)
        return NULL;
    char *member = bsearch(text, (const char *)items + offset, count, size, compare_text_to_member);
    return member ? member - offset : NULL;
}

uint32_t sort_without_repeats(const char **strings, uint32_t count)
{
    sort_by_string(strings, count, sizeof *strings, 0);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!kept || strcmp(strings[kept - 1], strings[i]) != 0)
            strings[kept++] = strings[i];
    }
    return kept;
}
