// Makes a plugin and its libraries find each other's symbols as they would in a program.
#ifndef IMAGE_LIBRARIES_H
#define IMAGE_LIBRARIES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct LoadedPlugin {
    void *handle;
    uintptr_t base;
    uintptr_t size;
    bool is_used_by_library; // Set if one is bound to a symbol of the plugin.
} LoadedPlugin;

// Wherever the plugin, or a library that was loaded with it, is bound to a symbol of one of the
// host's libraries although its own libraries have one of that name, binds it to that one. Fails
// with errno set.
bool libraries_rebind(LoadedPlugin *plugin);

#endif
