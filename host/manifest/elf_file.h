// A shared object's file, seen as the dynamic loader would see it at a base of zero. Its bytes may
// be anything at all: every address is followed through a bounds check.
#ifndef MANIFEST_ELF_FILE_H
#define MANIFEST_ELF_FILE_H

#include "base/diag.h"

#include <gelf.h>

enum {
    MAX_SEGMENTS = 64,
    MAX_DYNAMIC_ENTRIES = 4096,
    MAX_SYMBOLS = 1 << 22,
};

typedef struct Segment {
    Elf64_Phdr header;
    const char *bytes; // Of a PT_LOAD, once they have been asked for.
} Segment;

typedef struct ElfFile {
    Elf *elf;
    uint64_t size;
    Segment segments[MAX_SEGMENTS];
    uint32_t segment_count;
    bool is_program;
    const char *dynamic;
    uint64_t dynamic_count;
    const char *strings; // Ends in a NUL.
    uint64_t strings_size;
    const char *symbols;
    uint32_t symbol_count;
} ElfFile;

// These fail with RH_ERROR_BAD_PLUGIN and the cause, but no file name. Close the file either way.
// The bytes, or the descriptor, must outlast it. From a descriptor, only what is used is read.
bool elf_file_open(ElfFile *file, const void *bytes, size_t size, Diag *diag);
bool elf_file_open_descriptor(ElfFile *file, int descriptor, Diag *diag);
void elf_file_close(ElfFile *file);

// The segment of that type that holds the whole range in memory, or NULL.
const Elf64_Phdr *
elf_file_segment(const ElfFile *file, uint32_t type, uint64_t address, uint64_t size);

// The file's bytes from an address on, and how many its segment has there. NULL if there are none.
// They may be unaligned.
const char *elf_file_bytes_from(ElfFile *file, uint64_t address, uint64_t *available);
// NULL unless the file holds the whole range.
const char *elf_file_bytes(ElfFile *file, uint64_t address, uint64_t size);

Elf64_Dyn elf_file_dynamic_entry(const ElfFile *file, uint64_t index);
// The value of a dynamic tag, or zero.
uint64_t elf_file_dynamic(const ElfFile *file, int64_t tag);
// From the dynamic string table. Empty if the offset is outside it.
const char *elf_file_string(const ElfFile *file, uint64_t offset);

// All zero if there is no such dynamic symbol.
Elf64_Sym elf_file_symbol(const ElfFile *file, uint64_t index);
// Whether its value is an address in the file, which the loader need not compute.
bool elf_symbol_is_plain(Elf64_Sym symbol);
// The address of an exported symbol, or zero.
uint64_t elf_file_export(const ElfFile *file, const char *name);

// The source file of the translation unit that has a static object at the address. NULL if the
// file is stripped, or does not say.
const char *elf_file_unit_of(const ElfFile *file, uint64_t address);

#endif
