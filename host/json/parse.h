// JSON text as trees of Jansson's values, and the places of those values in the text.
#ifndef JSON_PARSE_H
#define JSON_PARSE_H

#include "base/array.h"
#include "json/scan.h"

#include <jansson.h>

enum {
    MAX_JSON_VALUES = 1 << 26 // In one tree. Each takes from 40 to over 200 bytes.
};

// Parses any JSON value. It fails as json_scan does, and also for a repeated key. An integer that
// is too big for Jansson becomes a string of its digits, which is how values spell one anyway.
json_t *json_text_parse(const char *origin, const char *bytes, size_t length, Diag *diag);

// The same for the value that starts a string, whatever follows. Gives how many bytes it takes.
json_t *json_text_parse_first(const char *text, size_t *length, Diag *diag);

// Builds a tree from tokens, for a reader that wants only some of a text as trees. Start it zeroed.
typedef struct JsonTree {
    json_t *root;
    ARRAY(json_t *) open; // The objects and arrays that have not ended, outermost first.
    Text key;
    Text number;
    uint32_t value_count;
    size_t end; // Of the latest token.
} JsonTree;

// A TokenHandler, whose user is a JsonTree.
bool json_tree_add(void *tree, const JsonToken *token, Diag *diag);
// Gives the value if its last token has come, and is then ready for another. Otherwise NULL.
json_t *json_tree_take(JsonTree *tree);
void json_tree_free(JsonTree *tree);

// Adds a step to a JSON Pointer (RFC 6901), such as "/worlds/main/3".
void json_pointer_add(Text *pointer, const char *key);

// Puts a place before the message: that of the pointer, within the value at `offset`. If only a
// part of the pointer exists, that part's place is given. Always false.
bool json_blame(const JsonSource *source, size_t offset, const char *pointer, Diag *diag);

// The same within a whole text.
void json_text_blame(const char *origin,
                     const char *bytes,
                     size_t length,
                     const char *pointer,
                     Diag *diag);

#endif
