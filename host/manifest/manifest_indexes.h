// Reads a build's RH_INDEX and RH_SPATIAL statements, and where its code searches an index.
#ifndef MANIFEST_MANIFEST_INDEXES_H
#define MANIFEST_MANIFEST_INDEXES_H

#include "manifest/manifest_reading.h"

// Call it after uses_read and callbacks_read.
bool indexes_read(Reading *reading);

#endif
