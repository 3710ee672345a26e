// Reads the Makefile rule in which a compiler lists the files that it read.
#ifndef COMPILE_DEPFILE_H
#define COMPILE_DEPFILE_H

#include "base/diag.h"
#include "base/strings.h"

// Adds the prerequisites of the first rule, unescaped. Its target has no colon.
void depfile_parse(const char *text, Strings *paths);

// Adds the absolute path of each file that the depfile lists, but for the system's, and of each
// place where one that is missing could turn up, given the flags. There need be no depfile.
bool depfile_read_inputs(const char *depfile, const Strings *flags, Strings *inputs, Diag *diag);

#endif
