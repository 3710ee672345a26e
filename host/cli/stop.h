// The signals that ask `rehull run` to stop: SIGINT, SIGTERM and, unless it runs under nohup,
// SIGHUP. A second SIGINT or SIGTERM ends the process at once.
#ifndef CLI_STOP_H
#define CLI_STOP_H

#include "base/diag.h"

// Also makes a closed pipe or a file size limit an error of the write, not the end of the process.
bool stop_catch_signals(Diag *diag);

bool stop_is_asked(void);
// Readable from then on.
int stop_descriptor(void);

#endif
