// Answers for people. It needs no host, so a client can use it on an answer that came as JSON.
#ifndef CONSOLE_RENDER_H
#define CONSOLE_RENDER_H

#include "base/text.h"

#include <jansson.h>

// Adds the result of the line's command as printable lines, each with its newline; nothing if the
// command only succeeds or fails. The result may be any JSON.
void render_result(const char *line, size_t length, const json_t *result, Text *text);

#endif
