// Reads the former names of keys and timers. Those of fields and constants are part of their types.
#ifndef MANIFEST_MANIFEST_RENAMES_H
#define MANIFEST_MANIFEST_RENAMES_H

#include "manifest/manifest_reading.h"

// Call it once the keys and the callbacks are read.
bool renames_read(Reading *reading);

#endif
