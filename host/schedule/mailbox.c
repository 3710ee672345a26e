#include "schedule/mailbox.h"

#include "base/limits.h"
#include "ecs/world.h"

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

void task_free(Task *task)
{
    if (task->event) {
        layout_release(task->event->layout);
        free(task->event->world);
    }
    free(task);
}

void mailbox_release(Mailbox *mailbox)
{
    if (!mailbox || --mailbox->references)
        return;
    for (Task *task = mailbox->first, *next; task; task = next) {
        next = task->next;
        task_free(task);
    }
    pthread_mutex_destroy(&mailbox->lock);
    free(mailbox);
}

static size_t aligned(size_t size)
{
    return (size + MAX_TYPE_ALIGN - 1) / MAX_TYPE_ALIGN * MAX_TYPE_ALIGN;
}

// One block: the task, its payload, and room for an event of `event_size` bytes.
static Task *
make_task(const Context *context, const void *payload, size_t payload_size, size_t event_size)
{
    size_t event_at = aligned(sizeof(Task)) + aligned(payload_size);
    size_t size = event_at + aligned(event_size);
    Task *task = aligned_alloc(MAX_TYPE_ALIGN, size);
    if (!task)
        return NULL;
    *task = (Task){
        .event = event_size ? (QueuedEvent *)(void *)((char *)task + event_at) : NULL,
        .context = context,
        .size = size,
        .payload = (char *)task + aligned(sizeof(Task)),
    };
    if (payload_size)
        memcpy(task->payload, payload, payload_size);
    return task;
}

// Takes over the task.
static bool add(Mailbox *mailbox, Task *task)
{
    pthread_mutex_lock(&mailbox->lock);
    bool accepted =
        task->context->module->accepts_posts && mailbox->bytes + task->size <= MAX_POSTED_BYTES;
    if (accepted) {
        *mailbox->end = task;
        mailbox->end = &task->next;
        mailbox->bytes += task->size;
    }
    pthread_mutex_unlock(&mailbox->lock);
    if (!accepted)
        task_free(task);
    return accepted;
}

bool mailbox_post(Mailbox *mailbox,
                  const Callback *callback,
                  const Context *context,
                  const void *payload)
{
    Task *task = context ? make_task(context, payload, callback->subject, 0) : NULL;
    if (!task)
        return false;
    task->callback = callback;
    return add(mailbox, task);
}

// A module's declarations last for as long as it accepts posts.
Layout *mailbox_find_event(Module *module, rh_id id, char key[MAX_KEY + 1])
{
    Layout *layout = NULL;
    pthread_mutex_lock(&module->mailbox->lock);
    if (module->accepts_posts && id && id <= module->plugin->key_count &&
        module->plugin->keys[id - 1].role == RH_ROLE_EVENT) {
        layout = layout_retain(module->plugin->keys[id - 1].layout);
        stpcpy(key, module->plugin->keys[id - 1].key);
    }
    pthread_mutex_unlock(&module->mailbox->lock);
    return layout;
}

bool mailbox_enqueue(const Context *context,
                     rh_entity target,
                     const char *key,
                     Layout *layout,
                     const void *payload)
{
    size_t event_size = sizeof(QueuedEvent) + strlen(key) + 1;
    Task *task = context ? make_task(context, payload, layout->type->size, event_size) : NULL;
    if (!task) {
        layout_release(layout);
        return false;
    }
    bool has_handles = layout->type->span_kinds & (SPAN_TEXT | SPAN_LIST);
    *task->event = (QueuedEvent){target, layout, .ecs = has_handles ? context->ecs : NULL};
    stpcpy(task->event->key, key);
    return add(context->module->mailbox, task);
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

void mailbox_visit_events(Mailbox *mailbox, void (*visit)(const Task *task, void *user), void *user)
{
    pthread_mutex_lock(&mailbox->lock);
    for (const Task *task = mailbox->first; task; task = task->next) {
        if (task->event)
            visit(task, user);
    }
    pthread_mutex_unlock(&mailbox->lock);
}

// With the lock held. Drops those of the module's that `stays` is false for.
static uint32_t filter(Mailbox *mailbox, const Module *module, bool (*stays)(Task *task))
{
    uint32_t dropped = 0;
    Task **link = &mailbox->first;
    for (Task *task; (task = *link);) {
        if (!task->context || task->context->module != module || stays(task)) {
            link = &task->next;
            continue;
        }
        *link = task->next;
        mailbox->bytes -= task->size;
        task_free(task);
        dropped++;
    }
    mailbox->end = link;
    return dropped;
}

static bool is_task(Task *task)
{
    return !task->event;
}

static bool is_event(Task *task)
{
    return task->event != NULL;
}

static bool leave_context(Task *task)
{
    const World *world = task->context->world;
    if (!task->event || !world->open || !(task->event->world = strdup(world->name)))
        return false;
    task->context = NULL;
    return true;
}

uint32_t mailbox_drop_tasks(Mailbox *mailbox, Module *module, bool accepts_more)
{
    pthread_mutex_lock(&mailbox->lock);
    module->accepts_posts = accepts_more;
    uint32_t dropped = filter(mailbox, module, accepts_more ? is_event : leave_context);
    pthread_mutex_unlock(&mailbox->lock);
    return dropped;
}

void mailbox_drop_events(Mailbox *mailbox, const Module *module)
{
    pthread_mutex_lock(&mailbox->lock);
    filter(mailbox, module, is_task);
    pthread_mutex_unlock(&mailbox->lock);
}
