// The failed answers that come from the socket or the command line, not from a console command.
#ifndef CONTROL_ANSWER_H
#define CONTROL_ANSWER_H

#include "base/diag.h"

#include <jansson.h>

// {"ok": false, "error": {"code", "message"}}. NULL if out of memory.
json_t *answer_failure(const Diag *diag);

// Whether the answer says ok. If not, `diag` gets its error.
bool answer_is_ok(const json_t *answer, Diag *diag);

#endif
