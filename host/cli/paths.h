// Where this program and its SDK are.
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include "base/diag.h"

// Starts this very program, even after its file has been rebuilt or removed.
#define OWN_PROGRAM "/proc/self/exe"

// The absolute path of the folder that holds rehull/plugin.h, which is ../include from the
// executable, in a build tree as in an install prefix. A string to free, or NULL.
char *paths_find_sdk(Diag *diag);

#endif
