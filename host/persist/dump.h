// Every world as one scene, with handles and layouts: an empty host that applies it has an equal
// world, with or without the plugins.
//
// Entities are in the order of their slots. Transient components are left out. Nothing may be
// queued. Any thread may dump an Ecs that no other is using.
#ifndef PERSIST_DUMP_H
#define PERSIST_DUMP_H

#include "base/diag.h"
#include "base/text.h"
#include "ecs/ecs.h"

// Adds the dump to the text, on one line.
void dump_to_text(Ecs *ecs, Text *text);

// Writes the dump, indented, and holds only some kilobytes of it at a time. False with errno set.
bool dump_to_descriptor(Ecs *ecs, int descriptor, uint64_t *bytes);

// The same to a file, which it makes or replaces, unless that is a save. A failure leaves what was
// there.
bool dump_to_file(Ecs *ecs, const char *path, uint64_t *bytes, Diag *diag);

#endif
