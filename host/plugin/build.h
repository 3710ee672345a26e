// One build of a plugin: a private copy of its file, and what that declares.
#ifndef PLUGIN_BUILD_H
#define PLUGIN_BUILD_H

#include "plugin/manifest.h"

typedef struct Build {
    const PluginDecl *plugin;
    Manifest *manifest;
    uint64_t id;     // XXH3 of the file.
    char label[8];   // The id's first six hexadecimal digits.
    char *origin;    // What the user gave: a shared object, a source or a folder of sources.
    char *folder;    // Absolute. Data files are found from here.
    char *copy_path; // NULL for the program's own declarations.
    atomic_uint references;
} Build;

Build *build_retain(Build *build);
// The last release removes the private copy. NULL does nothing.
void build_release(Build *build);

#endif
