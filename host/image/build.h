// One build of a plugin: a private copy of its file, and what that declares.
// Any thread may make, retain and release one.
#ifndef IMAGE_BUILD_H
#define IMAGE_BUILD_H

#include "base/bytes.h"
#include "base/strings.h"
#include "image/copies.h"
#include "manifest/manifest.h"

typedef struct Build {
    const PluginDecl *plugin;
    Manifest *manifest;
    uint64_t id;     // XXH3 of the file.
    char label[8];   // The id's first six hexadecimal digits.
    char *origin;    // What the user gave: a shared object, a source or a folder of sources.
    char *folder;    // Absolute. Data files are found from here.
    char *copy_path; // NULL for the program's own declarations, and for a build that is only read.
    const char *bytes; // The file, if there is a copy. They last even if the copy is removed.
    size_t size;
    atomic_uint references;

    Copies *copies;       // Retained, if there is a copy.
    char *private_folder; // Holds the copy, and the libraries that it finds by $ORIGIN.
    Strings libraries;    // The paths of their copies there.
    // Only images use these, on the host's thread.
    uint32_t times_opened;
    uint32_t times_mapped; // Images that are open, or that stayed mapped.
} Build;

typedef struct BuildSource {
    const char *file;   // The shared object. It may change or vanish once the build is made.
    const char *origin; // NULL: `file`.
    const char *folder; // Of the data files and of $ORIGIN. NULL: the folder of `file`.
    Bytes contents;     // If `file` is NULL, its bytes. The two above are then needed.
} BuildSource;

// Reads the file once, checks it, and copies those very bytes. With NULL `copies` there is no copy:
// the build can be planned and shown, but not opened. A failure's message starts with the origin.
// It is RH_ERROR_BAD_PLUGIN, also for a file that cannot be read; RH_ERROR_IO if the copy cannot be
// written; or RH_ERROR_NO_MEMORY.
Build *build_create(Copies *copies, BuildSource source, Diag *diag);

// The running program's own rh_plugin. Its data files are found from `folder`, or from the working
// directory if that is NULL.
Build *build_create_own(const rh_manifest *manifest, const char *folder, Diag *diag);

Build *build_retain(Build *build);
// The last release removes the private copy, unless it is still mapped. NULL does nothing.
void build_release(Build *build);

// If a cleaner of temporary files has removed the copy, writes it to a new `copy_path`. No other
// thread may be using that path.
bool build_restore_copy(Build *build, Diag *diag);

// Writes the copy again, to a new path beside it, such that it shares no variable with an image of
// the first. Gives a path to free. Unless it is removed, the file lasts as long as the first.
char *build_copy_again(Build *build, Diag *diag);

// Adds the text to the message, with the user's paths in place of the private ones.
void build_append_unmasked(const Build *build, const char *text, Diag *diag);

// Fails with RH_ERROR_BAD_PLUGIN, and the origin and cause of what dlerror said of the copy.
bool build_explain_dlerror(const Build *build, const char *error, Diag *diag);

#endif
