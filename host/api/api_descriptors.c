// rh_api: kept descriptors.
#include "api/api_calls.h"
#include "schedule/readiness.h"

static KeptFds *fds_of(Call call)
{
    return &call.context->schedule->kept_fds;
}

static const char *plugin_of(Call call)
{
    return call.context->module->plugin->name;
}

static KeptFd *find_kept(Call call, const char *name)
{
    if (!call_check_text(call, name, "descriptor's name"))
        return NULL;
    KeptFds *fds = fds_of(call);
    KeptFd *kept = kept_fds_are_hidden(fds) ? NULL : kept_fds_find(fds, plugin_of(call), name);
    if (!kept)
        call_fail(call, RH_ERROR_NOT_FOUND);
    return kept;
}

// Ends what guard_shield began. A replay's refusal is no mistake of the plugin's, and is not
// logged.
static bool finish(Call call, bool succeeded, const Diag *diag)
{
    guard_unshield(call.context->guard);
    if (succeeded)
        return true;
    if (diag->code == RH_ERROR_DENIED)
        return call_fail(call, diag->code);
    return call_refuse(call, diag->code, "%s", diag->message);
}

bool api_keep_fd(rh_world *world, const char *name, int fd)
{
    Call call = THIS_CALL(world);
    if (!call_check_text(call, name, "descriptor's name"))
        return false;
    size_t length = strlen(name);
    if (!length || length > MAX_NAME)
        return call_refuse(call,
                           RH_ERROR_MISUSE,
                           "a descriptor's name has 1 to %d bytes",
                           MAX_NAME);
    Diag diag;
    guard_shield(call.context->guard);
    return finish(call, kept_fds_add(fds_of(call), plugin_of(call), name, fd, &diag), &diag);
}

int api_kept_fd(rh_world *world, const char *name)
{
    const KeptFd *kept = find_kept(THIS_CALL(world), name);
    return kept ? kept->fd : -1;
}

bool api_close_fd(rh_world *world, const char *name)
{
    Call call = THIS_CALL(world);
    KeptFd *kept = find_kept(call, name);
    if (!kept)
        return false;
    guard_shield(call.context->guard);
    kept_fds_close(fds_of(call), kept);
    guard_unshield(call.context->guard);
    return true;
}

const char *api_kept_fd_name(rh_world *world, uint32_t index)
{
    Call call = THIS_CALL(world);
    const KeptFd *kept = kept_fds_at(fds_of(call), plugin_of(call), index);
    return kept && !kept_fds_are_hidden(fds_of(call)) ? kept->name : NULL;
}

bool api_watch_fd(rh_world *world, const char *name, const char *callback, uint32_t events)
{
    Call call = THIS_CALL(world);
    KeptFd *kept = find_kept(call, name);
    if (!kept || !call_check_text(call, callback, "callback's name"))
        return false;
    if (!readiness_find_callback(call.context->module, callback))
        return call_refuse(call,
                           RH_ERROR_NOT_FOUND,
                           "'%s' is not declared with RH_ON_READY",
                           callback);
    if (events & ~(uint32_t)(RH_READABLE | RH_WRITABLE))
        return call_refuse(call, RH_ERROR_MISUSE, "watch for RH_READABLE, RH_WRITABLE, both or 0");
    Diag diag;
    guard_shield(call.context->guard);
    return finish(call, kept_fds_watch(fds_of(call), kept, callback, events, &diag), &diag);
}
