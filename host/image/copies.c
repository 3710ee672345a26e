// A living host holds a lock on its folder, which the kernel drops however the host ends. So a
// folder that can be locked is a dead host's. The lock also keeps systemd-tmpfiles from ageing the
// folder. Other cleaners ignore it, so a folder that has gone is replaced. Its name is not used
// again, since anybody may have taken that since.
#include "image/copies.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/text.h"
#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PREFIX "rehull-copies-"
#define TEMPLATE PREFIX "XXXXXX"
#define ADVICE "; set TMPDIR to another folder"

enum {
    OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    CLAIM_ATTEMPTS = 16,
};

typedef struct LockedFolder {
    char path[PATH_MAX];
    int lock;
} LockedFolder;

struct Copies {
    pthread_mutex_t mutex; // For the next three.
    const char *folder;
    int lock;
    Arena paths; // Of this folder and those before it.
    char parent[PATH_MAX];
    bool is_noexec;
    atomic_uint references;
    atomic_uint_fast64_t made;
};

static void sweep_one(const char *parent, const char *name)
{
    char *path = path_join(parent, name);
    int folder = path ? open(path, OPEN_FOLDER) : -1;
    struct stat status;
    if (folder >= 0 && fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
        flock(folder, LOCK_EX | LOCK_NB) == 0)
        folder_remove(path);
    if (folder >= 0)
        close(folder);
    free(path);
}

// What this misses, the next host finds.
static void sweep(const char *parent)
{
    DIR *entries = opendir(parent);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (has_prefix(entry->d_name, PREFIX) && strlen(entry->d_name) == strlen(TEMPLATE))
            sweep_one(parent, entry->d_name);
    }
    closedir(entries);
}

// False, with ENOENT, if another host swept the folder before it was locked.
static bool lock_folder(LockedFolder *folder)
{
    folder->lock = open(folder->path, OPEN_FOLDER);
    if (folder->lock < 0)
        return false;
    // Where folders cannot be locked, nobody can sweep them either.
    while (flock(folder->lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return access(folder->path, F_OK) == 0;
}

static bool claim_folder(LockedFolder *folder)
{
    char *name = folder->path + strlen(folder->path) - strlen(TEMPLATE);
    for (int attempt = 0; attempt < CLAIM_ATTEMPTS; attempt++) {
        memcpy(name, TEMPLATE, sizeof TEMPLATE);
        if (!mkdtemp(folder->path))
            return false;
        if (lock_folder(folder))
            return true;
        int cause = errno;
        if (folder->lock >= 0)
            close(folder->lock);
        rmdir(folder->path);
        errno = cause;
        if (cause != ENOENT)
            return false;
    }
    return false;
}

static bool take_new_folder(Copies *copies)
{
    LockedFolder folder;
    if (!path_format(folder.path, "%s/" TEMPLATE, copies->parent) || !claim_folder(&folder))
        return false;
    const char *path = arena_string(&copies->paths, folder.path);
    if (!path) {
        rmdir(folder.path);
        close(folder.lock);
        errno = ENOMEM;
        return false;
    }
    if (copies->folder)
        close(copies->lock);
    copies->folder = path;
    copies->lock = folder.lock;
    return true;
}

static bool has_gone(const Copies *copies)
{
    struct stat status;
    if (lstat(copies->folder, &status) != 0)
        return errno == ENOENT;
    return !S_ISDIR(status.st_mode) || status.st_uid != geteuid();
}

// NULL, with errno set, if it has gone and cannot be replaced.
static const char *present_folder(Copies *copies)
{
    pthread_mutex_lock(&copies->mutex);
    bool is_there = !has_gone(copies) ||
                    ((access(copies->parent, F_OK) == 0 || mkdir(copies->parent, S_IRWXU) == 0) &&
                     take_new_folder(copies));
    const char *folder = is_there ? copies->folder : NULL;
    pthread_mutex_unlock(&copies->mutex);
    return folder;
}

static bool cannot_use(const char *parent, Diag *diag)
{
    diag_set_errno(diag, "cannot keep private copies of plugins in %s", parent);
    diag_append(diag, ADVICE);
    return false;
}

// dlopen replaces these in a path, and has no way to quote them.
static const char *loader_token_in(const char *path)
{
    static const char *const tokens[] =
        {"$ORIGIN", "$LIB", "$PLATFORM", "${ORIGIN}", "${LIB}", "${PLATFORM}"};
    for (size_t i = 0; i < LENGTH(tokens); i++) {
        if (strstr(path, tokens[i]))
            return tokens[i];
    }
    return NULL;
}

static bool make_own_folder(Copies *copies, Diag *diag)
{
    const char *given = secure_getenv("TMPDIR");
    given = given && *given ? given : P_tmpdir;
    char *parent = copies->parent;
    struct statvfs volume;
    if (!realpath(given, parent) || statvfs(parent, &volume) != 0)
        return cannot_use(given, diag);
    const char *token = loader_token_in(parent);
    if (token)
        return diag_fail(diag, RH_ERROR_IO, "dlopen would replace %s in %s" ADVICE, token, parent);
    copies->is_noexec = volume.f_flag & ST_NOEXEC;
    sweep(parent);
    return take_new_folder(copies) || cannot_use(given, diag);
}

Copies *copies_create(Diag *diag)
{
    Copies *copies = diag_allocated(diag, calloc(1, sizeof *copies));
    if (!copies)
        return NULL;
    copies->references = 1;
    pthread_mutex_init(&copies->mutex, NULL);
    if (make_own_folder(copies, diag))
        return copies;
    free(copies);
    return NULL;
}

Copies *copies_retain(Copies *copies)
{
    copies->references++;
    return copies;
}

void copies_release(Copies *copies)
{
    if (!copies || --copies->references)
        return;
    if (!has_gone(copies))
        folder_remove(copies->folder);
    close(copies->lock);
    arena_free(&copies->paths);
    pthread_mutex_destroy(&copies->mutex);
    free(copies);
}

const char *copies_folder(Copies *copies)
{
    const char *folder = present_folder(copies);
    // Nothing can be made in this, so the caller's next step fails.
    return folder ? folder : "/dev/null";
}

char *copies_make_folder(Copies *copies, Diag *diag)
{
    const char *folder = present_folder(copies);
    if (!folder) {
        cannot_use(copies->parent, diag);
        return NULL;
    }
    Text path = {0};
    text_format(&path, "%s/%" PRIuFAST64, folder, ++copies->made);
    if (copies->is_noexec)
        diag_set(diag,
                 RH_ERROR_IO,
                 "%s/ is mounted noexec, so a private copy cannot run there" ADVICE,
                 copies->parent);
    else if (path.failed)
        (void)diag_no_memory(diag);
    else if (mkdir(path.bytes, S_IRWXU) != 0)
        diag_set_errno(diag, "cannot make a folder in %s", folder);
    else
        return path.bytes;
    text_free(&path);
    return NULL;
}
