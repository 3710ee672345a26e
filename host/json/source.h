// Where JSON text comes from, and how a message names a place in it.
#ifndef JSON_SOURCE_H
#define JSON_SOURCE_H

#include "base/diag.h"
#include "base/text.h"

typedef struct JsonSource {
    const char *origin; // The file's name, or NULL for a text that is no file.
    const char *bytes;  // If NULL, the text is read from the descriptor, a part at a time.
    size_t length;
    int descriptor;
} JsonSource;

static inline JsonSource json_source(const char *origin, const char *bytes, size_t length)
{
    return (JsonSource){origin, length ? bytes : "", length, -1};
}

// Of a regular file. Close the descriptor afterwards.
bool json_source_open(JsonSource *source, const char *path, Diag *diag);

// Copies the bytes from `offset`, and gives how many. There are fewer than `size` at the end of the
// text, and if the file cannot be read.
size_t json_source_read(const JsonSource *source, size_t offset, char *buffer, size_t size);

// The offset after UTF-8's byte-order mark, if there is one.
size_t json_source_start(const JsonSource *source);

// The first offset from `offset` whose byte is not one of `skipped`.
size_t json_source_skip(const JsonSource *source, size_t offset, const char *skipped);

// Puts "ORIGIN:LINE:COLUMN: " before the message, or without an origin "column N: ". Both count
// from one, and a column counts characters. Always false.
bool json_source_blame(const JsonSource *source, size_t offset, Diag *diag);

#endif
