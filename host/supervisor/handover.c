#include "supervisor/handover.h"

#include <unistd.h>

enum {
    MAX_REMEMBERED_BUILDS = 4096
};

void handover_add_build(Handover *handover, uint64_t id)
{
    BuildIds *builds = &handover->builds;
    for (uint32_t i = builds->count; i-- > 0;) {
        if (builds->items[i] == id)
            array_remove(builds, i);
    }
    if (builds->count == MAX_REMEMBERED_BUILDS)
        array_remove(builds, 0);
    (void)array_push(builds, id);
}

LinkMessage handover_describe_fd(const KeptFd *kept, KeptChange change, KeptFdText text)
{
    static const LinkKind kinds[] =
        {[FD_KEPT] = LINK_KEEP_FD, [FD_WATCHED] = LINK_WATCH_FD, [FD_CLOSING] = LINK_CLOSE_FD};
    char *end = stpcpy(stpcpy(text, kept->plugin) + 1, kept->name);
    if (change == FD_WATCHED)
        end = stpcpy(end + 1, kept->watch.callback);
    return (LinkMessage){kinds[change],
                         kept->watch.events,
                         text,
                         (size_t)(end - text),
                         change == FD_KEPT,
                         kept->fd};
}

// The string after that one in the message, or "" if there is none.
static const char *next_string(const LinkMessage *message, const char *string)
{
    const char *end = strchr(string, '\0');
    return end < (const char *)message->bytes + message->size ? end + 1 : end;
}

// True if it has taken the descriptor. Both processes have the same limit on those, so one that a
// host has kept is refused here only for want of memory, and then just does not outlive that host.
static bool take_fd_change(KeptFds *fds, const LinkMessage *message)
{
    const char *plugin = message->bytes;
    const char *name = next_string(message, plugin);
    const char *callback = next_string(message, name);
    if (strlen(plugin) > MAX_PLUGIN_NAME || strlen(name) > MAX_NAME || strlen(callback) > MAX_NAME)
        return false;
    Diag ignored;
    KeptFd *kept = kept_fds_find(fds, plugin, name);
    if (kept && message->kind == LINK_WATCH_FD)
        kept_fds_watch(fds, kept, callback, (uint32_t)message->number, &ignored);
    if (kept && message->kind == LINK_CLOSE_FD)
        kept_fds_close(fds, kept);
    return message->kind == LINK_KEEP_FD &&
           kept_fds_add(fds, plugin, name, message->descriptor, &ignored);
}

void handover_take(Handover *handover, const LinkMessage *message)
{
    bool is_fd_change = message->kind >= LINK_KEEP_FD && message->kind <= LINK_CLOSE_FD;
    if (is_fd_change && take_fd_change(&handover->kept_fds, message))
        return;
    if (message->descriptor >= 0)
        close(message->descriptor);
    if (message->kind == LINK_HISTORY)
        history_add_copy(&handover->history, message->bytes, message->size);
    else if (message->kind == LINK_BUILD)
        handover_add_build(handover, message->number);
    else if (message->kind == LINK_PAUSED)
        handover->orders.paused = message->number != 0;
    else if (message->kind == LINK_ORDERS && message->size == sizeof(Orders))
        handover->orders = *(const Orders *)message->bytes;
}

void handover_post(const Handover *handover, Link *link)
{
    const HistoryEvent *event;
    for (uint64_t id = 0; (event = history_next(&handover->history, id)); id = event->id)
        link_post(link, (LinkMessage){LINK_HISTORY, .bytes = event, .size = event->size});
    for (uint32_t i = 0; i < handover->builds.count; i++)
        link_post(link, (LinkMessage){LINK_BUILD, .number = handover->builds.items[i]});
    for (uint32_t i = 0; i < handover->kept_fds.sorted.count; i++) {
        const KeptFd *kept = handover->kept_fds.sorted.items[i];
        KeptFdText text;
        link_post(link, handover_describe_fd(kept, FD_KEPT, text));
        if (kept->watch.events)
            link_post(link, handover_describe_fd(kept, FD_WATCHED, text));
    }
    link_post(link, (LinkMessage){LINK_ORDERS, .bytes = &handover->orders, .size = sizeof(Orders)});
}

void handover_free(Handover *handover)
{
    history_free(&handover->history);
    array_free(&handover->builds);
    kept_fds_free(&handover->kept_fds);
}
