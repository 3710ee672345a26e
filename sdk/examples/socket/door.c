// Counts knocks that come over TCP, and answers each with the total. docs/native-state.md explains
// it. Try `rehull ctl door:listen 4000`, and press Enter in `nc 127.0.0.1 4000`.
#include <rehull/plugin.h>

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

RH_PLUGIN("door", "1.0.0");
RH_COMPONENT(Knocks, "door:knocks", (int, total));
RH_STRUCT(Port, (uint16_t, port, 0));

RH_EVENT(Knock, "door:knock", (char, client[32]));

static void read_client(rh_world *world, const rh_ready *ready)
{
    char bytes[256];
    const ssize_t size = recv(ready->fd, bytes, sizeof bytes, MSG_DONTWAIT);
    Knock knock = {0};
    snprintf(knock.client, sizeof knock.client, "%s", ready->name);
    if (size > 0)
        rh_enqueue(world, 0, Knock, &knock);
    else if (size == 0 || errno != EAGAIN)
        rh_close_fd(world, ready->name);
}
RH_ON_READY(read_client);

static void accept_client(rh_world *world, const rh_ready *ready)
{
    struct sockaddr_in peer = {0};
    const int client = accept(ready->fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
    if (client < 0)
        return;
    char name[32];
    snprintf(name, sizeof name, "%s:%d", inet_ntoa(peer.sin_addr), ntohs(peer.sin_port));
    if (rh_keep_fd(world, name, client))
        rh_watch_fd(world, name, read_client, RH_READABLE);
    else
        close(client);
}
RH_ON_READY(accept_client);

static bool answer(rh_world *world, rh_entity target, Knock *knock)
{
    (void)target;
    char text[16];
    const int size = snprintf(text, sizeof text, "%d\n", ++rh_singleton_mut(world, Knocks)->total);
    // The client may have gone since, and in a replay there is none.
    send(rh_kept_fd(world, knock->client), text, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    return true;
}
RH_ON_EVENT(answer, Knock);

// It is kept before it is bound, so that a replay, which keeps nothing, does not listen.
static bool open_door(rh_world *world, const Port *asked)
{
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (!rh_keep_fd(world, "listener", listener)) {
        close(listener);
        return false;
    }
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(asked->port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    struct sockaddr *generic = (struct sockaddr *)&address;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    return bind(listener, generic, sizeof address) == 0 && listen(listener, SOMAXCONN) == 0 &&
           getsockname(listener, generic, &(socklen_t){sizeof address}) == 0 &&
           rh_watch_fd(world, "listener", accept_client, RH_READABLE) &&
           rh_reply(world, "listening on port %d", ntohs(address.sin_port));
}
RH_COMMAND(open_door, "listen", "Listens on loopback. Port 0 is any that is free.", Port);
