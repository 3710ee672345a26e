// Building and comparing the JSON of answers.
#ifndef CONSOLE_ANSWERS_H
#define CONSOLE_ANSWERS_H

#include "layout/json_build.h"

#include <rehull/abi.h>

// These are NULL if out of memory.
json_t *json_handle(rh_entity entity);
json_t *json_microseconds(int64_t nanoseconds);

// Whether they are equal, but that numbers compare by value, and that an object in `actual` may
// have members that are not expected, unless none are.
bool json_matches(const json_t *actual, const json_t *expected);

#endif
