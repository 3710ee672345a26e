// The host's own threads.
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

#endif
