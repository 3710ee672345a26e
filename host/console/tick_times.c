#include "console/tick_times.h"

#include "base/sort.h"
#include "os/clock.h"
#include "json/build.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define RATE_SPAN (2 * SECOND)

json_t *microseconds_to_json(int64_t nanoseconds)
{
    return json_real((double)nanoseconds / MICROSECOND);
}

double tick_times_rate(const TickTimes *times)
{
    uint64_t known = MIN(times->count - times->count_at_resume, TICK_WINDOW);
    if (known < 2)
        return 0;
    int64_t last = times->starts[(times->count - 1) % TICK_WINDOW];
    uint64_t gaps = 0;
    int64_t span = 0;
    while (gaps + 1 < known && span < RATE_SPAN)
        span = last - times->starts[(times->count - 1 - ++gaps) % TICK_WINDOW];
    return (double)gaps * SECOND / (double)MAX(span, 1);
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

// By nearest rank: the least time that `percent` of them do not exceed.
static json_t *percentile(const int64_t *sorted, size_t count, size_t percent)
{
    return microseconds_to_json(count ? sorted[(count * percent + 99) / 100 - 1] : 0);
}

json_t *tick_times_to_json(const TickTimes *times)
{
    size_t count = times->count < TICK_WINDOW ? times->count : TICK_WINDOW;
    int64_t sorted[TICK_WINDOW];
    memcpy(sorted, times->nanoseconds, sizeof sorted);
    qsort(sorted, count, sizeof sorted[0], compare_times);

    json_t *series = json_array();
    uint64_t first = times->count > TICK_SERIES ? times->count - TICK_SERIES : 0;
    for (uint64_t at = first; at < times->count; at++)
        json_push(&series, microseconds_to_json(times->nanoseconds[at % TICK_WINDOW]));

    json_t *json = json_object();
    json_put(&json, "samples", json_integer((json_int_t)count));
    json_put(&json, "median_us", percentile(sorted, count, 50));
    json_put(&json, "p95_us", percentile(sorted, count, 95));
    json_put(&json, "max_us", percentile(sorted, count, 100));
    json_put(&json, "series_us", series);
    return json;
}
