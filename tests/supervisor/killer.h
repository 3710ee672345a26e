// A plugin that ends or stops its process in a chosen way, and what tests of that share. It is the
// counter of support/counter.h, with more.
#ifndef SUPERVISOR_KILLER_H
#define SUPERVISOR_KILLER_H

#include "support/live.h"

// `counter:now DEED` does it in that command, and `counter:soon DEED` in this process's next tick.
// An entity with {"counter:doom": {"deed": DEED}} does it in every tick of every process.
typedef enum Deed {
    DEED_ABORT = 1, // On a thread of its own, where it cannot be contained.
    DEED_EXIT,      // A library's exit(0).
    DEED_SPIN,      // It logs "spinning" first.
    DEED_SPIN_DEAF, // With all signals blocked.
    DEED_CLOSE,     // Every descriptor.
    DEED_SCRIBBLE,  // On every descriptor past the standard three.
    DEED_SIGKILL,
    DEED_RAW_TERMINAL,
    DEED_CATCH_SIGUSR1, // `counter:caught` succeeds once one has come.
    DEED_ORPHAN,        // Leaves a process whose parent has gone, and which then ends.
} Deed;

// Gives "./NAME.so". With -DDEED_AT_LOAD=N among the flags, its load hook does that deed.
const char *compile_killer(const char *name, const char *flag);

json_int_t status_number(Live *host, const char *key);
bool status_is_paused(Live *host);

// SIGKILL to the process that runs the plugins.
void kill_host(Live *host);
void await_restarts(Live *host, json_int_t count);

// 'R', 'S', 'T' or 'Z' as ps shows it, or zero if the process is gone.
char process_letter(pid_t pid);

#endif
