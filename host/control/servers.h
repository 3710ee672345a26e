// The servers of one `rehull run`: its control socket and, if asked for, the inspector.
#ifndef CONTROL_SERVERS_H
#define CONTROL_SERVERS_H

#include "base/diag.h"
#include "base/log.h"
#include "control/executor.h"
#include "control/server.h"

#include <poll.h>

enum {
    MAX_SERVERS = 2
};

typedef struct ServerOptions {
    const char *socket; // NULL: the working folder's.
    bool has_web;
    uint16_t web_port; // Zero is any that is free.
} ServerOptions;

// A zeroed Servers is empty.
typedef struct Servers {
    Server *items[MAX_SERVERS];
    uint32_t count;
} Servers;

// The socket comes last, and then systemd is told: whoever finds either finds everything ready.
// Stop and destroy them either way.
bool servers_open(Servers *servers,
                  const ServerOptions *options,
                  Executor *executor,
                  const Log *log,
                  Diag *diag);

// Fills in a slot for each server, and gives the earliest of their deadlines and this one.
int64_t servers_prepare(const Servers *servers, struct pollfd *slots, int64_t deadline);
void servers_serve(const Servers *servers, const struct pollfd *slots);

// See Server.
void servers_stop(const Servers *servers);
void servers_destroy(Servers *servers);

#endif
