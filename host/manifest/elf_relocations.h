// What the dynamic loader would write into a shared object, were its base zero.
#ifndef MANIFEST_ELF_RELOCATIONS_H
#define MANIFEST_ELF_RELOCATIONS_H

#include "base/array.h"
#include "manifest/elf_file.h"

enum {
    MAX_RELOCATIONS = 1 << 23
};

// Stands for a pointer that only the dynamic loader can compute. It fails every bounds check.
#define UNRESOLVED (UINT64_C(1) << 63)

typedef struct Relocation {
    uint64_t address;
    uint64_t value;  // An address in the file, or UNRESOLVED.
    uint32_t symbol; // Zero unless the loader writes that symbol's address.
} Relocation;

// By address.
typedef ARRAY(Relocation) Relocations;

// Free the array either way.
bool relocations_read(ElfFile *file, Relocations *relocations, Diag *diag);

// Applies those that lie within `bytes`, a copy of the range at `address`.
void relocations_apply(const Relocations *relocations, uint64_t address, void *bytes, size_t size);

#endif
