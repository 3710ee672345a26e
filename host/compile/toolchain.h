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
    bool probed;
} Driver;

typedef struct Toolchain {
    Driver c;
    Driver cxx;
    bool native;
    pthread_mutex_t probing;
} Toolchain;

// False if out of memory. Free it either way.
bool toolchain_init(Toolchain *toolchain, bool native);
void toolchain_free(Toolchain *toolchain);

// Adds the compiler's command, and the flags for making a plugin's code. The first call for a
// language asks the compiler which it has.
bool toolchain_command(Toolchain *toolchain,
                       Language language,
                       int cancel,
                       Strings *command,
                       Diag *diag);

// Runs such a command. True if it ran to its end, whatever that was. Free result->output either
// way.
bool toolchain_run(const Strings *command, int cancel, ProcessResult *result, Diag *diag);

#endif
