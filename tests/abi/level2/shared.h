// What the frozen plugins share. Like the headers in include/, these files stand for code that was
// written against release 1.1.0: a later host must run them as they are.
#ifndef SHARED_H
#define SHARED_H

#include <rehull/plugin.h>

#include <string.h>

RH_COMPONENT(Place, "realm:place", (float, x), (float, y));
RH_SERVICE(Toll, "realm:toll", (int, coins));

// Ends the function, which gives false, unless the condition holds.
#define NEED(...)                                                                        \
    do {                                                                                 \
        if (!(__VA_ARGS__)) {                                                            \
            rh_log(world, RH_LOG_ERROR, "wrong at line %d: %s", __LINE__, #__VA_ARGS__); \
            return false;                                                                \
        }                                                                                \
    } while (0)

#define NEED_ERROR(code, ...) NEED(!(__VA_ARGS__) && rh_last_error(world) == (code))

static inline bool same(const char *a, const char *b)
{
    return a && strcmp(a, b) == 0;
}

#endif
