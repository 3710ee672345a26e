#include "cli/paths.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void remove_last_part(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

char *paths_find_sdk(Diag *diag)
{
    // Not realpath, which fails once the executable has been replaced.
    char prefix[PATH_MAX] = "";
    if (readlink(OWN_PROGRAM, prefix, sizeof prefix - 1) < 0) {
        diag_set_errno(diag, "cannot find the SDK: %s", OWN_PROGRAM);
        return NULL;
    }
    remove_last_part(prefix);
    remove_last_part(prefix);
    Text path = {0};
    text_format(&path, "%s/include/rehull/plugin.h", prefix);
    if (path.failed || access(path.bytes, R_OK) != 0) {
        diag_set_errno(diag, "cannot find the SDK: %s", text_string(&path));
        text_free(&path);
        return NULL;
    }
    remove_last_part(path.bytes);
    remove_last_part(path.bytes);
    return path.bytes;
}
