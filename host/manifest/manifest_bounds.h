// The array bounds in a field's declarator, such as "grid[4][(2 * 8) + 1]".
#ifndef MANIFEST_MANIFEST_BOUNDS_H
#define MANIFEST_MANIFEST_BOUNDS_H

#include "types/type.h"

// Sets the dimensions of a field whose type and count are set. Macros have been expanded, but a
// bound may name a constant, whose value the file does not hold. One such bound follows from the
// count; with more, the array is taken as flat.
bool bounds_read(const char *declarator, Field *field, Diag *diag);

#endif
