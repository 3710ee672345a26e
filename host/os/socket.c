// An address holds only 107 bytes of path, so every address here goes through /proc/self/fd.
#include "os/socket.h"

#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

static void close_keeping_errno(int descriptor)
{
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    errno = cause;
}

static bool peer_is_this_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid())
        return true;
    errno = EACCES;
    return false;
}

static int connect_to_file(int file, int flags)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return -1;
    if (!S_ISSOCK(status.st_mode)) {
        errno = ENOTSOCK;
        return -1;
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        return connection;
    close_keeping_errno(connection);
    return -1;
}

static int connect_to_path(const char *path, int open_flags, int socket_flags)
{
    int file = open(path, O_PATH | O_CLOEXEC | open_flags);
    int connection = file < 0 ? -1 : connect_to_file(file, socket_flags);
    close_keeping_errno(file);
    return connection;
}

int socket_connect(const char *path, Diag *diag)
{
    int connection = connect_to_path(path, 0, 0);
    if (connection >= 0 && peer_is_this_user(connection))
        return connection;
    close_keeping_errno(connection);
    if (errno == ENOENT || errno == ECONNREFUSED)
        diag_set(diag, RH_ERROR_NOT_FOUND, "%s: no host is listening there", path);
    else if (errno == EACCES)
        diag_set(diag, RH_ERROR_DENIED, "%s: only the user who runs that host may use it", path);
    else if (errno == ENOTSOCK)
        diag_set(diag, RH_ERROR_IO, "%s: not a socket", path);
    else
        diag_set_errno(diag, "%s", path);
    return -1;
}

static int open_folder_of(const char *path)
{
    char *name = path_folder(path);
    int folder = name ? open(name, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    free(name);
    return folder;
}

static bool has_writable_folder(const char *path)
{
    int folder = open_folder_of(path);
    bool is_writable = folder >= 0 && faccessat(folder, ".", W_OK, 0) == 0;
    close_keeping_errno(folder);
    return is_writable;
}

bool socket_is_free(const char *path, Diag *diag)
{
    int probe = connect_to_path(path, O_NOFOLLOW, SOCK_NONBLOCK);
    close_keeping_errno(probe);
    // EAGAIN is a listener whose queue is full.
    if (probe >= 0 || errno == EAGAIN)
        return diag_fail(diag, RH_ERROR_TAKEN, "%s: another host is listening there", path);
    if (errno == ENOTSOCK)
        return diag_fail(diag, RH_ERROR_IO, "%s: not a socket, so it is left as it is", path);
    if ((errno == ENOENT || errno == ECONNREFUSED) && has_writable_folder(path))
        return true;
    return diag_errno(diag, "%s: cannot listen there", path);
}

// Whoever holds the lock removes its file, so a file that was locked too late is no lock.
static int lock_file(int folder, const char *name)
{
    for (;;) {
        int lock = openat(folder, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        struct stat status;
        if (lock < 0)
            return -1;
        if (flock(lock, LOCK_EX) != 0 || fstat(lock, &status) != 0) {
            unlinkat(folder, name, 0);
            close_keeping_errno(lock);
            return -1;
        }
        if (status.st_nlink)
            return lock;
        close(lock);
    }
}

// Without the lock, two hosts could each find a stale socket, and the second replace the first's.
static bool publish(const Listener *listener, const char *hidden, const char *path, Diag *diag)
{
    int folder = listener->folder;
    char lock_name[32];
    snprintf(lock_name, sizeof lock_name, ".rehull-lock-%u", (unsigned)geteuid());
    int lock = lock_file(folder, lock_name);
    if (lock < 0)
        return diag_errno(diag, "%s: cannot listen there: %s", path, lock_name);
    bool is_published =
        socket_is_free(path, diag) && (renameat(folder, hidden, folder, listener->name) == 0 ||
                                       diag_errno(diag, "%s: cannot listen there", path));
    unlinkat(folder, lock_name, 0);
    close(lock);
    return is_published;
}

// systemd-tmpfiles removes old files, but none in a folder that is locked, and none that has the
// sticky bit. The bit serves in a folder that everybody shares, such as /tmp. Gives the mode.
static mode_t protect_from_cleaning(Listener *listener)
{
    struct stat status;
    bool is_shared = fstat(listener->folder, &status) != 0 || (status.st_mode & S_ISVTX);
    if (!is_shared)
        listener->lock = openat(listener->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_locked = listener->lock >= 0 && flock(listener->lock, LOCK_SH | LOCK_NB) == 0;
    return is_locked ? 0600 : 0600 | S_ISVTX;
}

// Under a hidden name first, since a script that sees the file may connect at once.
static bool bind_and_publish(Listener *listener, const char *path, Diag *diag)
{
    uint64_t unique = (uint64_t)getpid();
    (void)!getrandom(&unique, sizeof unique, GRND_NONBLOCK);
    char hidden[32];
    snprintf(hidden, sizeof hidden, ".rehull-%016jx", (uintmax_t)unique);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int folder = listener->folder;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, hidden);
    if (bind(listener->socket, (struct sockaddr *)&address, sizeof address) != 0)
        return diag_errno(diag, "%s: cannot listen there", path);

    struct stat status;
    mode_t mode = protect_from_cleaning(listener);
    if (fchmodat(folder, hidden, mode, 0) != 0 || fstatat(folder, hidden, &status, 0) != 0 ||
        listen(listener->socket, SOMAXCONN) != 0) {
        diag_set_errno(diag, "%s: cannot listen there", path);
    } else if (publish(listener, hidden, path, diag)) {
        listener->inode = status.st_ino;
        return true;
    }
    unlinkat(folder, hidden, 0);
    return false;
}

bool socket_listen(Listener *listener, const char *path, Diag *diag)
{
    if (!socket_is_free(path, diag))
        return false;
    *listener = (Listener){.socket = -1, .lock = -1, .folder = open_folder_of(path)};
    snprintf(listener->name, sizeof listener->name, "%s", path_name(path));
    if (listener->folder >= 0)
        listener->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener->socket < 0)
        diag_set_errno(diag, "%s: cannot listen there", path);
    else if (bind_and_publish(listener, path, diag))
        return true;
    close_keeping_errno(listener->socket);
    close_keeping_errno(listener->lock);
    close_keeping_errno(listener->folder);
    return false;
}

void socket_stop_listening(Listener *listener)
{
    struct stat status;
    if (fstatat(listener->folder, listener->name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_ino == listener->inode)
        unlinkat(listener->folder, listener->name, 0);
    close(listener->socket);
    close_keeping_errno(listener->lock);
    close(listener->folder);
}

int socket_accept(const Listener *listener)
{
    int connection = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0 || peer_is_this_user(connection))
        return connection;
    close_keeping_errno(connection);
    return -1;
}

bool socket_send_all(int socket, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent > 0 ? (size_t)sent : 0;
    }
    return true;
}
