#include "schedule/readiness.h"

#include "os/clock.h"
#include "schedule/invoke.h"

#include <sys/epoll.h>

enum {
    EVENTS_PER_WAIT = 64
};

// After this long, the rest wait for the next poll, so that a flood of input starves no tick.
#define READINESS_SLICE (2 * MILLISECOND)

static Module *find_module(const Schedule *schedule, const char *plugin)
{
    for (uint32_t i = 0; i < schedule->wiring.module_count; i++) {
        if (strcmp(schedule->wiring.modules[i]->plugin->name, plugin) == 0)
            return schedule->wiring.modules[i];
    }
    return NULL;
}

const Callback *readiness_find_callback(const Module *module, const char *name)
{
    for (uint32_t i = 0; i < module->plugin->callback_count; i++) {
        const CallbackDecl *decl = module->callbacks[i].decl;
        if (decl->kind == RH_CALLBACK_READY && strcmp(decl->name, name) == 0)
            return &module->callbacks[i];
    }
    return NULL;
}

// As with poll, an end or an error shows as whatever is watched, and the next read or write tells.
static uint32_t events_of(uint32_t reported, uint32_t watched)
{
    if (reported & (EPOLLERR | EPOLLHUP))
        return watched;
    return watched & ((reported & (EPOLLIN | EPOLLRDHUP) ? RH_READABLE : 0) |
                      (reported & EPOLLOUT ? RH_WRITABLE : 0));
}

// Meanwhile its world offers only the calls that change nothing, since no replay will run it.
static void
run_callback(Schedule *schedule, const Callback *callback, const KeptFd *kept, uint32_t events)
{
    World *world = schedule->ecs->main;
    Context *context = invoke_context(callback, world);
    if (!context)
        return;
    // It may close the descriptor, and go on using the name.
    char name[MAX_NAME + 1];
    stpcpy(name, kept->name);
    rh_ready ready = {name, kept->fd, events};
    const ApiTables *tables = callback->module->api;
    __atomic_store_n(&context->head.api, tables->ready, __ATOMIC_RELAXED);
    invoke(schedule, callback, world, (rh_invocation){.value = &ready});
    __atomic_store_n(&context->head.api, tables->whole, __ATOMIC_RELAXED);
    settle_if_needed(schedule);
}

// One that has no callback to run stays unarmed until the plugins next change.
static void serve(Schedule *schedule, struct epoll_event event)
{
    KeptFds *fds = &schedule->kept_fds;
    KeptFd *kept = kept_fds_by_number(fds, event.data.fd);
    if (!kept || !kept->watch.events)
        return;
    Module *module = find_module(schedule, kept->plugin);
    if (!module || !module_is_running(module))
        return;
    const Callback *callback = readiness_find_callback(module, kept->watch.callback);
    if (!callback) {
        log_warning(schedule->log,
                    "%s: '%s' is ready, but the running build has no RH_ON_READY(%s); it waits for "
                    "one that has",
                    kept->plugin,
                    kept->name,
                    kept->watch.callback);
        return;
    }
    uint32_t events = events_of(event.events, kept->watch.events);
    if (events)
        run_callback(schedule, callback, kept, events);
    kept = kept_fds_by_number(fds, event.data.fd);
    if (kept)
        kept_fds_arm(fds, kept);
}

// A callback may close a descriptor that is later in the batch, and keep another with its number.
// That one is armed, or not yet watched, and so is told from the one that was reported.
static void serve_batch(Schedule *schedule, const struct epoll_event *events, int count)
{
    KeptFds *fds = &schedule->kept_fds;
    for (int i = 0; i < count; i++) {
        KeptFd *kept = kept_fds_by_number(fds, events[i].data.fd);
        if (kept)
            kept->is_armed = false;
    }
    for (int i = 0; i < count; i++) {
        const KeptFd *kept = kept_fds_by_number(fds, events[i].data.fd);
        if (kept && !kept->is_armed)
            serve(schedule, events[i]);
    }
}

void readiness_poll(Schedule *schedule)
{
    if (!schedule->kept_fds.by_number.count)
        return;
    struct epoll_event events[EVENTS_PER_WAIT];
    int64_t end = clock_now() + READINESS_SLICE;
    int count;
    do {
        count = epoll_wait(schedule->kept_fds.epoll, events, EVENTS_PER_WAIT, 0);
        serve_batch(schedule, events, count);
    } while (count == EVENTS_PER_WAIT && clock_now() < end);
}

void readiness_follow_plugins(Schedule *schedule)
{
    KeptFds *fds = &schedule->kept_fds;
    const Module *module = NULL;
    for (uint32_t i = fds->sorted.count; i-- > 0;) {
        KeptFd *kept = fds->sorted.items[i];
        if (!module || strcmp(module->plugin->name, kept->plugin) != 0)
            module = find_module(schedule, kept->plugin);
        kept->needs_owner |= module != NULL;
        if (module)
            kept_fds_arm(fds, kept);
        else if (kept->needs_owner)
            kept_fds_close(fds, kept);
    }
}
