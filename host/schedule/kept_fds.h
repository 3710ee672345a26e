// The descriptors that plugins have given to the host, by plugin and name. They outlive builds, and
// a supervisor holds a second set so that they outlive the process. schedule/readiness.h runs their
// callbacks.
#ifndef SCHEDULE_KEPT_FDS_H
#define SCHEDULE_KEPT_FDS_H

#include "base/array.h"
#include "base/diag.h"
#include "base/limits.h"

#include <sys/types.h>

enum {
    MAX_KEPT_FDS = 1 << 16,
    // Of the process's limit on descriptors, this many are left for other uses, or else half.
    SPARE_FDS = 512,
};

typedef struct FdWatch {
    uint32_t events; // RH_READABLE and RH_WRITABLE. Zero: it is not watched.
    char *callback;  // The name of an RH_ON_READY, in whichever build is running.
} FdWatch;

typedef struct KeptFd {
    int fd;
    dev_t device; // With the inode, tells whether a plugin has closed it and the number is reused.
    ino_t inode;
    FdWatch watch;
    bool is_registered; // In the epoll set.
    bool is_armed;      // It will be reported once.
    bool needs_owner;   // It is closed once its plugin is found not to be loaded.
    // During a load.
    bool is_new;
    bool has_former_watch;
    FdWatch former_watch;
    char plugin[MAX_PLUGIN_NAME + 1];
    char name[];
} KeptFd;

typedef enum KeptChange {
    FD_KEPT,
    FD_WATCHED,
    FD_CLOSING,
} KeptChange;

typedef ARRAY(KeptFd *) KeptFdList;

typedef struct KeptFds {
    KeptFdList sorted; // By plugin, then by name.
    // Hears of each change. Those of a load, but for closing, wait until it has succeeded.
    void (*tell)(void *user, const KeptFd *kept, KeptChange change);
    void *user;
    bool is_refusing; // While recorded inputs are played: none can be kept or found.
    int epoll;        // Readable when a watched one is ready. Negative until kept_fds_open.

    // The rest is private.
    KeptFdList by_number;
    KeptFdList replaced; // By the load that is under way.
    bool is_loading;
} KeptFds;

#define NO_KEPT_FDS ((KeptFds){.epoll = -1})

// Whether plugins are to see none. A load's hooks see them all the same, so that a recorded
// `rollback` in a loop does not open its ports again.
static inline bool kept_fds_are_hidden(const KeptFds *fds)
{
    return fds->is_refusing && !(fds->is_loading && fds->sorted.count);
}

// Makes the epoll set.
bool kept_fds_open(KeptFds *fds, Diag *diag);
// Closes all, and tells nobody.
void kept_fds_free(KeptFds *fds);

// Takes the descriptor, and closes one that had the name. After a failure, which is NULL, it is
// still the caller's.
KeptFd *kept_fds_add(KeptFds *fds, const char *plugin, const char *name, int fd, Diag *diag);
void kept_fds_close(KeptFds *fds, KeptFd *kept);

// These give NULL if there is none.
KeptFd *kept_fds_find(const KeptFds *fds, const char *plugin, const char *name);
KeptFd *kept_fds_at(const KeptFds *fds, const char *plugin, uint32_t index);
KeptFd *kept_fds_by_number(const KeptFds *fds, int fd);

// A failure changes nothing.
bool kept_fds_watch(KeptFds *fds, KeptFd *kept, const char *callback, uint32_t events, Diag *diag);
// Has epoll report it once more, if it is watched. It gives its number as the event's data.fd.
void kept_fds_arm(KeptFds *fds, KeptFd *kept);

// Around the new builds' part of a load. One that fails closes what it kept, and gives back what it
// replaced, with its watches. What it closed stays closed, since it may have wanted the port.
void kept_fds_begin_load(KeptFds *fds);
void kept_fds_end_load(KeptFds *fds, bool succeeded);

#endif
