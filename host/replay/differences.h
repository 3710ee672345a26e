// Where two hosts' worlds differ. Components are matched by key, and fields by name: one that only
// one side declares is passed over, and so are transient components.
#ifndef REPLAY_DIFFERENCES_H
#define REPLAY_DIFFERENCES_H

#include "base/text.h"
#include "ecs/ecs.h"

#include <jansson.h>

enum {
    MAX_DIFFERENCES = 256
};

typedef struct Difference {
    rh_entity entity;
    const char *key; // NULL if the entity lives on one side only. It lasts as long as its Ecs.
} Difference;

typedef ARRAY(Difference) Differences;

// Adds the first MAX_DIFFERENCES. False if out of memory.
bool differences_find(Ecs *expected, Ecs *got, Differences *differences);

// The entity's value of that key, or NULL if it has none. With a NULL key, an empty object.
json_t *difference_value(Ecs *ecs, Difference difference);

// Whether two values differ. NULL is an absent one. If they do, and `field` is not NULL, it gets
// the path of the first field that does, and the two pointers move to that field.
bool values_differ(const json_t **expected, const json_t **got, Text *field);

#endif
