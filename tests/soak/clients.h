// TCP clients of the SDK's example `door`, which answers each knock with the world's total.
#ifndef SOAK_CLIENTS_H
#define SOAK_CLIENTS_H

#include "support/live.h"

enum {
    CLIENT_COUNT = 16
};

typedef struct Clients {
    uint16_t port; // On loopback.
    int sockets[CLIENT_COUNT];
} Clients;

// Each knocks once, which raises *total.
Clients clients_connect(Live *host, uint32_t *total);
void clients_close(Clients *clients, uint32_t *total);

// The answer must be `total`.
void clients_knock(const Clients *clients, uint32_t client, uint32_t total);
// That client hangs up, and another takes its place and knocks. The first client never does, so its
// connection must outlast everything.
void clients_replace(Clients *clients, uint32_t client, uint32_t total);

#endif
