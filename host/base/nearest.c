// Edit distance, blind to ASCII case, in which swapping two neighbours is one edit.
#include "base/nearest.h"

#include <string.h>
#include <strings.h>

enum {
    LONGEST = 255
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static bool same(const char *a, const char *b)
{
    return strncasecmp(a, b, 1) == 0;
}

static size_t distance_between(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST + 1];
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = above[j - 1] + !same(&a[i - 1], &b[j - 1]);
            row[j] = least(replaced, least(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same(&a[i - 1], &b[j - 2]) && same(&a[i - 2], &b[j - 1]))
                row[j] = least(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void nearest_offer(Nearest *nearest, const char *name)
{
    size_t typed_length = strnlen(nearest->typed, LONGEST + 1);
    size_t length = strnlen(name, LONGEST + 1);
    if (typed_length > LONGEST || length > LONGEST)
        return;
    size_t distance = distance_between(nearest->typed, typed_length, name, length);
    // A key typed without its plugin is one slip.
    const char *colon = strchr(name, ':');
    if (colon && strcasecmp(colon + 1, nearest->typed) == 0)
        distance = 1;
    if (distance > 1 + typed_length / 4)
        return;
    bool wins_tie =
        nearest->best && distance == nearest->distance && strcmp(name, nearest->best) < 0;
    if (!nearest->best || distance < nearest->distance || wins_tie) {
        nearest->best = name;
        nearest->distance = distance;
    }
}

void nearest_suggest(const Nearest *nearest, Diag *diag)
{
    if (nearest->best)
        diag_append(diag, "; did you mean '%s'?", nearest->best);
}
