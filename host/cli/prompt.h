// Reads console commands at a terminal, with editing, history and completion.
#ifndef CLI_PROMPT_H
#define CLI_PROMPT_H

#include "control/client.h"

typedef struct Prompt Prompt;

// The client must outlast it: the host does the completing.
Prompt *prompt_create(Client *client, Diag *diag);
void prompt_destroy(Prompt *prompt);

// The next line that has a command, good until the next call. NULL at the end of input.
const char *prompt_read(Prompt *prompt);

#endif
