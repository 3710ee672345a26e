// Reads JSON as a stream of tokens, with YAJL. It keeps nothing of what it has passed.
#ifndef JSON_SCAN_H
#define JSON_SCAN_H

#include "json/source.h"

enum {
    MAX_JSON_DEPTH = 2048
};

typedef enum TokenKind {
    TOKEN_OBJECT, // The start of one.
    TOKEN_ARRAY,
    TOKEN_KEY,
    TOKEN_END, // Of an object or an array.
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_NULL,
} TokenKind;

typedef struct JsonToken {
    const JsonSource *source;
    TokenKind kind;
    uint32_t depth; // How many objects and arrays are around it, not counting its own.
    // A key or a string, decoded to UTF-8 that holds no NUL, or any other token as it is spelt. No
    // NUL follows it, and it is good until the handler returns.
    const char *text;
    size_t length;
    size_t previous_end; // The offsets after the token before it, and after itself.
    size_t end;
} JsonToken;

// False stops the scan, which then leaves the diag as it is.
typedef bool TokenHandler(void *user, const JsonToken *token, Diag *diag);

// Scans a text that must be one value. A UTF-8 byte-order mark is skipped. A mistake in the text is
// RH_ERROR_BAD_VALUE with its place, and a comment, a trailing comma or UTF-16 is named as such.
bool json_scan(const JsonSource *source, TokenHandler *handler, void *user, Diag *diag);

// Scans the one value that starts at `offset`, whatever follows it.
bool json_scan_value(const JsonSource *source,
                     size_t offset,
                     TokenHandler *handler,
                     void *user,
                     Diag *diag);

// The offset of its first byte.
size_t token_start(const JsonToken *token);

// Puts its place before the message. Always false.
bool token_blame(const JsonToken *token, Diag *diag);

// Whether its text is `text`.
static inline bool token_is(const JsonToken *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

#endif
