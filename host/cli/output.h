// Printing for people and for programs. Reports go to standard output; errors and logs go to
// standard error.
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "base/log.h"

#include <jansson.h>
#include <stdio.h>

typedef enum Style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_ERROR,
} Style;

// True for a terminal, unless NO_COLOR is set or TERM is dumb.
bool output_has_colour(FILE *stream);

// As fprintf, but control characters (bar newline and tab) and bytes that are not UTF-8 come out as
// \xNN, so users' text is safe to pass. The style applies only where output_has_colour.
PRINTF(3) void output_styled(FILE *stream, Style style, const char *format, ...);
#define output_text(...) output_styled(stdout, STYLE_PLAIN, __VA_ARGS__)

// Prints the value and a newline to standard output, on one line if `indent` is zero, and releases
// it. False if `json` is NULL or memory runs out, which it has then reported.
bool output_json(json_t *json, unsigned indent);

// What is printed to standard error goes there instead, and still has standard error's colours.
void output_send_errors_to(int descriptor);

// A Log's `write`, for standard error. It needs no `user`.
void output_log(void *user, rh_log_level level, const char *message);
extern const Log output_errors;
// The same, as one line of {"level": "info", "warning" or "error", "message"}.
void output_log_json(void *user, rh_log_level level, const char *message);

#endif
