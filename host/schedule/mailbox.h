// Tasks and events that any thread has posted. A plugin's thread may outlive its host, so each
// module holds a reference to the mailbox.
#ifndef SCHEDULE_MAILBOX_H
#define SCHEDULE_MAILBOX_H

#include "base/limits.h"
#include "schedule/module.h"

enum {
    MAX_POSTED_BYTES = 256 * 1024 * 1024
}; // Waiting at once, with about 128 more for each.

typedef struct Mailbox Mailbox;

// It needs nothing of the build that sent it, and so outlives that.
typedef struct QueuedEvent {
    rh_entity target;
    Layout *layout; // The sender's. Retained.
    const Ecs *ecs; // Whose heap its texts and lists are in. NULL if it has none.
    char *world;    // The name, once the task has no context.
    char key[];
} QueuedEvent;

// A task of RH_TASK's, or else an event.
typedef struct Task {
    struct Task *next;
    const Callback *callback;
    QueuedEvent *event;
    // It was posted through this one, whose world may be gone by now. NULL for an event whose
    // sender has been retired.
    const Context *context;
    size_t size;
    void *payload;
} Task;

void task_free(Task *task);

// NULL if out of memory.
Mailbox *mailbox_create(void);
Mailbox *mailbox_retain(Mailbox *mailbox);
// NULL does nothing.
void mailbox_release(Mailbox *mailbox);

// False if the callback's module is retired, the mailbox is full, or memory is out.
bool mailbox_post(Mailbox *mailbox,
                  const Callback *callback,
                  const Context *context,
                  const void *payload);

// Gives the declaration of the module's event with that id: a retained layout, and the key. NULL if
// there is none, or the module is retired.
Layout *mailbox_find_event(Module *module, rh_id id, char key[MAX_KEY + 1]);
// Takes over the layout. It fails as mailbox_post does.
bool mailbox_enqueue(const Context *context,
                     rh_entity target,
                     const char *key,
                     Layout *layout,
                     const void *payload);

// All that wait, oldest first. Free each. This takes no lock when there are none.
Task *mailbox_take(Mailbox *mailbox);

// Shows each event that waits. `visit` must not use the mailbox.
void mailbox_visit_events(Mailbox *mailbox,
                          void (*visit)(const Task *task, void *user),
                          void *user);

// Drops the module's tasks, and says whether to accept more of them. Its events stay. Gives how
// many were dropped.
uint32_t mailbox_drop_tasks(Mailbox *mailbox, Module *module, bool accepts_more);
// For a build whose load has failed.
void mailbox_drop_events(Mailbox *mailbox, const Module *module);

#endif
