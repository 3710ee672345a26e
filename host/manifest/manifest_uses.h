// Finds which of other plugins' keys a build only declares, as it does by including a header.
#ifndef MANIFEST_MANIFEST_USES_H
#define MANIFEST_MANIFEST_USES_H

#include "manifest/manifest_reading.h"

// Sets KeyDecl.unused. Call it after keys_read, and before reading the records that name keys,
// since keys_resolve counts as a use.
bool uses_read(Reading *reading);

#endif
