// A build, mapped into the process.
#ifndef IMAGE_IMAGE_H
#define IMAGE_IMAGE_H

#include "base/log.h"
#include "image/build.h"

typedef struct Image {
    Build *build; // Retained.
    uintptr_t base;
    uintptr_t code_start; // The range of its instructions. Empty for the program's own.
    uintptr_t code_end;
    void *handle;
    char *second_copy; // The path that it was loaded from, if that is not the build's own copy.
} Image;

// Maps the build with fresh statics, also when an earlier image of it stayed mapped, and fills its
// id slots. Its calls to its own functions reach those, not their namesakes in libc, and its calls
// to exit and its kin reach `on_exit`. The floating-point mode is left as it was.
Image *image_open(Build *build, void (*on_exit)(int status), const Log *log, Diag *diag);

// Unmaps the image unless its threads or handlers might still run, and frees `image`. If it stays
// mapped, for that or any cause, this warns with cause and cure, and returns false.
bool image_close(Image *image, const Log *log);

// dlopen, as image_open calls it. A trial uses it too, so that it resolves the same symbols.
void *image_dlopen(const Build *build, const char *path);

#endif
