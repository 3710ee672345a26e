#include "connections.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

// The kept names. A guest has yet to give a name, and is called by when it came.
#define LISTENER "listener"
#define GUEST "guest "
#define PLAYER "player "

enum {
    MAX_CONNECTIONS = 64,
    MAX_UNSENT =
        32 << 10,       // A client that is further behind than the kernel then allows is dropped.
    PROBE_SECONDS = 30, // Of silence, before the kernel asks whether a client is still there.
    KEY_SIZE = 64,
};

typedef struct Key {
    char text[KEY_SIZE];
} Key;

static Key key_of(const char *player)
{
    Key key;
    snprintf(key.text, KEY_SIZE, PLAYER "%.*s", NAME_SIZE - 1, player);
    return key;
}

// NULL unless the kept name is a player's.
static const char *player_in(const char *key)
{
    return strncmp(key, PLAYER, strlen(PLAYER)) == 0 ? key + strlen(PLAYER) : NULL;
}

// ---- Sending and closing ----

static void report_hang_up(rh_world *world, const char *player)
{
    HangUp event = {0};
    snprintf(event.name, NAME_SIZE, "%s", player);
    rh_enqueue(world, 0, HangUp, &event);
}

static void drop(rh_world *world, const char *key)
{
    if (player_in(key))
        report_hang_up(world, player_in(key));
    rh_close_fd(world, key);
}

// Anything else might be a control code, or not be UTF-8.
static void make_printable(char *text)
{
    for (; *text; text++)
        if (*text < ' ' || *text > '~')
            *text = '?';
}

static bool send_line(int client, const char *text)
{
    char line[4 * MAX_LINE];
    snprintf(line, sizeof line, "%s", text);
    make_printable(line);
    size_t length = strlen(line);
    line[length++] = '\n';
    return send(client, line, length, MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)length;
}

// Waiting for one client would stop the game for all, so one that is too slow has to go.
static void send_or_drop(rh_world *world, const char *key, const char *text)
{
    const int client = rh_kept_fd(world, key);
    if (client >= 0 && !send_line(client, text))
        drop(world, key);
}

void connection_send(rh_world *world, const char *player, const char *text)
{
    send_or_drop(world, key_of(player).text, text);
}

void connection_close(rh_world *world, const char *player, const char *farewell)
{
    const Key key = key_of(player);
    const int client = rh_kept_fd(world, key.text);
    if (client < 0)
        return;
    send_line(client, farewell);
    rh_close_fd(world, key.text);
}

void connection_require(rh_world *world, const char *player)
{
    if (rh_kept_fd(world, key_of(player).text) < 0)
        report_hang_up(world, player);
}

static void report_arrival(rh_world *world, const char *player)
{
    Arrive event = {0};
    snprintf(event.name, NAME_SIZE, "%s", player);
    rh_enqueue(world, 0, Arrive, &event);
}

void connections_announce(rh_world *world)
{
    const char *key;
    for (uint32_t i = 0; (key = rh_kept_fd_name(world, i)); i++)
        if (player_in(key))
            report_arrival(world, player_in(key));
}

// ---- Receiving ----

typedef enum Received {
    NOTHING_YET,
    WHOLE_LINE,
    PART_OF_LONG_LINE,
    END,
} Received;

// Half a line stays in the kernel, where it outlives this process. SO_RCVLOWAT then keeps the
// socket from being ready until there is more, or until the client has gone.
static Received receive_line(int client, char line[MAX_LINE])
{
    int awaited = 1;
    getsockopt(client, SOL_SOCKET, SO_RCVLOWAT, &awaited, &(socklen_t){sizeof awaited});
    const ssize_t size = recv(client, line, MAX_LINE, MSG_PEEK | MSG_DONTWAIT);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return NOTHING_YET;
    if (size < awaited)
        return END;
    const char *newline = memchr(line, '\n', size);
    const size_t length = newline ? (size_t)(newline - line) + 1 : size == MAX_LINE ? MAX_LINE : 0;
    awaited = length ? 1 : (int)size + 1;
    setsockopt(client, SOL_SOCKET, SO_RCVLOWAT, &awaited, sizeof awaited);
    if (!length)
        return NOTHING_YET;
    if (recv(client, line, length, MSG_DONTWAIT) != (ssize_t)length)
        return END;
    line[length - 1] = '\0';
    if (length > 1 && line[length - 2] == '\r')
        line[length - 2] = '\0';
    make_printable(line);
    return newline ? WHOLE_LINE : PART_OF_LONG_LINE;
}

static void read_line(rh_world *world, const rh_ready *ready);
RH_ON_READY(read_line);

