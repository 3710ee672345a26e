// `at CHECKPOINT COMMAND`: runs a command that only reads on the world as it was.
#ifndef CONSOLE_AT_COMMAND_H
#define CONSOLE_AT_COMMAND_H

#include "console/call.h"

bool at_command_run(CommandCall *call);

#endif
