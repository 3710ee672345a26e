#include "persist/save_file.h"

#include "base/array.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define PREVIOUS_SUFFIX ".prev"
#define KEPT_SUFFIX ".kept-"
#define BEFORE_SUFFIX ".before-"

enum {
    // What the names of the files beside a save add to its own, at most.
    NAME_ROOM = sizeof KEPT_SUFFIX "4294967295",
};

typedef struct Path {
    char text[PATH_MAX];
} Path;

// The length of the path's folder, with its slash.
static int folder_length(const char *path)
{
    return (int)(path_name(path) - path);
}

static Path folder_of(const char *path)
{
    Path folder;
    path_format(folder.text, "%.*s.", folder_length(path), path);
    return folder;
}

// These cannot be too long for a resolved path.
static Path hidden_beside(const char *path, const char *suffix)
{
    Path hidden;
    path_format(hidden.text, "%.*s.%s.%s", folder_length(path), path, path_name(path), suffix);
    return hidden;
}

static Path previous_of(const char *path)
{
    Path previous;
    path_format(previous.text, "%s" PREVIOUS_SUFFIX, path);
    return previous;
}

bool save_file_resolve(const char *path, char resolved[PATH_MAX], Diag *diag)
{
    Path last;
    Path folder;
    if (!*path)
        return diag_fail(diag, RH_ERROR_USAGE, "the name of the save is empty");
    if (!path_follow_links(path, last.text))
        return diag_errno(diag, "%s", path);
    if (!realpath(folder_of(last.text).text, folder.text))
        return diag_errno(diag, "%s: cannot use its folder", path);
    const char *name = path_name(last.text);
    if (!path_format(resolved, "%s/%s", folder.text[1] ? folder.text : "", name) ||
        strlen(resolved) + NAME_ROOM >= PATH_MAX || strlen(name) + NAME_ROOM > NAME_MAX)
        return diag_fail(diag, RH_ERROR_LIMIT, "%s: the name is too long for a save", path);
    struct stat status;
    if (stat(resolved, &status) == 0 && !S_ISREG(status.st_mode))
        return diag_fail(diag, RH_ERROR_IO, "%s: not a regular file", path);
    return true;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

// A lock of an open file description also keeps out a second host in this process, but does not
// say who holds it. So the length of the locked range is the holder's process id.
static bool take_lock(int descriptor, const char *path, Diag *diag)
{
    struct flock range = {.l_type = F_WRLCK, .l_len = getpid()};
    if (fcntl(descriptor, F_OFD_SETLK, &range) == 0)
        return true;
    if (errno != EAGAIN && errno != EACCES)
        return diag_errno(diag, "%s: cannot lock it", path);
    diag_set(diag, RH_ERROR_TAKEN, "%s: the save is in use, locked by another host", path);
    if (fcntl(descriptor, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK)
        diag_append(diag, " (process %lld)", (long long)range.l_len);
    diag_append(diag, "\n  stop that host, or name another file");
    return false;
}

// Whoever had the lock may have removed its file since it was opened here.
static bool lock_is_current(int descriptor, const char *lock_path, bool *current, Diag *diag)
{
    struct stat held;
    struct stat named;
    if (fstat(descriptor, &held) != 0)
        return diag_errno(diag, "%s", lock_path);
    bool exists = stat(lock_path, &named) == 0;
    *current = exists && is_same_file(&held, &named);
    return exists || errno == ENOENT || diag_errno(diag, "%s", lock_path);
}

static void remove_temporaries(const SaveFile *file)
{
    unlink(hidden_beside(file->path, "new").text);
    unlink(hidden_beside(file->path, "old").text);
}

static bool check_not_mounted(const char *path, Diag *diag)
{
    struct statx status;
    if (statx(AT_FDCWD, path, 0, 0, &status) != 0 ||
        !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
        return true;
    return diag_fail(diag,
                     RH_ERROR_IO,
                     "%s: the file is a mount point, so a save could never replace it\n"
                     "  mount its folder instead",
                     path);
}

bool save_file_lock(SaveFile *file, const char *path, Diag *diag)
{
    *file = (SaveFile){.lock = -1};
    path_format(file->path, "%s", path);
    if (!check_not_mounted(path, diag))
        return false;
    Path lock_path = hidden_beside(path, "lock");
    while (file->lock < 0) {
        int lock = open(lock_path.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (lock < 0)
            return diag_errno(diag, "%s: cannot open its lock, %s", path, lock_path.text);
        bool current = false;
        bool locked =
            take_lock(lock, path, diag) && lock_is_current(lock, lock_path.text, &current, diag);
        if (current)
            file->lock = lock;
        else
            close(lock);
        if (!locked)
            return false;
    }
    remove_temporaries(file);
    return true;
}

void save_file_unlock(SaveFile *file)
{
    if (file->lock < 0)
        return;
    // A lock file that has taken the place of ours is another host's.
    Path lock_path = hidden_beside(file->path, "lock");
    bool current = false;
    Diag ignored;
    if (lock_is_current(file->lock, lock_path.text, &current, &ignored) && current)
        unlink(lock_path.text);
    close(file->lock);
    file->lock = -1;
}

bool save_file_relock(SaveFile *file, bool *was_lost, Diag *diag)
{
    bool current = false;
    *was_lost = false;
    if (!lock_is_current(file->lock, hidden_beside(file->path, "lock").text, &current, diag))
        return false;
    if (current)
        return true;
    *was_lost = true;
    SaveFile fresh;
    if (!save_file_lock(&fresh, file->path, diag))
        return false;
    close(file->lock);
    file->lock = fresh.lock;
    return true;
}

// Checks the frame and every checksum of a file, but not what its sections say.
static bool verify(int descriptor, Diag *diag)
{
    ContainerReader reader;
    bool whole = container_open_descriptor(&reader, descriptor, diag);
    for (uint32_t i = 0; whole && i < section_count; i++) {
        const SectionFormat *format = &section_formats[i];
        bool found;
        whole = format->use == ONLY_IN_CHECKPOINTS ||
                (container_enter(&reader, format->tag, format->use == IN_EVERY_SAVE, &found) &&
                 (!found || container_leave(&reader)));
    }
    whole = whole && container_finish(&reader);
    container_close(&reader);
    return whole;
}

static bool is_trusted(const SaveFile *file, const struct stat *status)
{
    const struct stat *trusted = &file->trusted;
    return is_same_file(trusted, status) && trusted->st_size == status->st_size &&
           trusted->st_mtim.tv_sec == status->st_mtim.tv_sec &&
           trusted->st_mtim.tv_nsec == status->st_mtim.tv_nsec;
}

bool save_file_is_ours(const SaveFile *file)
{
    struct stat status;
    return stat(file->path, &status) != 0 || is_trusted(file, &status);
}

bool save_file_check(const SaveFile *file, Diag *diag)
{
    struct stat status;
    if (stat(file->path, &status) != 0)
        return errno == ENOENT || diag_errno(diag, "cannot look at the file");
    if (is_trusted(file, &status))
        return true;
    int descriptor = file_open(file->path);
    if (descriptor < 0)
        return diag_errno(diag, "cannot read the file that is there");
    bool whole = verify(descriptor, diag);
    close(descriptor);
    return whole;
}

static bool copy_contents(int from, int to)
{
    char buffer[32 << 10];
    for (off_t offset = 0;;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(from, buffer, sizeof buffer, offset));
        if (got <= 0 || !file_write_all(to, buffer, (size_t)got))
            return got == 0;
        offset += got;
    }
}

// Fails with errno set: EEXIST if there is a file of that name.
static bool copy_to(int from, const char *path)
{
    struct stat status;
    int to = fstat(from, &status) == 0 ? file_begin(path, &status) : -1;
    return to >= 0 && file_finish(to, path, copy_contents(from, to));
}

static bool sync_folder(const SaveFile *file, Diag *diag)
{
    int folder = open(folder_of(file->path).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    // EINVAL is from a file system that has no such thing.
    bool done = (folder >= 0 && (fsync(folder) == 0 || errno == EINVAL)) ||
                diag_errno(diag, "cannot flush the folder to disk");
    if (folder >= 0)
        close(folder);
    return done;
}

// Gives the file a second name, or copies it on a file system without hard links.
static bool duplicate(const char *path, const char *name, Diag *diag)
{
    if (link(path, name) == 0)
        return true;
    int from = file_open(path);
    bool done =
        (from >= 0 && copy_to(from, name)) || diag_errno(diag, "cannot keep the previous save");
    if (from >= 0)
        close(from);
    return done;
}

// The previous save is replaced last, so that a failure before that leaves both as they were.
static bool replace(SaveFile *file, Snapshot *snapshot, uint64_t *size, Diag *diag)
{
    Path new_file = hidden_beside(file->path, "new");
    Path old_file = hidden_beside(file->path, "old");
    struct stat old;
    struct stat written;
    bool exists = stat(file->path, &old) == 0;
    if (!exists && errno != ENOENT)
        return diag_errno(diag, "cannot look at the file");
    int descriptor = file_begin(new_file.text, exists ? &old : NULL);
    if (descriptor < 0)
        return diag_errno(diag, "cannot make a file in its folder");
    bool whole = snapshot_write(snapshot, descriptor, size) && fstat(descriptor, &written) == 0;
    if (!file_finish(descriptor, new_file.text, whole))
        return diag_errno(diag, "cannot write");
    if (exists && !duplicate(file->path, old_file.text, diag))
        return false;
    if (rename(new_file.text, file->path) != 0)
        return diag_errno(diag, "cannot replace the file");
    file->trusted = written;
    Path previous = previous_of(file->path);
    bool kept = !exists || rename(old_file.text, previous.text) == 0 ||
                diag_errno(diag, "the file is new, but %s cannot be replaced", previous.text);
    return sync_folder(file, diag) && kept;
}

bool save_file_replace(SaveFile *file, Snapshot *snapshot, uint64_t *size, Diag *diag)
{
    bool done = replace(file, snapshot, size, diag);
    remove_temporaries(file);
    return done;
}

// A copy, since whatever is written over a hard link's other name would change it.
bool save_file_keep(const SaveFile *file, int descriptor, char kept[PATH_MAX], Diag *diag)
{
    for (uint32_t number = 1;; number++) {
        path_format(kept, "%s" KEPT_SUFFIX "%u", file->path, number);
        if (copy_to(descriptor, kept))
            return sync_folder(file, diag);
        if (errno != EEXIST)
            return diag_errno(diag, "cannot write %s", kept);
    }
}

// Fails with errno set: EEXIST if there is a file of that name.
static bool write_beside(const SaveFile *file, Snapshot *snapshot, const char *path)
{
    struct stat model;
    uint64_t size;
    int descriptor = file_begin(path, stat(file->path, &model) == 0 ? &model : NULL);
    return descriptor >= 0 &&
           file_finish(descriptor, path, snapshot_write(snapshot, descriptor, &size));
}

bool save_file_keep_snapshot(const SaveFile *file,
                             Snapshot *snapshot,
                             char kept[PATH_MAX],
                             Diag *diag)
{
    for (uint32_t number = 1;; number++) {
        path_format(kept, "%s" KEPT_SUFFIX "%u", file->path, number);
        if (write_beside(file, snapshot, kept))
            return sync_folder(file, diag);
        if (errno != EEXIST)
            return diag_errno(diag, "cannot write %s", kept);
    }
}

bool save_file_keep_before(const SaveFile *file,
                           Snapshot *snapshot,
                           char kept[PATH_MAX],
                           Diag *diag)
{
    Path new_file = hidden_beside(file->path, "new");
    path_format(kept, "%s" BEFORE_SUFFIX "%d", file->path, MAX_BEFORE_LOAD_FILES);
    bool done = write_beside(file, snapshot, new_file.text);
    for (int number = MAX_BEFORE_LOAD_FILES - 1; done && number > 0; number--) {
        Path younger;
        path_format(younger.text, "%s" BEFORE_SUFFIX "%d", file->path, number);
        done = rename(younger.text, kept) == 0 || errno == ENOENT;
        path_format(kept, "%s", younger.text);
    }
    done = (done && rename(new_file.text, kept) == 0) || diag_errno(diag, "cannot write %s", kept);
    remove_temporaries(file);
    return done && sync_folder(file, diag);
}

bool save_file_set_aside(const SaveFile *file, char kept[PATH_MAX], Diag *diag)
{
    int descriptor = file_open(file->path);
    if (descriptor < 0)
        return diag_errno(diag, "cannot read the file that is there");
    bool done = save_file_keep(file, descriptor, kept, diag);
    close(descriptor);
    return done && (unlink(file->path) == 0 || diag_errno(diag, "cannot move the file aside"));
}

bool save_file_is_kept(const char *path)
{
    size_t stem = strlen(path);
    while (stem && path[stem - 1] >= '0' && path[stem - 1] <= '9')
        stem--;
    size_t suffix = strlen(KEPT_SUFFIX);
    return path[stem] && stem > suffix && memcmp(path + stem - suffix, KEPT_SUFFIX, suffix) == 0 &&
           access(path, F_OK) == 0;
}

bool save_file_find_previous(const char *path, char previous[PATH_MAX])
{
    Path resolved;
    Diag ignored;
    return save_file_resolve(path, resolved.text, &ignored) &&
           path_format(previous, "%s", previous_of(resolved.text).text) &&
           access(previous, F_OK) == 0;
}
