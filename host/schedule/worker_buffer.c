#include "schedule/worker_buffer.h"

#include "base/limits.h"
#include "schedule/mailbox.h"
#include "schedule/report.h"

#include <stdio.h>

static bool fail(WorkerBuffer *buffer, rh_error error)
{
    failure_set(&buffer->failure, error);
    return false;
}

static bool fail_at_limit(WorkerBuffer *buffer, const char *limit)
{
    buffer->failure.code = RH_ERROR_LIMIT;
    (void)snprintf(buffer->failure.text, sizeof buffer->failure.text, "%s", limit);
    return false;
}

void *worker_buffer_copy(WorkerBuffer *buffer, const void *bytes, size_t size, size_t align)
{
    if (buffer->bytes + size > MAX_QUEUED_BYTES) {
        fail_at_limit(buffer, LIMIT_OF_QUEUED_BYTES);
        return NULL;
    }
    void *copy = arena_take(&buffer->arena, size, align);
    if (!copy) {
        fail(buffer, RH_ERROR_NO_MEMORY);
        return NULL;
    }
    buffer->bytes += size;
    return bytes ? memcpy(copy, bytes, size) : copy;
}

bool worker_buffer_add(WorkerBuffer *buffer, WorkerCall call)
{
    if (buffer->calls.count >= MAX_QUEUED_CHANGES)
        return fail_at_limit(buffer, LIMIT_OF_QUEUED_CHANGES);
    return array_push(&buffer->calls, call) || fail(buffer, RH_ERROR_NO_MEMORY);
}

static bool make_change(Ecs *ecs, World *world, const char *author, const WorkerCall *call)
{
    switch (call->kind) {
    case WORKER_SPAWN:
        return entity_spawn_many(ecs, world, call->data, call->initial_count, call->count, NULL);
    case WORKER_DESTROY:
        return entity_destroy_as(ecs, world, call->entity, author);
    case WORKER_ADD:
        return entity_add(ecs, world, call->entity, call->component);
    case WORKER_SET:
        return entity_set(ecs, world, call->entity, call->component, call->data);
    default:
        return entity_remove(ecs, world, call->entity, call->component);
    }
}

static void enqueue(const Context *context, const WorkerCall *call)
{
    const KeyDecl *key = &context->module->plugin->keys[call->count - 1];
    const Context *lasting = module_context(context->module, context->world);
    mailbox_enqueue(lasting, call->entity, key->key, layout_retain(key->layout), call->data);
}

void worker_buffer_replay(const WorkerBuffer *buffer,
                          uint32_t first,
                          uint32_t end,
                          bool with_changes)
{
    const Context *context = &buffer->context;
    Ecs *ecs = context->ecs;
    for (uint32_t i = first; i < end; i++) {
        const WorkerCall *call = &buffer->calls.items[i];
        if (call->kind == WORKER_LOG) {
            log_write(context->schedule->log,
                      call->count,
                      "%s: %s",
                      context->module->plugin->name,
                      (const char *)call->data);
        } else if (call->kind == WORKER_MISUSE) {
            report_misuse(context->module, call->site, call->data);
        } else if (call->kind == WORKER_ENQUEUE) {
            if (with_changes)
                enqueue(context, call);
        } else if (call->kind == WORKER_POST) {
            if (with_changes)
                mailbox_post(context->module->mailbox,
                             call->task,
                             module_context(context->module, context->world),
                             call->data);
        } else if (with_changes &&
                   !make_change(ecs, context->world, context->module->plugin->name, call)) {
            // Another row may well have got there first. Anything else, the author must hear of.
            if (ecs_error_has_reason(ecs) ||
                (ecs->error != RH_ERROR_NO_ENTITY && ecs->error != RH_ERROR_ABSENT))
                report_misuse(context->module,
                              (uintptr_t)buffer->system->run + 1,
                              ecs_error_text(ecs));
        }
    }
}

void worker_buffer_clear(WorkerBuffer *buffer)
{
    buffer->calls.count = 0;
    buffer->bytes = 0;
    map_clear(&buffer->reported_sites);
    arena_reset(&buffer->arena);
}

void worker_buffer_free(WorkerBuffer *buffer)
{
    array_free(&buffer->calls);
    map_free(&buffer->reported_sites);
    arena_free(&buffer->arena);
    arena_free(&buffer->fenced);
}
