// Commands that work from the log of inputs. They answer once a replay in another process has
// ended.
#ifndef CONSOLE_REPLAY_COMMANDS_H
#define CONSOLE_REPLAY_COMMANDS_H

#include "console/call.h"

// Ends a loop, and adds to the answer what the rewind lost to changed layouts.
void after_rewind(Request *request);

// For `rewind tick N`.
bool begin_rewind_to_tick(CommandCall *call, uint64_t tick);

#endif