static void skip_long_line(rh_world *world, const rh_ready *ready)
{
    char line[MAX_LINE];
    const Received received = receive_line(ready->fd, line);
    if (received == END)
        drop(world, ready->name);
    else if (received == WHOLE_LINE)
        rh_watch_fd(world, ready->name, read_line, RH_READABLE);
}
RH_ON_READY(skip_long_line);

// False, with the descriptor closed, if the host will not have it.
static bool keep_client(rh_world *world, const char *key, int client)
{
    if (!rh_keep_fd(world, key, client)) {
        close(client);
        return false;
    }
    if (rh_watch_fd(world, key, read_line, RH_READABLE))
        return true;
    rh_close_fd(world, key);
    return false;
}

static void take_name(rh_world *world, const rh_ready *guest, const char *name)
{
    const Key key = key_of(name);
    if (!*name || strlen(name) >= NAME_SIZE) {
        send_or_drop(world, guest->name, "A name has 1 to 31 letters. What is yours?");
    } else if (rh_kept_fd(world, key.text) >= 0) {
        send_or_drop(world, guest->name, "Somebody here has that name. What is yours?");
    } else {
        if (keep_client(world, key.text, dup(guest->fd)))
            report_arrival(world, name);
        rh_close_fd(world, guest->name);
    }
}

// One line a call, so that clients take turns. The host calls again while there is more.
static void read_line(rh_world *world, const rh_ready *ready)
{
    Line line = {0};
    const Received received = receive_line(ready->fd, line.text);
    const char *player = player_in(ready->name);
    if (received == PART_OF_LONG_LINE) {
        rh_watch_fd(world, ready->name, skip_long_line, RH_READABLE);
        send_or_drop(world, ready->name, "That line is too long.");
    } else if (received == WHOLE_LINE && !player) {
        take_name(world, ready, line.text);
    } else if (received != NOTHING_YET) {
        snprintf(line.name, NAME_SIZE, "%s", player ? player : "");
        if (received == END || !rh_enqueue(world, 0, Line, &line))
            drop(world, ready->name);
    }
}

// ---- Listening ----

// Names are listed in order, so a guest, if there is any, comes first, and it is the oldest. Silent
// clients thus keep nobody out.
static bool make_room(rh_world *world)
{
    if (!rh_kept_fd_name(world, MAX_CONNECTIONS))
        return true;
    const char *first = rh_kept_fd_name(world, 0);
    return strncmp(first, GUEST, strlen(GUEST)) == 0 && rh_close_fd(world, first);
}

static void accept_client(rh_world *world, const rh_ready *ready)
{
    const int client = accept(ready->fd, NULL, NULL);
    if (client < 0)
        return;
    if (!make_room(world)) {
        send_line(client, "The game is full.");
        close(client);
        return;
    }
    setsockopt(client, SOL_SOCKET, SO_SNDBUF, &(int){MAX_UNSENT}, sizeof(int));
    setsockopt(client, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(client, IPPROTO_TCP, TCP_KEEPIDLE, &(int){PROBE_SECONDS}, sizeof(int));
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    Key key;
    snprintf(key.text, KEY_SIZE, GUEST "%012jd.%09ld", (intmax_t)now.tv_sec, now.tv_nsec);
    if (keep_client(world, key.text, client))
        send_or_drop(world, key.text, "What is your name?");
}
RH_ON_READY(accept_client);

RH_STRUCT(Port, (uint16_t, port, 0));

// The socket is kept before it is bound. A replay keeps nothing, and so never listens.
static bool start_listening(rh_world *world, const Port *asked)
{
    if (rh_kept_fd(world, LISTENER) >= 0) {
        rh_reply(world, "it is listening already; `net:stop` first");
        return false;
    }
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (!rh_keep_fd(world, LISTENER, listener)) {
        close(listener);
        rh_reply(world, "%s", rh_last_error_text(world));
        return false;
    }
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(asked->port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, size) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &size) == 0 &&
        rh_watch_fd(world, LISTENER, accept_client, RH_READABLE))
        return rh_reply(world, "to play: nc 127.0.0.1 %d", ntohs(address.sin_port));
    rh_reply(world, "cannot listen on port %d: %s", asked->port, strerror(errno));
    rh_close_fd(world, LISTENER);
    return false;
}
RH_COMMAND(start_listening,
           "listen",
           "Lets players in over TCP, on loopback. Port 0 is any.",
           Port);

static bool stop_listening(rh_world *world)
{
    rh_close_fd(world, LISTENER);
    return true;
}
RH_COMMAND(stop_listening, "stop", "Lets no more players in. Those who are here stay.");
