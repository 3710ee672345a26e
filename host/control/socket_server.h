// Serves the console on a Unix socket that only this user can use.
#ifndef CONTROL_SOCKET_SERVER_H
#define CONTROL_SOCKET_SERVER_H

#include "base/diag.h"
#include "base/log.h"
#include "control/executor.h"
#include "control/server.h"

enum {
    MAX_CLIENTS = 256
};

// Fails with RH_ERROR_TAKEN if another host listens at the path.
Server *socket_server_create(Executor *executor, const char *path, Diag *diag);

// Listens at the working folder's socket or, if another host has that, beside it with a warning.
// If neither can be had it logs why, and gives NULL.
Server *socket_server_create_default(Executor *executor, const Log *log);

#endif
