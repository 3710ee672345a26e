// A manifest's hooks, systems, observers, handlers, timers, tasks, services and commands.
#ifndef MANIFEST_MANIFEST_CALLBACKS_H
#define MANIFEST_MANIFEST_CALLBACKS_H

#include "manifest/manifest_reading.h"

// Sets the plugin's callbacks. Its keys must have been read.
bool callbacks_read(Reading *reading);

#endif
