// What passes from one host to the next beside its checkpoint.
#ifndef SUPERVISOR_HANDOVER_H
#define SUPERVISOR_HANDOVER_H

#include "base/array.h"
#include "plugins/history.h"
#include "schedule/kept_fds.h"
#include "supervisor/link.h"
#include "supervisor/protocol.h"

typedef ARRAY(uint64_t) BuildIds;

typedef struct Handover {
    Orders orders;
    History history;
    BuildIds builds; // The latest that have run or begun to load, oldest first.
    KeptFds kept_fds;
} Handover;

// The longest body of a message about a kept descriptor.
typedef char KeptFdText[MAX_PLUGIN_NAME + 2 * MAX_NAME + 3];

// The message's bytes are in `text`.
LinkMessage handover_describe_fd(const KeptFd *kept, KeptChange change, KeptFdText text);

// Keeps what a message says, if it is of a kind that is handed over. It takes any descriptor.
void handover_take(Handover *handover, const LinkMessage *message);
void handover_add_build(Handover *handover, uint64_t id);

// Posts all of it to a new host, the orders last.
void handover_post(const Handover *handover, Link *link);

void handover_free(Handover *handover);

#endif
