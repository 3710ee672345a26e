// Compares an answer with what is expected of it.
#ifndef CONSOLE_JSON_MATCH_H
#define CONSOLE_JSON_MATCH_H

#include <jansson.h>
#include <stdbool.h>

// Whether they are equal, but that numbers compare by value, and that an object in `actual` may
// have members that are not expected, unless none are.
bool json_matches(const json_t *actual, const json_t *expected);

#endif
