// One thread's part in a parallel system. Its calls change nothing: they are written down, and the
// host's thread makes them afterwards, in the order of the rows that asked for them.
#ifndef SCHEDULE_WORKER_BUFFER_H
#define SCHEDULE_WORKER_BUFFER_H

#include "ecs/entity.h"
#include "schedule/module.h"

typedef enum RequestKind {
    REQUEST_SPAWN,
    REQUEST_DESTROY,
    REQUEST_ADD,
    REQUEST_SET,
    REQUEST_REMOVE,
    REQUEST_POST,
    REQUEST_LOG,
    REQUEST_MISUSE,
} RequestKind;

typedef struct Request {
    RequestKind kind;
    uint32_t count; // Of entities to spawn; or the log's level.
    union {
        rh_entity entity;
        uint32_t initial_count;
        uintptr_t site;
        const Callback *task;
    };
    Component *component;
    const void *data; // In the lane's arena: a value, an array of Initial, or a text.
} Request;

typedef struct Lane {
    Context context;
    Failure failure;
    const Callback *system;
    ARRAY(Request) requests;
    Arena arena;
    size_t bytes;
    Map reported_sites;
} Lane;

// These set the lane's failure if they fail.
void *lane_copy(Lane *lane, const void *bytes, size_t size, size_t align);
bool lane_request(Lane *lane, Request request);

// On the host's thread, while changes are queued.
void lane_replay(const Lane *lane, uint32_t first, uint32_t end, bool with_changes);

void lane_clear(Lane *lane);
void lane_free(Lane *lane);

#endif
