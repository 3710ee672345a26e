// The host process as its parent sees it: starting it, passing signals on, and learning its end.
//
// It stays in the supervisor's process group and shares its terminal, so keys and job control reach
// both, as they would one process.
#ifndef SUPERVISOR_CHILD_H
#define SUPERVISOR_CHILD_H

#include "base/text.h"
#include "supervisor/link.h"
#include "supervisor/protocol.h"

#include <signal.h>
#include <termios.h>

// What lasts from one host to the next.
typedef struct Parent {
    const char *program;    // The path of this one.
    char *const *arguments; // Its name, and then those after `run`. They end in NULL.
    int signals;            // Readable when child_handle_signals has work.
    sigset_t mask;          // For hosts.
    int terminal;           // The standard stream that is one, or -1.
    struct termios modes;
} Parent;

typedef struct Child {
    pid_t pid;
    Link link;
    Pulse *pulse;
    int64_t started;
    uint64_t memory_kills; // The machine's count when it started.
    sigset_t shared;       // The signals that the supervisor has had in its time.
    bool has_ended;
    int status; // As from waitpid.
} Child;

// Set the first two members before.
bool parent_init(Parent *parent, Diag *diag);

// Undoes what a dead host's plugins did to the terminal's modes.
void parent_restore_terminal(const Parent *parent);

// Sends it its pulse. Free it either way.
bool child_start(Child *child, const Parent *parent, Diag *diag);
// It must have ended, or never started.
void child_free(Child *child);

// Passes signals on, stops with the host on Ctrl-Z, and reaps it and any orphans.
void child_handle_signals(Child *child, const Parent *parent);

void child_kill(const Child *child);

// The signal that it died of, or zero.
int child_fatal_signal(const Child *child);
bool child_ran_out_of_memory(const Child *child);
// "died of SIGSEGV", or "exited with status 0".
void child_describe_end(const Child *child, Text *text);

#endif
