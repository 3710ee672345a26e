// Finds the plugins that a path holds: a shared object, a source, or a folder of these.
#ifndef COMPILE_SOURCES_H
#define COMPILE_SOURCES_H

#include "base/arena.h"
#include "base/array.h"
#include "compile/source_memory.h"

enum {
    MAX_FOLDER_ENTRIES = 1 << 16 // Sources, shared objects and subfolders in one folder.
};

typedef enum Language {
    LANGUAGE_NONE,
    LANGUAGE_C,
    LANGUAGE_CXX,
} Language;

// By its name's ending alone.
Language source_language(const char *path);

// Whether a file of this name, in a folder, could be a plugin or a part of one.
bool sources_consider(const char *name);

// What one plugin is made from. Its paths are absolute.
typedef struct Recipe {
    const char *origin; // The shared object, or the source that has RH_PLUGIN.
    const char *folder; // The one that holds `origin`.
    const char *const *sources;
    uint32_t source_count; // Zero for a shared object.
    // It was found in a folder. A shared object may then be a mere library, which is no error.
    bool found;
} Recipe;

// Copies it, with its strings, to the arena. False if out of memory.
bool recipe_copy(Arena *arena, Recipe *copy, const Recipe *recipe);

// A zeroed Recipes is empty.
typedef struct Recipes {
    ARRAY(Recipe) list;          // In the order of the searches, and within each by path.
    ARRAY(const char *) folders; // Each that was searched.
    ARRAY(const char *) links;   // The symbolic links in those, whether or not they lead anywhere.
    Arena arena;
} Recipes;

// Adds what the path holds, which for a folder may be nothing. A file that is not a source is taken
// for a shared object. `memory` may be NULL. A failure's message names the path.
bool sources_find(const char *path, SourceMemory *memory, Recipes *recipes, Diag *diag);
void recipes_free(Recipes *recipes);

#endif
