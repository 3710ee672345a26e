// Aims an image's pointers at its own symbols, and at the host's stand-ins for the C library's.
#ifndef IMAGE_PATCHES_H
#define IMAGE_PATCHES_H

#include "image/image.h"

// Call it before the image's constructors run. With NULL `on_exit`, exit is left as it is.
bool patches_apply(const Image *image, void (*on_exit)(int), const Log *log, Diag *diag);

#endif
