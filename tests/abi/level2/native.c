// Kept pointers and descriptors, readiness, and why a build is unloaded. It notes what it sees.
#include "shared.h"

#include <sys/socket.h>
#include <unistd.h>

RH_PLUGIN("native", "1.0.0");
RH_COMPONENT(Seen, "native:seen", (int, byte), (int, room), (bool, reloaded), (bool, rewound));
RH_EVENT(Heard, "native:heard", (int, byte), (int, room));

static void hear(rh_world *world, const rh_ready *ready)
{
    Heard heard = {0, 0};
    unsigned char byte = 0;
    if (ready->events == RH_READABLE && same(ready->name, "near") && read(ready->fd, &byte, 1) == 1)
        heard.byte = byte;
    if (ready->events == RH_WRITABLE && same(ready->name, "far"))
        heard.room = rh_watch_fd(world, "far", hear, 0);
    rh_enqueue(world, 0, Heard, &heard);
}
RH_ON_READY(hear);

static bool note(rh_world *world, rh_entity entity, Heard *heard)
{
    Seen *seen = rh_singleton_mut(world, Seen);
    seen->byte += heard->byte;
    seen->room += heard->room;
    return !entity;
}
RH_ON_EVENT(note, Heard);

static bool open_pair(rh_world *world)
{
    int ends[2];
    NEED(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    NEED(rh_keep_fd(world, "near", ends[0]) && rh_keep_fd(world, "far", ends[1]));
    NEED(rh_watch_fd(world, "near", hear, RH_READABLE));
    return rh_watch_fd(world, "far", hear, RH_WRITABLE);
}
RH_COMMAND(open_pair, "open", "keeps two sockets");

static bool send_byte(rh_world *world)
{
    return write(rh_kept_fd(world, "far"), "*", 1) == 1;
}
RH_COMMAND(send_byte, "send", "sends 42 from one to the other");

static bool close_pair(rh_world *world)
{
    NEED(same(rh_kept_fd_name(world, 0), "far") && same(rh_kept_fd_name(world, 1), "near"));
    NEED(!rh_kept_fd_name(world, 2) && rh_close_fd(world, "near") && rh_close_fd(world, "far"));
    NEED(rh_kept_fd(world, "near") == -1 && !rh_close_fd(world, "near"));
    return true;
}
RH_COMMAND(close_pair, "close", "closes both");

// The reason goes to the next build as a pointer, since a rewind would take it out of the world.
static void stop(rh_world *world)
{
    rh_keep(world, "reason", (void *)(uintptr_t)rh_why_unloading(world));
    rh_log(world, RH_LOG_INFO, "unloaded for reason %u", rh_why_unloading(world));
}
RH_ON_UNLOAD(stop);

static bool start(rh_world *world, rh_load_reason reason)
{
    NEED(reason && !rh_why_unloading(world));
    Seen *seen = rh_singleton_mut(world, Seen);
    seen->reloaded = (uintptr_t)rh_kept(world, "reason") == RH_UNLOAD_RELOAD;
    seen->rewound = (uintptr_t)rh_kept(world, "reason") == RH_UNLOAD_REWIND;
    NEED(rh_keep(world, "reason", NULL) && !rh_kept(world, "reason"));
    return true;
}
RH_ON_LOAD(start);
