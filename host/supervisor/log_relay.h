// The way out for the log. A pipe, a socket or a terminal blocks its writers once its reader stops,
// as under `| less` or after Ctrl-S. So the log goes into a pipe of ours, and waits in memory.
//
// A reader that is only slow loses nothing. If one has stopped and the backlog is full, whole lines
// are dropped, and a line says how many.
#ifndef SUPERVISOR_LOG_RELAY_H
#define SUPERVISOR_LOG_RELAY_H

#include "base/diag.h"

enum {
    MAX_LOG_BACKLOG = 8 << 20 // Bytes.
};

typedef struct LogRelay LogRelay;

// Whether standard error is of a kind that can block.
bool log_relay_is_needed(void);

// Takes the place of standard error, and of standard output if that is the same, so that what
// plugins print stays in order with the log. A terminal stays where it is, for plugins to use.
LogRelay *log_relay_start(bool is_json, Diag *diag);

// Where to write the log, and where it comes out.
int log_relay_input(const LogRelay *relay);
int log_relay_output(const LogRelay *relay);

// Puts the streams back, and waits for the reader to take the rest. Once a signal has asked to
// stop, or unless `is_patient`, it gives up on a reader that has stopped. NULL does nothing.
void log_relay_finish(LogRelay *relay, bool is_patient);

#endif
