// Building and comparing the JSON of answers.
#ifndef CONSOLE_ANSWERS_H
#define CONSOLE_ANSWERS_H

#include <jansson.h>
#include <rehull/abi.h>

// These take the value, which may be NULL. On any failure they free the container and make it NULL,
// so a builder need only look at the end.
void json_push(json_t **array, json_t *value);
void json_put(json_t **object, const char *key, json_t *value);

// These are NULL if out of memory.
json_t *json_handle(rh_entity entity);
json_t *json_microseconds(int64_t nanoseconds);

// Whether they are equal, but that numbers compare by value, and that an object in `actual` may
// have members that are not expected, unless none are.
bool json_matches(const json_t *actual, const json_t *expected);

#endif
