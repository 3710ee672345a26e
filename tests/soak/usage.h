// What a running host and its supervisor hold of the machine.
#ifndef SOAK_USAGE_H
#define SOAK_USAGE_H

#include "support/live.h"

// Each process has these.
enum {
    RESIDENT_KIB,
    DESCRIPTORS,
    MAPPINGS,
    THREADS,
    PROCESS_MEASURES,
};

enum {
    OF_HOST = 0,
    OF_SUPERVISOR = PROCESS_MEASURES,
    ALLOCATED_KIB = 2 * PROCESS_MEASURES, // By the host, from malloc.
    COPIES,                               // Files under the folder `temporary`.
    MEASURES,
};

typedef struct Usage {
    uint64_t of[MEASURES];
} Usage;

// The least of each over a few moments, since a save or a trial load under way holds more.
Usage usage_at_rest(Live *host, const char *temporary);

// The first measure that has risen by more than it may, or NULL.
const char *usage_growth(Usage first, Usage now, uint64_t entities);
// A budget for checkpoints that is full by the first reading.
uint64_t usage_checkpoint_mib(uint64_t entities);

void usage_print_heading(void);
void usage_print(Usage usage, uint64_t steps, double seconds);

uint64_t usage_count_files(const char *folder);

#endif
