// The commands that plugins declare, spelt "plugin:name". Words fill the fields of a command's
// argument struct in order.
#ifndef CONSOLE_PLUGIN_COMMANDS_H
#define CONSOLE_PLUGIN_COMMANDS_H

#include "console/call.h"

Callback *plugin_command_find(const Console *console, const char *label);

// The field that argument number `at` fills, or NULL.
const Field *plugin_command_field(const Callback *command, uint32_t at);

// Adds a line such as "players:kick WHO:entity [REASON:text...]".
void plugin_command_usage(const Callback *command, Text *usage);

bool plugin_command_run(CommandCall *call, Callback *command);

#endif
