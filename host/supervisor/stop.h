// The signals that ask `rehull run` to stop: SIGINT, SIGTERM and, unless it runs under nohup,
// SIGHUP. A second SIGINT or SIGTERM ends the process at once.
#ifndef SUPERVISOR_STOP_H
#define SUPERVISOR_STOP_H

#include "base/diag.h"

// Also makes a closed pipe or a file size limit an error of the write, not the end of the process.
// A second signal is reported to `last_words`. With -1 it is ignored: a supervised host gets each
// Ctrl-C too, and leaves the second to its supervisor.
bool stop_catch_signals(int last_words, Diag *diag);

// As a first signal does.
void stop_ask(void);

bool stop_is_asked(void);
// Readable from then on.
int stop_descriptor(void);

// Ends this process by that signal.
_Noreturn void stop_die(int number);

#endif
