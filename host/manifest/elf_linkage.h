// What opening and closing an image must know of its file. It is worked out beforehand, because
// they run while the world waits.
#ifndef MANIFEST_ELF_LINKAGE_H
#define MANIFEST_ELF_LINKAGE_H

#include "manifest/elf_relocations.h"

#define CXX_LIBRARY "libstdc++.so.6"

typedef enum PatchKind {
    PATCH_OWN, // To the plugin's own symbol. The others lead to the host's stand-ins.
    PATCH_EXIT,
    PATCH_AT_EXIT,
    PATCH_FINALIZE,
    PATCH_AT_THREAD_EXIT,
} PatchKind;

// A pointer that the dynamic loader may aim outside the plugin. Addresses are from the base.
typedef struct Patch {
    uint64_t address;
    PatchKind kind;
    uint64_t target; // For PATCH_OWN.
    const char *symbol;
} Patch;

typedef struct Linkage {
    uint64_t size; // In memory.
    uint64_t code_start;
    uint64_t code_end;
    uint64_t relro_start; // What the loader makes read-only once it has relocated it.
    uint64_t relro_end;
    ARRAY(Patch) patches;

    // It needs the C++ library, and has no search path that might lead to one of its own.
    bool needs_system_cxx;
    // It has an instruction that sets the floating-point mode, or may call something that has.
    bool may_set_float_mode;

    // An import by which the plugin's code may run after it is unloaded, and what that leaves.
    const char *risky_import;
    const char *risk;
    // What may keep one of its addresses: a library other than the languages' own, a function of
    // those, and one that keeps it only until the plugin's destructors have run.
    const char *library;
    const char *keeping_import;
    const char *fork_import;
    ARRAY(const char *) imports; // Those that are not weak.
    // What stops the dynamic loader from unmapping an image.
    bool is_nodelete;
    bool is_sanitized; // It tells AddressSanitizer of its variables.
    const char *unique_symbol;

    char *names; // Holds the symbols' names.
} Linkage;

// False only if out of memory. Free it either way.
bool linkage_read(ElfFile *file, const Relocations *relocations, Linkage *linkage);
void linkage_free(Linkage *linkage);

// An allocator must stay the process's, because memory passes between a plugin and libc.
bool linkage_is_allocator(const char *name);

// Makes the UNIQUE symbols weak, as -fno-gnu-unique would have. `bytes` are those of `file`.
void linkage_weaken_unique_symbols(const ElfFile *file, char *bytes);

#endif
