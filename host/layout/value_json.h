// Values to and from JSON. Every value is equal to itself after the round trip.
#ifndef LAYOUT_VALUE_JSON_H
#define LAYOUT_VALUE_JSON_H

#include "layout/type.h"

#include <jansson.h>

enum {
    HANDLE_TEXT_SIZE = 24,
    JSON_PATH_SIZE = 1024,
};

// "@INDEX.GENERATION". The index is an rh_entity's low half.
void handle_format(rh_entity entity, char text[HANDLE_TEXT_SIZE]);
bool handle_parse(const char *text, rh_entity *entity);

typedef struct ValueReader {
    // Gives the entity for the text of an entity field, be it a handle or a name, or fails with the
    // cause. If NULL, only handles are read.
    bool (*resolve)(void *user, const char *text, rh_entity *entity, Diag *diag);
    void *user;
    // After a failure: the JSON Pointer (RFC 6901) of the culprit, from the value that was given.
    char path[JSON_PATH_SIZE];
} ValueReader;

// NULL if out of memory.
json_t *value_to_json(const Type *type, const void *value);

// Merges the fields that `json` gives onto *value. A failure names the field and the cause, with
// RH_ERROR_BAD_VALUE, and may leave *value half written: merge onto a copy.
bool value_from_json(const Type *type,
                     const json_t *json,
                     void *value,
                     ValueReader *reader,
                     Diag *diag);

#endif
