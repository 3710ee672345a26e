// Reads the Makefile rule in which a compiler lists the files that it read.
#ifndef COMPILE_DEPFILE_H
#define COMPILE_DEPFILE_H

#include "base/diag.h"
#include "base/strings.h"

// Adds the prerequisites of the first rule, unescaped. Its target has no colon.
void depfile_parse(const char *text, Strings *paths);

// Adds the absolute path of each file that the depfile lists to `read`, and each header that was
// not found to `missing`, as the source spells it. There need be no depfile.
bool depfile_read(const char *depfile, Strings *read, Strings *missing, Diag *diag);

// Adds the path as depfile_read would.
void depfile_add_absolute(Strings *paths, const char *path);

#endif
