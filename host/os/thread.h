// The host's own threads, and what there is to know of any.
#ifndef OS_THREAD_H
#define OS_THREAD_H

#include "base/diag.h"

#include <pthread.h>

// Starts a thread with every signal blocked but those of its own faults, so that the program's
// signals reach the program's threads. `name` has at most 15 bytes.
bool thread_start(pthread_t *thread,
                  const char *name,
                  void *(*run)(void *),
                  void *argument,
                  Diag *diag);

// The lowest address and the size of the calling thread's stack, or zeroes.
void thread_stack(uintptr_t *low, size_t *size);

bool debugger_is_attached(void);

#endif
