// What `inspect` and `check` read: the declarations that a plugin, a source, a folder, a baseline,
// a save or a running host holds. No plugin code runs.
#ifndef CLI_DECLARED_H
#define CLI_DECLARED_H

#include "compile/compiler.h"
#include "image/build.h"
#include "plan/plan.h"

enum {
    MAX_BASELINE_SIZE = 256 << 20
};

typedef enum InputKind {
    INPUT_FILE, // A shared object or a source, or anything that is none of the other kinds.
    INPUT_FOLDER,
    INPUT_BASELINE,
    INPUT_SAVE,
    INPUT_SOCKET,
} InputKind;

// By what is there, not by its name.
InputKind input_kind(const char *path);

// A zeroed one is empty.
typedef struct Declared {
    ARRAY(const PluginDecl *) plugins;
    ARRAY(Build *) builds;     // As `plugins`; NULL for one that came from JSON.
    ARRAY(const char *) paths; // As `plugins`: where each came from.
    ARRAY(StoredKey) orphans;  // Their layouts are retained.
    json_t *values;            // Counts by key. NULL if there is no data to count.
    json_t *timers;            // [{"callback", "count"}] of those pending, or NULL if not known.
    bool is_save;
    bool has_policy; // It came from a running host, so no other plugin is loaded there.
    LayoutPolicy policy;

    Copies *scratch; // These are made for the first source.
    Copies *copies;  // Of builds that can be loaded.
    Compiler *compiler;
    Arena arena;
} Declared;

// Adds what is at the path. A failure's message names it; a compiler's own goes to standard error.
bool declared_add(Declared *declared, const char *path, Diag *diag);
// The same for plugins alone, whose builds can then be loaded. Use only one of the two.
bool declared_add_runnable(Declared *declared, const char *path, Diag *diag);
void declared_free(Declared *declared);

#endif
