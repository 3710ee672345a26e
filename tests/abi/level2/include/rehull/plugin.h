// What a plugin's source includes, in C17 or C++17. It is sugar: all of it expands to the data and
// the calls of abi.h. Names that end in an underscore are private.
#ifndef REHULL_PLUGIN_H
#define REHULL_PLUGIN_H

#include "abi.h"
#include "plugin/calls.h"
#include "plugin/indexes.h"
#include "plugin/lists.h"
#include "plugin/statements.h"

#endif
