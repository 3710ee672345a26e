#include "schedule/worker_buffer.h"

#include "base/limits.h"
#include "schedule/mailbox.h"
#include "schedule/report.h"

static bool fail(Lane *lane, rh_error error)
{
    failure_set(&lane->failure, error);
    return false;
}

void *lane_copy(Lane *lane, const void *bytes, size_t size, size_t align)
{
    bool fits = lane->bytes + size <= MAX_QUEUED_BYTES;
    void *copy = fits ? arena_take(&lane->arena, size, align) : NULL;
    if (!copy) {
        fail(lane, fits ? RH_ERROR_NO_MEMORY : RH_ERROR_LIMIT);
        return NULL;
    }
    lane->bytes += size;
    return bytes ? memcpy(copy, bytes, size) : copy;
}

bool lane_request(Lane *lane, Request request)
{
    if (lane->requests.count >= MAX_QUEUED_CHANGES)
        return fail(lane, RH_ERROR_LIMIT);
    return array_push(&lane->requests, request) || fail(lane, RH_ERROR_NO_MEMORY);
}

static bool make_change(Ecs *ecs, World *world, const Request *request)
{
    switch (request->kind) {
    case REQUEST_SPAWN:
        return entity_spawn_many(ecs,
                                 world,
                                 request->data,
                                 request->initial_count,
                                 request->count,
                                 NULL);
    case REQUEST_DESTROY:
        return entity_destroy(ecs, world, request->entity);
    case REQUEST_ADD:
        return entity_add(ecs, world, request->entity, request->component);
    case REQUEST_SET:
        return entity_set(ecs, world, request->entity, request->component, request->data);
    default:
        return entity_remove(ecs, world, request->entity, request->component);
    }
}

void lane_replay(const Lane *lane, uint32_t first, uint32_t end, bool with_changes)
{
    const Context *context = &lane->context;
    Ecs *ecs = context->ecs;
    for (uint32_t i = first; i < end; i++) {
        const Request *request = &lane->requests.items[i];
        if (request->kind == REQUEST_LOG) {
            log_write(context->schedule->log,
                      request->count,
                      "%s: %s",
                      context->module->plugin->name,
                      (const char *)request->data);
        } else if (request->kind == REQUEST_MISUSE) {
            report_misuse(context->module, request->site, request->data);
        } else if (request->kind == REQUEST_POST) {
            if (with_changes)
                mailbox_post(context->module->mailbox,
                             request->task,
                             context->world,
                             request->data);
        } else if (with_changes && !make_change(ecs, context->world, request)) {
            // Another row may well have got there first. Anything else, the author must hear of.
            if (ecs->error != RH_ERROR_NO_ENTITY && ecs->error != RH_ERROR_ABSENT)
                report_misuse(context->module,
                              (uintptr_t)lane->system->run + 1,
                              error_meaning(ecs->error));
        }
    }
}

void lane_clear(Lane *lane)
{
    lane->requests.count = 0;
    lane->bytes = 0;
    map_clear(&lane->reported_sites);
    arena_reset(&lane->arena);
}

void lane_free(Lane *lane)
{
    array_free(&lane->requests);
    map_free(&lane->reported_sites);
    arena_free(&lane->arena);
}
