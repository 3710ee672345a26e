// Compiles C and C++ sources to a plugin, with $CC and $CXX. Only what has changed since it was
// last compiled, by any host, is compiled again.
#ifndef COMPILE_COMPILER_H
#define COMPILE_COMPILER_H

#include "base/strings.h"
#include "compile/sources.h"
#include "os/process.h"

enum {
    COMPILER_TIMEOUT_SECONDS = 600 // For one source, or for the link.
};

typedef struct CompilerOptions {
    const char *include_folder; // Holds rehull/plugin.h. NULL if the compiler finds that by itself.
    bool native;                // Use all of this machine's instructions.
    const char *const *flags;   // Further flags, ending in NULL, or NULL. They come last.
} CompilerOptions;

// Any number of threads may use one at once. It runs as many compilers as there are cores.
typedef struct Compiler Compiler;

// Copies the options, and reads the environment. NULL if out of memory.
Compiler *compiler_create(const CompilerOptions *options);
void compiler_destroy(Compiler *compiler);

typedef struct Compilation {
    Text messages; // What the compiler said: its warnings, or its errors.
    // Every file whose change, or arrival, could change the outcome. Absolute, sorted, each once.
    Strings inputs;
    Text cache_trouble; // Why the cache does not work. Only one compilation is told.
} Compilation;

// Compiles the recipe's sources and replaces `output` atomically, with scratch files beside it.
// Gives up once the descriptor `cancel` (or NO_CANCEL) is readable, with RH_ERROR_CANCELLED. If the
// sources are at fault it fails with RH_ERROR_BAD_PLUGIN and a one-line message, and `messages` has
// the rest. Free the compilation either way.
bool compiler_build(Compiler *compiler,
                    const Recipe *recipe,
                    const char *output,
                    int cancel,
                    Compilation *compilation,
                    Diag *diag);
void compilation_free(Compilation *compilation);

#endif
