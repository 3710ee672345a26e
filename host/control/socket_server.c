// Clients take turns, one step each, and a pass ends after SERVER_SLICE.
#include "control/socket_server.h"

#include "control/address.h"
#include "control/connection.h"
#include "os/socket.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    EVENTS_PER_PASS = 64,
    ACCEPTS_PER_PASS = 16,
};

// How long to leave clients in the queue when there is no descriptor or memory for them.
#define ACCEPT_RETRY (100 * MILLISECOND)

typedef struct SocketServer {
    Server server; // Its descriptor is an epoll set, all edge-triggered.
    Executor *executor;
    Listener listener;
    int64_t accept_at; // NEVER while nobody is known to wait.
    Connection *connections[MAX_CLIENTS];
    uint32_t count;
    uint32_t turn;
    bool is_eager; // The last pass left work that it could have done.
} SocketServer;

static bool subscribe(SocketServer *self, int socket, Connection *connection)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLOUT | EPOLLET, .data.ptr = connection};
    return epoll_ctl(self->server.descriptor, EPOLL_CTL_ADD, socket, &event) == 0;
}

static void admit(SocketServer *self, int socket)
{
    Diag diag;
    if (self->count == MAX_CLIENTS) {
        diag_set(&diag, RH_ERROR_LIMIT, "the host has its limit of %d clients", MAX_CLIENTS);
        connection_refuse(socket, &diag);
        return;
    }
    Connection *connection = connection_create(socket, self->executor);
    if (!connection)
        close(socket);
    else if (subscribe(self, socket, connection))
        self->connections[self->count++] = connection;
    else
        connection_destroy(connection);
}

static void accept_clients(SocketServer *self, int64_t now)
{
    for (int i = 0; i < ACCEPTS_PER_PASS && self->accept_at <= now; i++) {
        int socket = socket_accept(&self->listener);
        if (socket >= 0)
            admit(self, socket);
        else if (errno == EAGAIN)
            self->accept_at = NEVER;
        else if (errno != EACCES && errno != EINTR && errno != ECONNABORTED)
            self->accept_at = now + ACCEPT_RETRY;
    }
}

static void collect_events(SocketServer *self)
{
    struct epoll_event events[EVENTS_PER_PASS];
    int count = epoll_wait(self->server.descriptor, events, EVENTS_PER_PASS, 0);
    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr)
            connection_notice(events[i].data.ptr, events[i].events);
        else
            self->accept_at = 0;
    }
}

static void close_finished(SocketServer *self)
{
    for (uint32_t i = self->count; i-- > 0;) {
        Connection *connection = self->connections[i];
        if (!connection_is_finished(connection))
            continue;
        // Closing alone would leave it in the set while a child that is starting has a copy.
        epoll_ctl(self->server.descriptor, EPOLL_CTL_DEL, connection_socket(connection), NULL);
        connection_destroy(connection);
        self->connections[i] = self->connections[--self->count];
    }
}

// Whether the time ran out before a whole round in which every client had to wait.
static bool take_turns(SocketServer *self, int64_t end)
{
    for (uint32_t waiting = 0; waiting < self->count && !self->executor->is_stopping;) {
        self->turn = (self->turn + 1) % self->count;
        Connection *connection = self->connections[self->turn];
        connection_step(connection);
        waiting = connection_is_eager(connection) ? 0 : waiting + 1;
        if (clock_now() >= end)
            return true;
    }
    return false;
}

static void serve(Server *server, bool is_readable)
{
    SocketServer *self = (SocketServer *)server;
    int64_t now = clock_now();
    if (is_readable)
        collect_events(self);
    accept_clients(self, now);
    // A `quit` may yet be refused, and its answer is then due.
    self->is_eager = take_turns(self, now + SERVER_SLICE) || self->executor->is_stopping;
    close_finished(self);
}

static int64_t deadline(Server *server)
{
    const SocketServer *self = (SocketServer *)server;
    return self->is_eager && !self->executor->is_stopping ? 0 : self->accept_at;
}

static void stop(Server *server)
{
    SocketServer *self = (SocketServer *)server;
    socket_stop_listening(&self->listener);
    for (uint32_t i = 0; i < self->count; i++)
        connection_stop(self->connections[i]);
}

static void destroy(Server *server)
{
    SocketServer *self = (SocketServer *)server;
    for (uint32_t i = 0; i < self->count; i++)
        connection_destroy(self->connections[i]);
    if (server->descriptor >= 0)
        close(server->descriptor);
    free(self);
}

static bool start_listening(SocketServer *self, const char *path, Diag *diag)
{
    if (!socket_listen(&self->listener, path, diag))
        return false;
    self->server.descriptor = epoll_create1(EPOLL_CLOEXEC);
    if (self->server.descriptor >= 0 && subscribe(self, self->listener.socket, NULL))
        return true;
    diag_set_errno(diag, "%s: cannot listen there", path);
    socket_stop_listening(&self->listener);
    return false;
}

Server *socket_server_create(Executor *executor, const char *path, Diag *diag)
{
    SocketServer *self = diag_allocated(diag, malloc(sizeof *self));
    if (!self)
        return NULL;
    *self = (SocketServer){
        .server = {-1, deadline, serve, stop, destroy},
        .executor = executor,
        .accept_at = NEVER,
    };
    if (start_listening(self, path, diag))
        return &self->server;
    destroy(&self->server);
    return NULL;
}

static Server *create_beside(Executor *executor, const char *taken, const Log *log, Diag *diag)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.%d", taken, (int)getpid());
    Server *server = socket_server_create(executor, path, diag);
    if (server)
        log_warning(log,
                    "another host is running in this folder, and 'rehull ctl' talks to that one\n"
                    "for this one, use --socket %s",
                    path);
    return server;
}

Server *socket_server_create_default(Executor *executor, const Log *log)
{
    Diag diag;
    Server *server = NULL;
    char *path = address_default(&diag);
    if (path && address_prepare_folder(path, &diag)) {
        server = socket_server_create(executor, path, &diag);
        if (!server && diag.code == RH_ERROR_TAKEN)
            server = create_beside(executor, path, log, &diag);
    }
    if (!server)
        log_warning(log,
                    "this host runs without a control socket: %s\nname one with --socket",
                    diag.message);
    free(path);
    return server;
}
