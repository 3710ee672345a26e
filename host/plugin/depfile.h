// Reads the Makefile rule in which a compiler lists the files that it read.
#ifndef PLUGIN_DEPFILE_H
#define PLUGIN_DEPFILE_H

#include "plugin/words.h"

// Adds the prerequisites of the first rule, unescaped. Its target has no colon.
void depfile_parse(const char *text, Words *paths);

#endif
