// What passes from one host to the next beside its checkpoint.
#ifndef SUPERVISOR_HANDOVER_H
#define SUPERVISOR_HANDOVER_H

#include "base/array.h"
#include "plugins/history.h"
#include "supervisor/link.h"
#include "supervisor/protocol.h"

typedef ARRAY(uint64_t) BuildIds;

typedef struct Handover {
    Orders orders;
    History history;
    BuildIds builds; // The latest that have run or begun to load, oldest first.
} Handover;

// Keeps what a message from the host says, if it is of that kind. It does not take the descriptor.
void handover_take(Handover *handover, const LinkMessage *message);
void handover_add_build(Handover *handover, uint64_t id);

// Posts all of it to a new host, the orders last.
void handover_post(const Handover *handover, Link *link);

void handover_free(Handover *handover);

#endif
