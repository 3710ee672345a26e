// Values to and from JSON. Every value is equal to itself after the round trip.
#ifndef TYPES_VALUE_JSON_H
#define TYPES_VALUE_JSON_H

#include "types/number.h"
#include "json/write.h"

enum {
    HANDLE_TEXT_SIZE = 24,
    JSON_PATH_SIZE = 1024,
};

// Up to this, a reader that keeps numbers as doubles has every integer.
#define MAX_EXACT_INTEGER (INT64_C(1) << 53)

// "@INDEX.GENERATION". The index is an rh_entity's low half.
void handle_format(rh_entity entity, char text[HANDLE_TEXT_SIZE]);
bool handle_parse(const char *text, rh_entity *entity);
// That text, or null for no entity. NULL if out of memory.
json_t *handle_to_json(rh_entity entity);
void handle_write_json(JsonWriter *writer, rh_entity entity);

typedef struct ValueReader {
    // Gives the entity for the text of an entity field, be it a handle or a name, or fails with the
    // cause. If NULL, only handles are read.
    bool (*resolve)(void *user, const char *text, rh_entity *entity, Diag *diag);
    void *user;
    // Refuses a string that leaves no room for its NUL. Set it where the value is typed for a
    // plugin to use, as a command's arguments are, and need not be one that was written out.
    bool needs_nul;
    // A list's items start from those that it has, where it has them, and not from their defaults.
    bool merges_items;
    Heap *heap; // Where texts and lists go.
    bool
        for_default; // The value is a layout's default: texts become literals, lists must be empty.
    // After a failure: the JSON Pointer (RFC 6901) of the culprit, from the value that was given.
    char path[JSON_PATH_SIZE];
} ValueReader;

// `heap` holds the value's texts and lists.
void value_write_json(JsonWriter *writer, const Heap *heap, const Type *type, const void *value);
// The same as a tree. NULL if out of memory.
json_t *value_to_json(const Heap *heap, const Type *type, const void *value);

// Merges the fields that `json` gives onto *value. A failure names the field and the cause, with
// RH_ERROR_BAD_VALUE, and may leave *value half written: merge onto a copy. An array that is
// given fewer items than it has keeps the rest, but a list is replaced whole, and its items start
// from their defaults. `reader` may be NULL if the type has no texts or lists.
bool value_from_json(const Type *type,
                     const json_t *json,
                     void *value,
                     ValueReader *reader,
                     Diag *diag);

// The same for one field, array or not. `value` is the address of the field.
json_t *field_to_json(const Heap *heap, const Field *field, const void *value);
bool field_from_json(const Field *field,
                     const json_t *json,
                     void *value,
                     ValueReader *reader,
                     Diag *diag);

// A number, or a string if it is beyond 2^53. NULL if out of memory.
json_t *integer_to_json(Integer integer);

#endif
