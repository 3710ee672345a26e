// libmicrohttpd runs without threads: its epoll set is the server's descriptor, and each MHD_run
// does at most one read and one write for a connection.
#include "control/web_server.h"

#include "control/web_commands.h"
#include "control/web_guard.h"
#include "control/web_reply.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_HEADER_BYTES =
        64 << 10, // Browsers send every port the cookies of all that is on localhost.
    IDLE_SECONDS = 10,
    LAST_RUNS = 4, // Enough to resume a connection, and to send a head and a short body.
};

typedef struct WebServer {
    Server server;
    struct MHD_Daemon *daemon;
    WebGuard guard;
    WebCommands commands;
    int64_t run_at; // When the daemon wants to run although its descriptor is not readable.
} WebServer;

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result
serve_file(struct MHD_Connection *connection, const char *method, const char *route)
{
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return web_reply_methods(connection, "GET, HEAD");
    if (route[0])
        return web_reply_file(connection, route[1] ? route + 1 : "index.html");
    // The page's relative addresses would lose the token.
    Diag diag;
    diag_set(&diag, RH_ERROR_NOT_FOUND, "the address needs a '/' after the token");
    return web_reply_failure(connection, MHD_HTTP_NOT_FOUND, &diag);
}

// Called first with the headers, then with each piece of the body, and then with none.
static enum MHD_Result handle(void *user,
                              struct MHD_Connection *connection,
                              const char *path,
                              const char *method,
                              const char *version,
                              const char *upload,
                              size_t *upload_size,
                              void **state)
{
    (void)version;
    WebServer *self = user;
    Diag diag;
    const char *route = web_guard_admit(&self->guard,
                                        header(connection, MHD_HTTP_HEADER_HOST),
                                        header(connection, MHD_HTTP_HEADER_ORIGIN),
                                        path,
                                        &diag);
    if (!route)
        return web_reply_failure(connection, MHD_HTTP_FORBIDDEN, &diag);
    bool is_recording = strcmp(route, "/recording") == 0;
    if (!is_recording && strcmp(route, "/command") != 0)
        return serve_file(connection, method, route);
    if (strcmp(method, MHD_HTTP_METHOD_POST) != 0)
        return web_reply_methods(connection, MHD_HTTP_METHOD_POST);
    return web_commands_handle(&self->commands,
                               is_recording ? ROUTE_RECORDING : ROUTE_COMMAND,
                               connection,
                               upload,
                               upload_size,
                               state);
}

static void end_request(void *user,
                        struct MHD_Connection *connection,
                        void **state,
                        enum MHD_RequestTerminationCode reason)
{
    (void)user;
    (void)connection;
    (void)reason;
    web_command_destroy(*state);
    *state = NULL;
}

// At its limit the daemon stops listening, and starts again only in the run after the one that
// closed a connection.
static void notice_connection(void *user,
                              struct MHD_Connection *connection,
                              void **state,
                              enum MHD_ConnectionNotificationCode change)
{
    (void)connection;
    (void)state;
    WebServer *self = user;
    if (change == MHD_CONNECTION_NOTIFY_CLOSED)
        self->run_at = 0;
}

static void run_daemon(WebServer *self)
{
    self->run_at = NEVER;
    MHD_run(self->daemon);
    MHD_UNSIGNED_LONG_LONG milliseconds;
    if (self->run_at == NEVER && MHD_get_timeout(self->daemon, &milliseconds))
        self->run_at = clock_now() + (int64_t)milliseconds * MILLISECOND;
}

static void serve(Server *server, bool is_readable)
{
    WebServer *self = (WebServer *)server;
    int64_t now = clock_now();
    if (is_readable || self->run_at <= now)
        run_daemon(self);
    if (web_commands_advance(&self->commands, now + SERVER_SLICE) &&
        !self->commands.executor->is_stopping)
        run_daemon(self);
}

static int64_t deadline(Server *server)
{
    const WebServer *self = (WebServer *)server;
    return web_commands_are_eager(&self->commands) ? 0 : self->run_at;
}

static void stop(Server *server)
{
    web_commands_stop(&((WebServer *)server)->commands);
}

static void destroy(Server *server)
{
    WebServer *self = (WebServer *)server;
    for (int i = 0; i < LAST_RUNS; i++)
        MHD_run(self->daemon);
    MHD_stop_daemon(self->daemon);
    free(self);
}

// Gives the socket, or -1. `*port` becomes the one that was taken.
static int listen_on_loopback(uint16_t *port, Diag *diag)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(*port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    socklen_t size = sizeof address;
    int reuse = 1; // Or a host could not be restarted on its port for a minute.
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0 &&
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse) == 0 &&
        bind(listener, (struct sockaddr *)&address, size) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    if (errno == EADDRINUSE)
        diag_set(diag,
                 RH_ERROR_TAKEN,
                 "--web: port %u is in use; name another, or give --web alone for any that is free",
                 *port);
    else
        diag_set_errno(diag, "--web: cannot listen on " WEB_ADDRESS ":%u", *port);
    if (listener >= 0)
        close(listener);
    return -1;
}

static bool start_daemon(WebServer *self, uint16_t port, Diag *diag)
{
    int listener = listen_on_loopback(&port, diag);
    if (listener < 0)
        return false;
    if (!web_guard_init(&self->guard, port, diag)) {
        close(listener);
        return false;
    }
    // The socket is the daemon's from here on.
    // clang-format off
    self->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, handle, self,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_WEB_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_HEADER_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, notice_connection, self,
        MHD_OPTION_END);
    // clang-format on
    if (!self->daemon)
        return diag_errno(diag, "--web: cannot start the HTTP server");
    self->server.descriptor = MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    return true;
}

Server *web_server_create(Executor *executor, uint16_t port, const Log *log, Diag *diag)
{
    WebServer *self = malloc(sizeof *self);
    if (!self) {
        diag_set(diag, RH_ERROR_NO_MEMORY, "out of memory");
        return NULL;
    }
    *self = (WebServer){
        .server = {-1, deadline, serve, stop, destroy},
        .commands.executor = executor,
    };
    if (!start_daemon(self, port, diag)) {
        free(self);
        return NULL;
    }
    log_info(log,
             "the inspector is at http://" WEB_ADDRESS ":%u/%s/",
             self->guard.port,
             self->guard.token);
    return &self->server;
}
