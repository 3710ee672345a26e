// What a main loop, a host's or a supervisor's, needs of anything that serves clients. An
// implementation's struct starts with this one.
#ifndef CONTROL_SERVER_H
#define CONTROL_SERVER_H

#include "os/clock.h"

#include <stdbool.h>

// A `serve` starts no more work once this long has passed.
#define SERVER_SLICE (2 * MILLISECOND)

typedef struct Server Server;

struct Server {
    int descriptor; // Readable when there is work.
    // The clock_now by which to serve although the descriptor is not readable, or NEVER.
    int64_t (*deadline)(Server *server);
    // Called on every pass, after the host is polled. It never blocks, and when there is nothing to
    // do it makes no system call.
    void (*serve)(Server *server, bool is_readable);
    // The host is about to end: takes no more clients, and frees every Job.
    void (*stop)(Server *server);
    // The host has ended and its save is written: sends what can be sent at once, and frees it.
    void (*destroy)(Server *server);
};

#endif
