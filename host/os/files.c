#include "os/files.h"

#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool too_large(const char *path, size_t limit, Diag *diag)
{
    return diag_fail(diag, RH_ERROR_LIMIT, "%s: larger than the limit of %zu bytes", path, limit);
}

static bool read_open(int descriptor, const char *path, size_t limit, Text *contents, Diag *diag)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return diag_errno(diag, "%s", path);
    if (!S_ISREG(status.st_mode))
        return diag_fail(diag, RH_ERROR_IO, "%s: not a regular file", path);
    if ((size_t)status.st_size > limit)
        return too_large(path, limit, diag);
    size_t start = contents->length;
    // The file may grow meanwhile, and those of /proc claim to be empty.
    for (size_t expected = (size_t)status.st_size + 1;; expected = 1) {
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
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return diag_errno(diag, "%s", path);
    bool done = read_open(descriptor, path, limit, contents, diag);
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

static bool
write_and_rename(const char *from, const char *to, mode_t mode, const void *bytes, size_t size)
{
    int descriptor = open(from, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return false;
    bool done =
        file_write_all(descriptor, bytes, size) && fsync(descriptor) == 0 && rename(from, to) == 0;
    int cause = errno;
    close(descriptor);
    if (!done)
        unlink(from);
    errno = cause;
    return done;
}

bool file_replace(const char *path, const void *bytes, size_t size, Diag *diag)
{
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path;
    struct stat status;
    bool exists = stat(target, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return diag_fail(diag, RH_ERROR_IO, "cannot write %s: it is not a regular file", path);
    Text temporary = {0};
    text_format(&temporary, "%s.%" PRIx64 ".tmp", target, (uint64_t)clock_now());
    if (temporary.failed)
        return diag_no_memory(diag);
    mode_t mode = exists ? status.st_mode & 0777 : 0666;
    bool done = write_and_rename(temporary.bytes, target, mode, bytes, size) ||
                diag_errno(diag, "cannot write %s", path);
    text_free(&temporary);
    return done;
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
