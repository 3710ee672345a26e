// Sleeping until a descriptor is readable, and bells, by which one thread wakes another.
#ifndef OS_WAIT_H
#define OS_WAIT_H

#include "base/diag.h"
#include "os/clock.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

// As poll, until a clock_now that may be past, or NEVER. A signal ends it early.
int wait_until(int64_t deadline, struct pollfd *sources, size_t count);

// A descriptor that is readable from when it is rung until it is silenced, or -1.
int bell_open(Diag *diag);
// A signal handler may call this.
void bell_ring(int bell);
void bell_silence(int bell);

// A bell that its one listener can check without a system call.
typedef struct Doorbell {
    int descriptor;
    atomic_bool is_ringing;
    pthread_mutex_t lock; // Keeps the two in step.
} Doorbell;

// Close it either way.
bool doorbell_open(Doorbell *doorbell, Diag *diag);
void doorbell_close(Doorbell *doorbell);
void doorbell_ring(Doorbell *doorbell);
// Silences it. False if it was not ringing.
bool doorbell_answer(Doorbell *doorbell);

#endif
