#include "control/servers.h"

#include "control/socket_server.h"
#include "control/web_server.h"

#include <systemd/sd-daemon.h>

static bool add(Servers *servers, Server *server)
{
    if (server)
        servers->items[servers->count++] = server;
    return server != NULL;
}

bool servers_open(Servers *servers,
                  const ServerOptions *options,
                  Executor *executor,
                  const Log *log,
                  Diag *diag)
{
    if (options->has_web &&
        !add(servers, web_server_create(executor, options->web_port, log, diag)))
        return false;
    if (!options->socket)
        add(servers, socket_server_create_default(executor, log));
    else if (!add(servers, socket_server_create(executor, options->socket, diag)))
        return false;
    sd_notify(false, "READY=1");
    return true;
}

int64_t servers_prepare(const Servers *servers, struct pollfd *slots, int64_t deadline)
{
    for (uint32_t i = 0; i < servers->count; i++) {
        Server *server = servers->items[i];
        slots[i] = (struct pollfd){.fd = server->descriptor, .events = POLLIN};
        int64_t wanted = server->deadline(server);
        deadline = wanted < deadline ? wanted : deadline;
    }
    return deadline;
}

void servers_serve(const Servers *servers, const struct pollfd *slots)
{
    for (uint32_t i = 0; i < servers->count; i++)
        servers->items[i]->serve(servers->items[i], slots[i].revents != 0);
}

void servers_stop(const Servers *servers)
{
    for (uint32_t i = 0; i < servers->count; i++)
        servers->items[i]->stop(servers->items[i]);
}

void servers_destroy(Servers *servers)
{
    for (uint32_t i = 0; i < servers->count; i++)
        servers->items[i]->destroy(servers->items[i]);
    servers->count = 0;
}
