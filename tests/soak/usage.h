// What a running host holds of the machine.
#ifndef SOAK_USAGE_H
#define SOAK_USAGE_H

#include "support/live.h"

typedef struct Usage {
    uint64_t resident_kib;
    uint64_t allocated_kib;
    uint64_t descriptors;
    uint64_t mappings;
    uint64_t threads;
    uint64_t copies; // Files under the folder `temporary`.
} Usage;

// The least of each over a few moments, since a save or a trial load under way holds more.
Usage usage_at_rest(Live *host, const char *temporary);

uint64_t usage_count_files(const char *folder);

#endif
