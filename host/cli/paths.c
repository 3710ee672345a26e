#include "cli/paths.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

const char *paths_own_program(char path[PATH_MAX])
{
    struct stat running;
    struct stat started;
    bool is_run_by_another = realpath((const char *)getauxval(AT_EXECFN), path) &&
                             stat(path, &started) == 0 && stat(OWN_PROGRAM, &running) == 0 &&
                             (running.st_dev != started.st_dev || running.st_ino != started.st_ino);
    return is_run_by_another ? path : OWN_PROGRAM;
}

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
    char program[PATH_MAX];
    if (paths_own_program(program) == program) {
        memcpy(prefix, program, sizeof prefix);
    } else if (readlink(OWN_PROGRAM, prefix, sizeof prefix - 1) < 0) {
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
