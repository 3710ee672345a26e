// What the frozen plugins share. Like the headers in include/, these files stand for code that was
// written against release 1: a later host must run them as they are.
#ifndef SHARED_H
#define SHARED_H

#include <rehull/plugin.h>

#include <string.h>

RH_COMPONENT(Gold, "bank:gold", (int, coins, 50));
RH_SERVICE(Withdraw, "bank:withdraw", (int, amount), (int, left));

static int wrong;

static inline bool check(rh_world *world, bool holds, const char *condition, int line)
{
    if (!holds) {
        wrong++;
        rh_log(world, RH_LOG_ERROR, "wrong at line %d: %s", line, condition);
    }
    return holds;
}

#define CHECK(...) check(world, __VA_ARGS__, #__VA_ARGS__, __LINE__)
#define CHECK_FAILS(code, ...) \
    check(world, !(__VA_ARGS__) && rh_last_error(world) == (code), #__VA_ARGS__, __LINE__)

static inline bool same(const char *a, const char *b)
{
    return a && strcmp(a, b) == 0;
}

#endif
