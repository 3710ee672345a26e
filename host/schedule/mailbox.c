#include "schedule/mailbox.h"

#include "base/limits.h"

#include <pthread.h>

struct Mailbox {
    pthread_mutex_t lock;
    atomic_uint references;
    atomic_size_t bytes; // Written under the lock.
    Task *first;
    Task **end;
};

Mailbox *mailbox_create(void)
{
    Mailbox *mailbox = calloc(1, sizeof *mailbox);
    if (!mailbox)
        return NULL;
    pthread_mutex_init(&mailbox->lock, NULL);
    mailbox->references = 1;
    mailbox->end = &mailbox->first;
    return mailbox;
}

Mailbox *mailbox_retain(Mailbox *mailbox)
{
    mailbox->references++;
    return mailbox;
}

// Every module has been retired by then, so no task is left.
void mailbox_release(Mailbox *mailbox)
{
    if (!mailbox || --mailbox->references)
        return;
    pthread_mutex_destroy(&mailbox->lock);
    free(mailbox);
}

bool mailbox_post(Mailbox *mailbox,
                  const Callback *callback,
                  const Context *context,
                  const void *payload)
{
    _Static_assert(sizeof(Task) <= MAX_TYPE_ALIGN, "the payload follows at that alignment");
    size_t size = ((size_t)callback->subject / MAX_TYPE_ALIGN + 2) * MAX_TYPE_ALIGN;
    Task *task = aligned_alloc(MAX_TYPE_ALIGN, size);
    if (!task)
        return false;
    *task = (Task){NULL, callback, context, size, (char *)task + MAX_TYPE_ALIGN};
    if (callback->subject)
        memcpy(task->payload, payload, callback->subject);

    pthread_mutex_lock(&mailbox->lock);
    bool accepted = callback->module->accepts_posts && mailbox->bytes + size <= MAX_POSTED_BYTES;
    if (accepted) {
        *mailbox->end = task;
        mailbox->end = &task->next;
        mailbox->bytes += size;
    }
    pthread_mutex_unlock(&mailbox->lock);
    if (!accepted)
        free(task);
    return accepted;
}

Task *mailbox_take(Mailbox *mailbox)
{
    if (!atomic_load_explicit(&mailbox->bytes, memory_order_relaxed))
        return NULL;
    pthread_mutex_lock(&mailbox->lock);
    Task *tasks = mailbox->first;
    mailbox->first = NULL;
    mailbox->end = &mailbox->first;
    mailbox->bytes = 0;
    pthread_mutex_unlock(&mailbox->lock);
    return tasks;
}

void mailbox_drop_tasks(Mailbox *mailbox, Module *module, bool accepts_more)
{
    pthread_mutex_lock(&mailbox->lock);
    module->accepts_posts = accepts_more;
    Task **link = &mailbox->first;
    for (Task *task; (task = *link);) {
        if (task->callback->module != module) {
            link = &task->next;
            continue;
        }
        *link = task->next;
        mailbox->bytes -= task->size;
        free(task);
    }
    mailbox->end = link;
    pthread_mutex_unlock(&mailbox->lock);
}
