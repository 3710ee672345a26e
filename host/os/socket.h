// Unix stream sockets between processes of one user. A path may be as long as any file's.
#ifndef OS_SOCKET_H
#define OS_SOCKET_H

#include "base/diag.h"

#include <limits.h>
#include <sys/types.h>

typedef struct Listener {
    int socket; // Does not block.
    int folder;
    int lock; // On the folder, or -1.
    char name[NAME_MAX + 1];
    ino_t inode;
} Listener;

// Whether socket_listen could take the path: nothing is there, or a socket on which nobody listens.
// It is RH_ERROR_TAKEN if somebody does.
bool socket_is_free(const char *path, Diag *diag);

// The file has mode 0600, and accepts connections from the moment that it appears. Of several
// that try at once, one gets the path. systemd-tmpfiles leaves the file alone, however old it gets.
bool socket_listen(Listener *listener, const char *path, Diag *diag);
// Removes the file too, unless another has taken its place.
void socket_stop_listening(Listener *listener);

// A connection that does not block, or -1 with errno set. Another user's is closed, with EACCES.
int socket_accept(const Listener *listener);

// A connection that blocks, or -1. It is RH_ERROR_NOT_FOUND if nobody listens there, and
// RH_ERROR_DENIED if another user does.
int socket_connect(const char *path, Diag *diag);

// Sends all the bytes without SIGPIPE, or fails with errno set.
bool socket_send_all(int socket, const char *bytes, size_t size);

#endif
