// Lets a private copy find the libraries that its original finds by $ORIGIN.
#ifndef IMAGE_BUILD_ORIGIN_H
#define IMAGE_BUILD_ORIGIN_H

#include "base/strings.h"
#include "base/text.h"
#include "manifest/elf_file.h"

typedef struct Origin {
    const char *folder; // The original's. Absolute, without links or dots.
    const char *root;   // An empty folder for this build.
    const char *shared; // A folder for all builds, on the same volume.
} Origin;

// Adds to `place` the folder in which the copy must lie. That is `root` itself, unless the file may
// use $ORIGIN: then it is `folder` under `root`, amid copies of the libraries. Adds their paths to
// `libraries`.
bool origin_mirror(const ElfFile *file, Origin origin, Text *place, Strings *libraries, Diag *diag);

#endif
