// Files that are built into the program, by rehull_embed in host/CMakeLists.txt.
#ifndef CONTROL_EMBEDDED_H
#define CONTROL_EMBEDDED_H

#include <stddef.h>

// A list of these ends in one whose name is NULL.
typedef struct EmbeddedFile {
    const char *name;
    const char *bytes; // Followed by a NUL, which `size` does not count.
    size_t size;
} EmbeddedFile;

#endif
