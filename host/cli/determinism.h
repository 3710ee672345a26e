// `rehull test --determinism`: whether a script's result depends on anything that a save does not
// hold, or on the number of threads.
#ifndef CLI_DETERMINISM_H
#define CLI_DETERMINISM_H

#include "cli/host_options.h"

// Runs a script that has passed twice more, each time beside a plain run: once with the state saved
// and opened in fresh builds after every tick, and once with another number of threads. False if a
// world differs; the failure then names the callback, the field and the usual causes, and *line is
// the script's.
bool determinism_check(const char *path,
                       const char *folder,
                       const HostOptions *settings,
                       uint64_t *line,
                       Diag *diag);

#endif
