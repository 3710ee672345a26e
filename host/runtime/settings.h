// A caller's rh_host_options, checked, with the defaults filled in.
#ifndef RUNTIME_SETTINGS_H
#define RUNTIME_SETTINGS_H

#include "base/diag.h"
#include "base/log.h"

#include <rehull/host.h>

// `given` may be NULL, or from a newer header. In *settings a budget or a probation of zero means
// none.
bool settings_read(const rh_host_options *given, rh_host_options *settings, Diag *diag);

// The caller's log, even from options that are refused: a forgotten struct_size must be told.
Log settings_log(const rh_host_options *given);

#endif
