// Memory that two processes share. It is System V's, because that has no descriptor which a plugin
// could close or write to, and no file size limit applies to it.
#ifndef OS_SHARED_MEMORY_H
#define OS_SHARED_MEMORY_H

#include "base/diag.h"

#include <stddef.h>

// A zeroed one is empty. The memory lasts until nobody has it attached.
typedef struct SharedMemory {
    char *data;
    size_t size;
    int id;
} SharedMemory;

// These leave it read-only.
bool shared_memory_create(SharedMemory *memory, size_t size, Diag *diag);
bool shared_memory_attach(SharedMemory *memory, int id, Diag *diag);
void shared_memory_detach(SharedMemory *memory);

// Lets this attachment write at least the first `size` bytes, or stops it.
bool shared_memory_allow_writes(const SharedMemory *memory, size_t size, bool allow, Diag *diag);

#endif
