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
    struct Constructors *constructors;
    bool is_used_by_library;
    const char *holder; // Set it to the name of what has been given one of the image's addresses.
} Image;

// Maps the build with fresh statics, also when an earlier image of it stayed mapped, and fills its
// id slots. Its calls reach its own functions and its own libraries', not their namesakes in libc
// or the host's libraries, and its calls to exit and its kin reach `on_exit`. Only its libraries'
// constructors run. The floating-point mode is left as it was.
Image *image_open(Build *build, void (*on_exit)(int status), const Log *log, Diag *diag);

// The same for an image that has only its build, from that path. It is never closed. Gives NULL, or
// what went wrong, in the dynamic loader's own words.
const char *image_open_for_trial(Image *image, const char *path, Diag *diag);

// These run the plugin's code, and hold no lock while they do.
void image_construct(Image *image);
// Does nothing if a constructor did not return.
void image_destruct(Image *image);

// For a build that has faulted, and may have left anything locked or half changed.
void image_cancel_destructors(Image *image);

// Whether a thread, a library or a later build may go on using its variables once it is replaced.
bool image_is_still_in_use(const Image *image);

// Frees `image`, and runs none of its code. If it stays mapped, this logs why, and returns false.
bool image_close(Image *image, const Log *log);

#endif
