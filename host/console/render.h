// Answers for people. It needs no host, so a client can use it on an answer that came as JSON.
#ifndef CONSOLE_RENDER_H
#define CONSOLE_RENDER_H

#include "console/grid.h"

// Adds the result of the line's command as printable lines, each with its newline; nothing if the
// command only succeeds or fails. The result may be any JSON.
void render_result(const char *line, size_t length, const json_t *result, Text *text);

// These are for the commands' own rows and functions.
// Each {key} in the pattern stands for that member of the object.
void render_pattern(const char *pattern, const json_t *object, Text *text);
// JSON on one line, and JSON on several.
void render_json(const json_t *result, Text *text);
void render_document(const json_t *result, Text *text);
// A string without its quotes, nothing for null, and JSON for the rest.
void render_plain(const json_t *result, Text *text);

#endif
