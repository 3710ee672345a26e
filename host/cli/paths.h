// Where this program and its SDK are.
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include "base/diag.h"

#include <limits.h>

// Starts this very program, even after its file has been rebuilt or removed.
#define OWN_PROGRAM "/proc/self/exe"

// What to run to start this program again. That is OWN_PROGRAM, unless the process's executable is
// valgrind or the dynamic loader: then it is `path`, filled in. Call it before any plugin runs.
const char *paths_own_program(char path[PATH_MAX]);

// The absolute path of the folder that holds rehull/plugin.h, which is ../include from the
// executable, in a build tree as in an install prefix. A string to free, or NULL.
char *paths_find_sdk(Diag *diag);

#endif
