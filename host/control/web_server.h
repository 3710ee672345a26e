// Serves the web inspector on loopback: the page's files, and the console.
//
//     GET  /TOKEN/         the page
//     GET  /TOKEN/FILE     its scripts and styles
//     POST /TOKEN/command  a console line, which gets the line of JSON that `ctl --json` prints
#ifndef CONTROL_WEB_SERVER_H
#define CONTROL_WEB_SERVER_H

#include "base/diag.h"
#include "base/log.h"
#include "control/executor.h"
#include "control/server.h"

// Port zero is any that is free. Logs the page's address. Fails with RH_ERROR_TAKEN if the port is
// in use.
Server *web_server_create(Executor *executor, uint16_t port, const Log *log, Diag *diag);

#endif
