// Messages between the supervisor and its host, of any size, each with at most one descriptor.
//
// A plugin may write to the host's end by mistake. Its bytes then arrive as a packet of their own,
// which lacks the mark of a message and is dropped.
#ifndef SUPERVISOR_LINK_H
#define SUPERVISOR_LINK_H

#include "base/diag.h"
#include "base/text.h"

enum {
    NO_DESCRIPTOR = -1
};

typedef struct LinkMessage {
    uint32_t kind;
    uint64_t number;
    const void *bytes;
    size_t size;
    bool has_descriptor; // Then `descriptor` is NO_DESCRIPTOR only if there was no room for it.
    int descriptor;
} LinkMessage;

typedef struct Packet Packet;

// Start with {.socket = ...}.
typedef struct Link {
    int socket;
    bool is_broken; // The other end has gone, or memory ran out. Nothing more passes.
    Packet *first;  // Of those that wait to be sent.
    Packet *last;
    Text received;
    bool is_partial; // More of `received` is to come.
} Link;

// Both have FD_CLOEXEC.
bool link_make_sockets(int ends[2], Diag *diag);
void link_close(Link *link);

// Never waits: what the socket does not take is queued. Its descriptor must stay open till then.
void link_post(Link *link, LinkMessage message);
// Sends as much of the queue as the socket takes.
void link_flush(Link *link);

// Waits until all of it is sent, and allocates nothing. The queue must be empty.
void link_send(Link *link, LinkMessage message);

// Never waits, and reads a bounded amount. The bytes are aligned, end in an extra NUL, and last
// until the next call. The descriptor is the caller's.
bool link_receive(Link *link, LinkMessage *message);

#endif
