// Lets a private copy find the libraries that its original finds by $ORIGIN.
#ifndef IMAGE_BUILD_ORIGIN_H
#define IMAGE_BUILD_ORIGIN_H

#include "base/text.h"
#include "manifest/elf_file.h"

// Adds to `place` the folder in which the copy must lie. That is the empty folder `root` itself,
// unless the file uses $ORIGIN: then it is the original's `folder` under `root`, amid links to the
// libraries. `folder` is absolute, without links or dots.
bool origin_link_libraries(const ElfFile *file,
                           const char *folder,
                           const char *root,
                           Text *place,
                           Diag *diag);

#endif
