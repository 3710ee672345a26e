#include "console/json_match.h"

static bool objects_match(const json_t *actual, const json_t *expected)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)expected, key, member) {
        if (!json_matches(json_object_get(actual, key), member))
            return false;
    }
    return json_object_size(expected) || !json_object_size(actual);
}

static bool arrays_match(const json_t *actual, const json_t *expected)
{
    for (size_t i = 0; i < json_array_size(expected); i++) {
        if (!json_matches(json_array_get(actual, i), json_array_get(expected, i)))
            return false;
    }
    return json_array_size(actual) == json_array_size(expected);
}

bool json_matches(const json_t *actual, const json_t *expected)
{
    if (json_is_object(actual) && json_is_object(expected))
        return objects_match(actual, expected);
    if (json_is_array(actual) && json_is_array(expected))
        return arrays_match(actual, expected);
    if (json_is_number(actual) && json_is_number(expected))
        return json_number_value(actual) == json_number_value(expected);
    return json_equal(actual, expected);
}
