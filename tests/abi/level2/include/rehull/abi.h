// The binary contract between the host and a plugin, enough to write one in any language.
// Everything here is append-only: nothing is reordered, retyped, renumbered or given a new meaning.
//
// A plugin exports one constant, `rh_manifest rh_plugin`, and imports nothing from the host. All
// that is reachable from it is initialised at link time, so that it can be read from the file.
// Every callback receives an rh_world, whose first member leads to the host's functions.
// Nothing is freed across the boundary, and nothing unwinds across it.
#ifndef REHULL_ABI_H
#define REHULL_ABI_H

#include "abi/api.h"
#include "abi/manifest.h"
#include "abi/types.h"

#endif
