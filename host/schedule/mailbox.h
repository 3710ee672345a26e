// Tasks that any thread has posted. A plugin's thread may outlive its host, so each module holds a
// reference to the mailbox.
#ifndef SCHEDULE_MAILBOX_H
#define SCHEDULE_MAILBOX_H

#include "schedule/module.h"

enum {
    MAX_POSTED_BYTES = 256 * 1024 * 1024
}; // Waiting at once, with about 128 more for each.

typedef struct Mailbox Mailbox;

typedef struct Task {
    struct Task *next;
    const Callback *callback;
    const Context *context; // It was posted through this one, whose world may be gone by now.
    size_t size;
    void *payload;
} Task;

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

// All that wait, oldest first. Free each. This takes no lock when there are none.
Task *mailbox_take(Mailbox *mailbox);

// Drops the module's tasks, and says whether to accept more of them.
void mailbox_drop_tasks(Mailbox *mailbox, Module *module, bool accepts_more);

#endif
