// The compilers that $CC and $CXX name, and the flags that every plugin gets from them.
// Any thread may use one.
#ifndef COMPILE_TOOLCHAIN_H
#define COMPILE_TOOLCHAIN_H

#include "base/strings.h"
#include "compile/sources.h"
#include "os/process.h"

#include <pthread.h>

typedef struct Driver {
    Strings command;
    Strings optional; // The flags that not every compiler has, and this one does.
    Strings system_folders;
    Strings programs;         // That it runs in its turn.
    uint64_t description;     // A hash of what it says of itself, or zero.
    uint64_t programs_digest; // Of its files when it was probed. Zero until then.
} Driver;

typedef struct Toolchain {
    Driver c;
    Driver cxx;
    bool native;
    char *search_path;
    uint64_t environment; // A hash.
    pthread_mutex_t probing;
} Toolchain;

// False if out of memory. Free it either way.
bool toolchain_init(Toolchain *toolchain, bool native);
void toolchain_free(Toolchain *toolchain);

// A language's compiler, as it is now. A zeroed one is empty.
typedef struct Tool {
    Strings command;        // With the flags for making a plugin's code.
    Strings system_folders; // Where it looks for headers unasked.
    // Differs for any other compiler, version, processor or environment. Zero if the compiler does
    // not describe itself as gcc and clang do.
    uint64_t identity;
} Tool;

// Fills the tool. Free it either way.
bool toolchain_find(Toolchain *toolchain, Language language, int cancel, Tool *tool, Diag *diag);
void tool_free(Tool *tool);

// Runs such a command. True if it ran to its end, whatever that was. Free result->output either
// way.
bool toolchain_run(const Strings *command, int cancel, ProcessResult *result, Diag *diag);

// Adds the flags that make an integer division by zero a fault, where the processor does not. They
// would silence the reports of a sanitizer, so they are only for a command that has none.
void toolchain_add_division_check(Strings *command);

#endif
