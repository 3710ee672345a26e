// What opening and closing an image must know of its file. It is worked out beforehand, because
// they run while the world waits.
#ifndef MANIFEST_ELF_LINKAGE_H
#define MANIFEST_ELF_LINKAGE_H

#include "manifest/elf_relocations.h"

#define CXX_LIBRARY "libstdc++.so.6"

// A pointer that the dynamic loader may aim outside the plugin. Addresses are from the base.
typedef struct Patch {
    uint64_t address;
    uint64_t target; // Zero for the host's stand-in for exit.
    int64_t addend;
    const char *symbol;
    bool is_variable; // The plugin's constructors may have changed it.
} Patch;

typedef struct Linkage {
    uint64_t code_start;
    uint64_t code_end;
    uint64_t relro_start; // What the loader makes read-only once it has relocated it.
    uint64_t relro_end;
    ARRAY(Patch) patches;

    // It needs the C++ library, and has no search path that might lead to one of its own.
    bool needs_system_cxx;

    // An import by which the plugin's code may run after it is unloaded, and what that leaves.
    const char *risky_import;
    const char *risk;
    // What stops the dynamic loader from unmapping an image.
    bool is_nodelete;
    bool is_sanitized; // It tells AddressSanitizer of its variables.
    bool has_thread_destructors;
    const char *unique_symbol;

    char *names; // Holds the symbols' names.
} Linkage;

// False only if out of memory. Free it either way.
bool linkage_read(const ElfFile *file, const Relocations *relocations, Linkage *linkage);
void linkage_free(Linkage *linkage);

// Makes the UNIQUE symbols weak, as -fno-gnu-unique would have. `bytes` are those of `file`.
void linkage_weaken_unique_symbols(const ElfFile *file, char *bytes);

#endif
