// A manifest's components, events and services, with their options.
#ifndef MANIFEST_MANIFEST_KEYS_H
#define MANIFEST_MANIFEST_KEYS_H

#include "manifest/manifest_reading.h"

// Sets the plugin's keys, and notes their slots. The plugin's name must have been read.
bool keys_read(Reading *reading);

// After that: the declaration of a type, which must have the role.
KeyDecl *keys_resolve(Reading *reading, const rh_type *pointer, rh_role role);
// The same, but it does not count as a use of the key.
KeyDecl *keys_find(Reading *reading, const rh_type *pointer, rh_role role);

#endif
