// epoll goes by the open file, of which the supervisor has a copy, so closing a descriptor does not
// take it out of the set. Each is therefore removed first. EPOLLONESHOT covers the rest: one that a
// plugin closed by itself, or that has no callback to run, is reported once and not for ever.
#include "schedule/kept_fds.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

bool kept_fds_open(KeptFds *fds, Diag *diag)
{
    fds->epoll = epoll_create1(EPOLL_CLOEXEC);
    return fds->epoll >= 0 || diag_errno(diag, "cannot make a set for kept descriptors");
}

static void tell(const KeptFds *fds, const KeptFd *kept, KeptChange change)
{
    if (fds->tell && !kept->is_new)
        fds->tell(fds->user, kept, change);
}

// ---- Finding ----

// The first place that is not before that name.
static uint32_t place_of(const KeptFds *fds, const char *plugin, const char *name)
{
    uint32_t low = 0;
    for (uint32_t high = fds->sorted.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const KeptFd *kept = fds->sorted.items[middle];
        int order = strcmp(kept->plugin, plugin);
        if ((order ? order : strcmp(kept->name, name)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static KeptFd *at_place(const KeptFds *fds, const char *plugin, uint64_t place)
{
    KeptFd *kept = place < fds->sorted.count ? fds->sorted.items[place] : NULL;
    return kept && strcmp(kept->plugin, plugin) == 0 ? kept : NULL;
}

KeptFd *kept_fds_find(const KeptFds *fds, const char *plugin, const char *name)
{
    KeptFd *kept = at_place(fds, plugin, place_of(fds, plugin, name));
    return kept && strcmp(kept->name, name) == 0 ? kept : NULL;
}

KeptFd *kept_fds_at(const KeptFds *fds, const char *plugin, uint32_t index)
{
    return at_place(fds, plugin, (uint64_t)place_of(fds, plugin, "") + index);
}

KeptFd *kept_fds_by_number(const KeptFds *fds, int fd)
{
    return fd >= 0 && (uint32_t)fd < fds->by_number.count ? fds->by_number.items[fd] : NULL;
}

// ---- Closing ----

static bool is_still_open(const KeptFds *fds, const KeptFd *kept)
{
    struct stat status;
    return kept_fds_by_number(fds, kept->fd) == kept && fstat(kept->fd, &status) == 0 &&
           status.st_dev == kept->device && status.st_ino == kept->inode;
}

static void destroy(KeptFds *fds, KeptFd *kept)
{
    tell(fds, kept, FD_CLOSING);
    if (is_still_open(fds, kept)) {
        if (kept->is_registered)
            epoll_ctl(fds->epoll, EPOLL_CTL_DEL, kept->fd, NULL);
        close(kept->fd);
    }
    if (kept_fds_by_number(fds, kept->fd) == kept)
        fds->by_number.items[kept->fd] = NULL;
    free(kept->watch.callback);
    free(kept->former_watch.callback);
    free(kept);
}

static void unlist(KeptFds *fds, const KeptFd *kept)
{
    array_remove(&fds->sorted, place_of(fds, kept->plugin, kept->name));
}

void kept_fds_close(KeptFds *fds, KeptFd *kept)
{
    unlist(fds, kept);
    destroy(fds, kept);
}

void kept_fds_free(KeptFds *fds)
{
    fds->tell = NULL;
    for (uint32_t i = 0; i < fds->sorted.count; i++)
        destroy(fds, fds->sorted.items[i]);
    if (fds->epoll >= 0)
        close(fds->epoll);
    array_free(&fds->sorted);
    array_free(&fds->by_number);
    array_free(&fds->replaced);
    *fds = NO_KEPT_FDS;
}

// ---- Keeping ----

// There must be room.
static void list(KeptFds *fds, KeptFd *kept)
{
    uint32_t place = place_of(fds, kept->plugin, kept->name);
    KeptFd **at = fds->sorted.items + place;
    memmove((void *)(at + 1), (void *)at, (fds->sorted.count++ - place) * sizeof *at);
    *at = kept;
}

static bool check_room(const KeptFds *fds, Diag *diag)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t most =
        limit.rlim_cur - (limit.rlim_cur / 2 < SPARE_FDS ? limit.rlim_cur / 2 : SPARE_FDS);
    if (fds->sorted.count >= MAX_KEPT_FDS)
        return diag_fail(diag, RH_ERROR_LIMIT, "a host keeps at most %d descriptors", MAX_KEPT_FDS);
    return fds->sorted.count < most ||
           diag_fail(diag,
                     RH_ERROR_LIMIT,
                     "%u descriptors are kept, which is all that 'ulimit -n' leaves room for",
                     fds->sorted.count);
}

static bool check_descriptor(const KeptFds *fds, int fd, struct stat *status, Diag *diag)
{
    if (fstat(fd, status) != 0)
        return diag_fail(diag, RH_ERROR_MISUSE, "%d is not an open descriptor", fd);
    if (fd <= STDERR_FILENO)
        return diag_fail(diag, RH_ERROR_MISUSE, "%d is a standard stream; keep a dup of it", fd);
    const KeptFd *same = kept_fds_by_number(fds, fd);
    if (same && is_still_open(fds, same))
        return diag_fail(diag,
                         RH_ERROR_MISUSE,
                         "descriptor %d is kept already, as '%s' of plugin '%s'",
                         fd,
                         same->name,
                         same->plugin);
    return true;
}

static bool make_room(KeptFds *fds, int fd)
{
    while (fds->by_number.count <= (uint32_t)fd) {
        if (!array_push(&fds->by_number, NULL))
            return false;
    }
    return array_reserve(&fds->sorted, 1) && array_reserve(&fds->replaced, 1);
}

KeptFd *kept_fds_add(KeptFds *fds, const char *plugin, const char *name, int fd, Diag *diag)
{
    KeptFd *former = kept_fds_find(fds, plugin, name);
    if (former && former->fd == fd && is_still_open(fds, former))
        return former;
    struct stat status;
    if (kept_fds_are_hidden(fds)) {
        diag_set(diag, RH_ERROR_DENIED, "a replay keeps no descriptors");
        return NULL;
    }
    if (!check_descriptor(fds, fd, &status, diag) || (!former && !check_room(fds, diag)))
        return NULL;
    KeptFd *kept =
        diag_allocated(diag, make_room(fds, fd) ? malloc(sizeof *kept + strlen(name) + 1) : NULL);
    if (!kept)
        return NULL;
    *kept =
        (KeptFd){fd, status.st_dev, status.st_ino, .needs_owner = true, .is_new = fds->is_loading};
    snprintf(kept->plugin, sizeof kept->plugin, "%s", plugin);
    stpcpy(kept->name, name);
    if (former)
        unlist(fds, former);
    if (former && fds->is_loading && !former->is_new)
        fds->replaced.items[fds->replaced.count++] = former;
    else if (former)
        destroy(fds, former);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fds->by_number.items[fd] = kept;
    list(fds, kept);
    tell(fds, kept, FD_KEPT);
    return kept;
}

// ---- Watching ----

// Fails with errno set.
static bool set_events(KeptFds *fds, KeptFd *kept, uint32_t events)
{
    if (fds->epoll < 0 || (!events && !kept->is_registered))
        return true;
    struct epoll_event event = {.events = EPOLLONESHOT, .data.fd = kept->fd};
    event.events |=
        (events & RH_READABLE ? EPOLLIN | EPOLLRDHUP : 0) | (events & RH_WRITABLE ? EPOLLOUT : 0);
    int operation = !events ? EPOLL_CTL_DEL : kept->is_registered ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    if (epoll_ctl(fds->epoll, operation, kept->fd, &event) != 0)
        return false;
    kept->is_registered = kept->is_armed = events != 0;
    return true;
}

void kept_fds_arm(KeptFds *fds, KeptFd *kept)
{
    if (!kept->is_armed)
        set_events(fds, kept, kept->watch.events);
}

static bool explain_unwatchable(const KeptFd *kept, Diag *diag)
{
    if (errno == EPERM)
        return diag_fail(diag,
                         RH_ERROR_MISUSE,
                         "'%s' is a plain file, which is always ready",
                         kept->name);
    return diag_errno(diag, "cannot watch '%s'", kept->name);
}

bool kept_fds_watch(KeptFds *fds, KeptFd *kept, const char *callback, uint32_t events, Diag *diag)
{
    if (events == kept->watch.events && (!events || strcmp(callback, kept->watch.callback) == 0))
        return true;
    FdWatch watch = {events, strdup(callback)};
    if (!watch.callback)
        return diag_no_memory(diag);
    if (!set_events(fds, kept, events)) {
        explain_unwatchable(kept, diag);
        free(watch.callback);
        return false;
    }
    if (fds->is_loading && !kept->has_former_watch)
        kept->former_watch = kept->watch;
    else
        free(kept->watch.callback);
    kept->has_former_watch = fds->is_loading;
    kept->watch = watch;
    if (!fds->is_loading)
        tell(fds, kept, FD_WATCHED);
    return true;
}

// ---- Loads ----

void kept_fds_begin_load(KeptFds *fds)
{
    fds->is_loading = true;
}

static void settle_watch(KeptFds *fds, KeptFd *kept, bool succeeded)
{
    if (!kept->has_former_watch)
        return;
    free(succeeded ? kept->former_watch.callback : kept->watch.callback);
    if (succeeded) {
        tell(fds, kept, FD_WATCHED);
    } else {
        kept->watch = kept->former_watch;
        set_events(fds, kept, kept->watch.events);
    }
    kept->former_watch = (FdWatch){0};
    kept->has_former_watch = false;
}

void kept_fds_end_load(KeptFds *fds, bool succeeded)
{
    fds->is_loading = false;
    for (uint32_t i = fds->sorted.count; !succeeded && i-- > 0;) {
        if (fds->sorted.items[i]->is_new)
            kept_fds_close(fds, fds->sorted.items[i]);
    }
    for (uint32_t i = 0; i < fds->replaced.count; i++)
        (succeeded ? destroy : list)(fds, fds->replaced.items[i]);
    fds->replaced.count = 0;
    for (uint32_t i = 0; i < fds->sorted.count; i++) {
        KeptFd *kept = fds->sorted.items[i];
        if (kept->is_new) {
            kept->is_new = false;
            tell(fds, kept, FD_KEPT);
        }
        settle_watch(fds, kept, succeeded);
    }
}
