#include "soak/clients.h"

#include "os/socket.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

static int dial(uint16_t port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(client >= 0 && connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    return client;
}

void clients_knock(const Clients *clients, uint32_t client, uint32_t total)
{
    cr_assert(socket_send_all(clients->sockets[client], "\n", 1), "client %u was cut off", client);
    const char *answer = live_receive(clients->sockets[client]);
    cr_assert(answer, "client %u got no answer", client);
    cr_assert_str_eq(answer, formatted("%u", total));
}

Clients clients_connect(Live *host, uint32_t *total)
{
    const char *answer = json_string_value(live_json(host, "door:listen"));
    Clients clients = {.port = (uint16_t)strtoul(strrchr(answer, ' '), NULL, 10)};
    for (uint32_t i = 0; i < CLIENT_COUNT; i++) {
        clients.sockets[i] = dial(clients.port);
        clients_knock(&clients, i, ++*total);
    }
    return clients;
}

void clients_replace(Clients *clients, uint32_t client, uint32_t total)
{
    if (client) {
        int fresh = dial(clients->port);
        close(clients->sockets[client]);
        clients->sockets[client] = fresh;
    }
    clients_knock(clients, client, total);
}

void clients_close(Clients *clients, uint32_t *total)
{
    for (uint32_t i = 0; i < CLIENT_COUNT; i++) {
        clients_knock(clients, i, ++*total);
        close(clients->sockets[i]);
    }
}
