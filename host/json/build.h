// Builds JSON without a check at each step. These take over `value`. If it is NULL or
// cannot be added, the container is released and becomes NULL, and later additions do nothing.
#ifndef JSON_BUILD_H
#define JSON_BUILD_H

#include <jansson.h>

static inline void json_put(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value) == 0)
        return;
    json_decref(*object);
    *object = NULL;
}

static inline void json_push(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value) == 0)
        return;
    json_decref(*array);
    *array = NULL;
}

// Adds every member of the object `value`.
static inline void json_merge(json_t **object, json_t *value)
{
    if (json_object_update_new(*object, value) == 0)
        return;
    json_decref(*object);
    *object = NULL;
}

#endif
