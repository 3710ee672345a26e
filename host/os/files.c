#include "os/files.h"

#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40, // As the kernel's.
    WALK_DESCRIPTORS = 8,
};

int file_open(const char *path)
{
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static bool too_large(const char *path, size_t limit, Diag *diag)
{
    return diag_fail(diag, RH_ERROR_LIMIT, "%s: larger than the limit of %zu bytes", path, limit);
}

int file_open_regular(const char *path, size_t *size, Diag *diag)
{
    struct stat status;
    int descriptor = file_open(path);
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        diag_set_errno(diag, "%s", path);
    } else if (!S_ISREG(status.st_mode)) {
        diag_set(diag, RH_ERROR_IO, "%s: not a regular file", path);
    } else {
        *size = (size_t)status.st_size;
        return descriptor;
    }
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

static bool
read_open(int descriptor, const char *path, size_t size, size_t limit, Text *contents, Diag *diag)
{
    if (size > limit)
        return too_large(path, limit, diag);
    size_t start = contents->length;
    // The file may grow meanwhile, and those of /proc claim to be empty.
    for (size_t expected = size + 1;; expected = 1) {
        if (!text_reserve(contents, expected))
            return diag_no_memory(diag);
        size_t room = contents->capacity - contents->length - 1;
        ssize_t got = read(descriptor, contents->bytes + contents->length, room);
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR)
            return diag_errno(diag, "%s", path);
        contents->length += got > 0 ? (size_t)got : 0;
        contents->bytes[contents->length] = '\0';
        if (contents->length - start > limit)
            return too_large(path, limit, diag);
    }
}

bool file_read(const char *path, size_t limit, Text *contents, Diag *diag)
{
    size_t size;
    int descriptor = file_open_regular(path, &size, diag);
    if (descriptor < 0)
        return false;
    bool done = read_open(descriptor, path, size, limit, contents, diag);
    close(descriptor);
    return done;
}

bool file_write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static bool close_or_remove(int descriptor, const char *path, bool done)
{
    int cause = errno;
    if (close(descriptor) != 0 && done) {
        done = false;
        cause = errno;
    }
    if (!done)
        unlink(path);
    errno = cause;
    return done;
}

static int open_new(const char *path, mode_t mode)
{
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
}

bool file_create(const char *path, mode_t mode, const void *bytes, size_t size)
{
    int descriptor = open_new(path, mode);
    return descriptor >= 0 &&
           close_or_remove(descriptor, path, file_write_all(descriptor, bytes, size));
}

int file_begin(const char *path, const struct stat *model)
{
    int descriptor = open_new(path, model ? 0600 : 0666);
    if (descriptor < 0 || !model)
        return descriptor;
    bool same_group = fchown(descriptor, model->st_uid, model->st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, model->st_gid) == 0;
    // Another group must not gain the first one's rights. Some file systems have no modes at all.
    fchmod(descriptor, model->st_mode & (same_group ? 0777 : 0707));
    return descriptor;
}

bool file_finish(int descriptor, const char *path, bool written)
{
    return close_or_remove(descriptor, path, written && fsync(descriptor) == 0);
}

bool file_replace_by(const char *path, FileFiller *fill, void *user, Diag *diag)
{
    char target[PATH_MAX];
    char temporary[PATH_MAX];
    if (!path_follow_links(path, target) ||
        !path_format(temporary, "%s.%" PRIx64 ".tmp", target, (uint64_t)clock_now()))
        return diag_errno(diag, "cannot write %s", path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return diag_fail(diag, RH_ERROR_IO, "cannot write %s: it is not a regular file", path);
    int descriptor = file_begin(temporary, exists ? &status : NULL);
    if (descriptor < 0 || !file_finish(descriptor, temporary, fill(user, descriptor)))
        return diag_errno(diag, "cannot write %s", path);
    if (rename(temporary, target) == 0)
        return true;
    diag_set_errno(diag, "cannot write %s", path);
    unlink(temporary);
    return false;
}

typedef struct Bytes {
    const void *start;
    size_t size;
} Bytes;

static bool write_bytes(void *user, int descriptor)
{
    const Bytes *bytes = user;
    return file_write_all(descriptor, bytes->start, bytes->size);
}

bool file_replace(const char *path, const void *bytes, size_t size, Diag *diag)
{
    return file_replace_by(path, write_bytes, &(Bytes){bytes, size}, diag);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *folder)
{
    nftw(folder, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
}

bool path_format(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

bool path_follow_links(const char *path, char followed[PATH_MAX])
{
    if (!path_format(followed, "%s", path))
        return false;
    for (int i = 0; i < MAX_LINKS; i++) {
        char target[PATH_MAX] = "";
        if (readlink(followed, target, sizeof target - 1) < 0)
            return errno == EINVAL || errno == ENOENT;
        size_t kept = target[0] == '/' ? 0 : (size_t)(path_name(followed) - followed);
        if (kept + strlen(target) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(followed + kept, target, strlen(target) + 1);
    }
    errno = ELOOP;
    return false;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return strdup(".");
    return strndup(path, slash == path ? 1 : (size_t)(slash - path));
}

char *path_join(const char *folder, const char *path)
{
    if (!folder || path[0] == '/')
        return strdup(path);
    Text joined = {0};
    bool has_slash = *folder && folder[strlen(folder) - 1] == '/';
    text_format(&joined, "%s%s%s", folder, has_slash ? "" : "/", path);
    return joined.bytes;
}

// Follows one name from the absolute path, in which the root is spelt "".
static bool add_component(char path[PATH_MAX], const char *name, size_t length)
{
    if (length == 0 || (length == 1 && name[0] == '.'))
        return true;
    size_t used = strlen(path);
    if (used + length + 2 > PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    path[used] = '/';
    *(char *)mempcpy(path + used + 1, name, length) = '\0';
    if (strcmp(path + used, "/..") != 0)
        return true;
    char real[PATH_MAX];
    if (!realpath(path, real))
        return false;
    *(char *)mempcpy(path, real, real[1] ? strlen(real) : 0) = '\0';
    return true;
}

char *path_absolute(const char *path)
{
    char whole[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(whole, sizeof whole))
        return NULL;
    if (strcmp(whole, "/") == 0)
        whole[0] = '\0';
    for (const char *name = path; *name; name += *name == '/') {
        size_t length = strcspn(name, "/");
        if (!add_component(whole, name, length))
            return NULL;
        name += length;
    }
    return strdup(whole[0] ? whole : "/");
}
