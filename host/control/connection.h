// One client of the control socket. Each line that it sends gets one line of JSON, in order. A line
// is a console command, or {"folder": PATH}, which says where the client's relative paths start.
#ifndef CONTROL_CONNECTION_H
#define CONTROL_CONNECTION_H

#include "base/diag.h"
#include "control/executor.h"

typedef struct Connection Connection;

// Takes over a socket that does not block. NULL if out of memory, and the socket is then not taken.
Connection *connection_create(int socket, Executor *executor);

// Tells it of edge-triggered epoll events.
void connection_notice(Connection *connection, uint32_t events);

// Does a bounded piece of work: at most one read, one command and one write.
void connection_step(Connection *connection);

// Whether another step would make progress at once.
bool connection_is_eager(const Connection *connection);
bool connection_is_finished(const Connection *connection);
int connection_socket(const Connection *connection);

// Answers a command that is still pending with the news that the host is stopping.
void connection_stop(Connection *connection);
// Sends what can be sent at once, and hangs up.
void connection_destroy(Connection *connection);

// Answers a socket with a failure, unasked, and closes it.
void connection_refuse(int socket, const Diag *diag);

#endif
