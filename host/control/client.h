// The asking end of a host's control socket. Calls block until the host answers.
#ifndef CONTROL_CLIENT_H
#define CONTROL_CLIENT_H

#include "base/diag.h"
#include "base/text.h"

#include <jansson.h>

typedef struct Client Client;

// With a NULL path, finds the host that was started in the working folder. NULL if there is no host
// there, or it is another user's.
Client *client_connect(const char *path, Diag *diag);
void client_close(Client *client);

// Runs one console line, with relative paths starting from the working folder. Gives the answer,
// {"ok": true, "result"} or {"ok": false, "error": {"code", "message"}}, for the caller to release.
// NULL if the host went away.
json_t *client_ask(Client *client, const char *line, Diag *diag);

// The same as the answer's line, which may be too large for a tree. Free the text either way.
bool client_ask_text(Client *client, const char *line, Text *answer, Diag *diag);

// The answer that such a line spells, or NULL.
json_t *client_parse_answer(const Text *answer, Diag *diag);

// As client_ask, but gives only the result. A command that failed gives NULL and its error.
json_t *client_result(Client *client, const char *line, Diag *diag);

#endif
