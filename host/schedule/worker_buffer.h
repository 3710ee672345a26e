// One thread's part in a parallel system. Its calls change nothing: they are written down, and the
// host's thread makes them afterwards, in the order of the rows that asked for them.
#ifndef SCHEDULE_WORKER_BUFFER_H
#define SCHEDULE_WORKER_BUFFER_H

#include "ecs/entity.h"
#include "schedule/module.h"

typedef enum WorkerCallKind {
    WORKER_SPAWN,
    WORKER_DESTROY,
    WORKER_ADD,
    WORKER_SET,
    WORKER_REMOVE,
    WORKER_POST,
    WORKER_ENQUEUE,
    WORKER_LOG,
    WORKER_MISUSE,
} WorkerCallKind;

typedef struct WorkerCall {
    WorkerCallKind kind;
    uint32_t count; // Of entities to spawn; the log's level; or an event's id.
    union {
        rh_entity entity;
        uint32_t initial_count;
        uintptr_t site;
        const Callback *task;
    };
    Component *component;
    const void *data; // In the buffer's arena: a value, an array of Initial, or a text.
} WorkerCall;

typedef struct WorkerBuffer {
    Context context;
    Failure failure;
    const Callback *system;
    ARRAY(WorkerCall) calls;
    Arena arena;
    Arena fenced; // The present chunk's copies; see schedule/fences.h.
    size_t bytes;
    Map reported_sites;
} WorkerBuffer;

// These set the buffer's failure if they fail.
void *worker_buffer_copy(WorkerBuffer *buffer, const void *bytes, size_t size, size_t align);
bool worker_buffer_add(WorkerBuffer *buffer, WorkerCall call);

// On the host's thread, while changes are queued.
void worker_buffer_replay(const WorkerBuffer *buffer,
                          uint32_t first,
                          uint32_t end,
                          bool with_changes);

void worker_buffer_clear(WorkerBuffer *buffer);
void worker_buffer_free(WorkerBuffer *buffer);

#endif
