#include "control/address.h"

#include "os/files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

char *address_default(Diag *diag)
{
    struct stat here;
    if (stat(".", &here) != 0) {
        diag_set_errno(diag, "the working folder");
        return NULL;
    }
    // Not $TMPDIR or $XDG_RUNTIME_DIR, which differ between one user's shells, and so would hide a
    // host from `ctl`.
    const char *chosen = getenv("REHULL_SOCKET_DIR");
    Text path = {0};
    if (chosen && *chosen)
        text_add(&path, chosen);
    else
        text_format(&path, "/tmp/rehull-%u", (unsigned)geteuid());
    text_format(&path, "/%jx-%jx.sock", (uintmax_t)here.st_dev, (uintmax_t)here.st_ino);
    if (!path.failed)
        return path.bytes;
    text_free(&path);
    diag_set(diag, RH_ERROR_NO_MEMORY, "out of memory");
    return NULL;
}

static bool make_private(const char *folder, Diag *diag)
{
    struct stat status;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &status) != 0)
        return diag_errno(diag, "%s", folder);
    if (S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 022))
        return true;
    return diag_fail(diag, RH_ERROR_DENIED, "%s: not a folder that only you can write to", folder);
}

bool address_prepare_folder(const char *path, Diag *diag)
{
    char *folder = path_folder(path);
    bool is_ready = folder ? make_private(folder, diag) : diag_no_memory(diag);
    free(folder);
    return is_ready;
}
