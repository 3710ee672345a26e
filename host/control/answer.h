// The failed answers that come from the socket or the command line, not from a console command.
#ifndef CONTROL_ANSWER_H
#define CONTROL_ANSWER_H

#include "base/diag.h"
#include "base/text.h"

#include <jansson.h>

// {"ok": false, "error": {"code", "message"}}. NULL if out of memory.
json_t *answer_failure(const Diag *diag);
// Adds the same as a line, with its newline.
void answer_write_failure(const Diag *diag, Text *text);
// Adds the line for a command that the host's end cut short.
void answer_write_stopped(Text *text);

// Whether the answer says ok. If not, `diag` gets its error.
bool answer_is_ok(const json_t *answer, Diag *diag);

#endif
