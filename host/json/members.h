// Reads the members of objects in a description that may come from any file. After the first
// failure, which is in the diag, every call gives zero, or nothing, and changes nothing.
#ifndef JSON_MEMBERS_H
#define JSON_MEMBERS_H

#include "base/arena.h"
#include "base/diag.h"

#include <jansson.h>

typedef struct JsonReader {
    Arena *arena; // For what is copied.
    Diag *diag;
    bool failed;
} JsonReader;

// RH_ERROR_BAD_VALUE, unless it has failed already.
#define reader_fail(reader, ...) \
    ((reader)->failed            \
         ? (void)0               \
         : (void)reader_check(reader, diag_fail((reader)->diag, RH_ERROR_BAD_VALUE, __VA_ARGS__)))

// Takes the result of a call that was given the reader's diag.
static inline bool reader_check(JsonReader *reader, bool succeeded)
{
    reader->failed |= !succeeded;
    return !reader->failed;
}

// Zeroed. NULL after a failure.
void *reader_allocate(JsonReader *reader, size_t count, size_t size);

// If the reader has failed, puts the item's place before the message. Call it at most once for each
// level on the way out.
void reader_blame_item(JsonReader *reader, const char *list, size_t index, const json_t *item);

// These members must be there. A string is copied, and is "" after a failure.
const char *reader_text(JsonReader *reader, const json_t *object, const char *key, size_t limit);
int64_t
reader_whole(JsonReader *reader, const json_t *object, const char *key, int64_t low, int64_t high);
uint32_t reader_count(JsonReader *reader, const json_t *object, const char *key);

// These may be left out, and are then false or empty.
bool reader_flag(JsonReader *reader, const json_t *object, const char *key);
const json_t *reader_list(JsonReader *reader, const json_t *object, const char *key, size_t limit);

// With a NULL key, each of the above reads `object` itself.

#endif
