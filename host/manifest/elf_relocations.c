// Packed (RELR) relocations need no work: they add the base to an address that is already in place.
#include "manifest/elf_relocations.h"

#include "base/sort.h"

enum {
#if defined(__x86_64__)
    NONE = R_X86_64_NONE,
    RELATIVE = R_X86_64_RELATIVE,
    ABSOLUTE = R_X86_64_64,
    GOT_DATA = R_X86_64_GLOB_DAT,
    GOT_CALL = R_X86_64_JUMP_SLOT,
#else
    NONE = R_AARCH64_NONE,
    RELATIVE = R_AARCH64_RELATIVE,
    ABSOLUTE = R_AARCH64_ABS64,
    GOT_DATA = R_AARCH64_GLOB_DAT,
    GOT_CALL = R_AARCH64_JUMP_SLOT,
#endif
};

static Relocation resolve(const ElfFile *file, Elf64_Rela entry)
{
    Relocation relocation = {.address = entry.r_offset, .value = UNRESOLVED};
    uint64_t type = ELF64_R_TYPE(entry.r_info);
    if (type == RELATIVE)
        relocation.value = (uint64_t)entry.r_addend;
    if (type != ABSOLUTE && type != GOT_DATA && type != GOT_CALL)
        return relocation;
    relocation.symbol = ELF64_R_SYM(entry.r_info);
    Elf64_Sym symbol = elf_file_symbol(file, relocation.symbol);
    if (elf_symbol_is_plain(symbol))
        relocation.value = symbol.st_value + (uint64_t)entry.r_addend;
    return relocation;
}

static bool damaged(Diag *diag)
{
    return diag_fail(diag, RH_ERROR_BAD_PLUGIN, "the file is damaged: a relocation is misplaced");
}

static bool read_table(ElfFile *file, int table_tag, int size_tag, Relocations *all, Diag *diag)
{
    uint64_t size = elf_file_dynamic(file, size_tag);
    uint64_t count = size / sizeof(Elf64_Rela);
    if (!count)
        return true;
    const char *table = elf_file_bytes(file, elf_file_dynamic(file, table_tag), size);
    if (!table)
        return damaged(diag);
    if (all->count + count > MAX_RELOCATIONS)
        return diag_fail(diag,
                         RH_ERROR_BAD_PLUGIN,
                         "it has more than %d relocations",
                         MAX_RELOCATIONS);
    if (!array_reserve(all, count))
        return diag_no_memory(diag);
    for (uint64_t i = 0; i < count; i++) {
        Elf64_Rela entry;
        memcpy(&entry, table + i * sizeof entry, sizeof entry);
        if (ELF64_R_TYPE(entry.r_info) == NONE)
            continue;
        if (!elf_file_segment(file, PT_LOAD, entry.r_offset, sizeof(uint32_t)))
            return damaged(diag);
        all->items[all->count++] = resolve(file, entry);
    }
    return true;
}

static int by_address(const void *left, const void *right)
{
    const Relocation *a = left;
    const Relocation *b = right;
    return COMPARE(a->address, b->address);
}

// No linker writes two to one place, but the tables may overlap. Keeping one bounds the work.
static void drop_repeats(Relocations *relocations)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < relocations->count; i++) {
        if (!kept || relocations->items[kept - 1].address != relocations->items[i].address)
            relocations->items[kept++] = relocations->items[i];
    }
    relocations->count = kept;
}

bool relocations_read(ElfFile *file, Relocations *relocations, Diag *diag)
{
    if (elf_file_dynamic(file, DT_RELSZ))
        return diag_fail(diag,
                         RH_ERROR_BAD_PLUGIN,
                         "its relocations are REL, which glibc ignores; link it without -z rel");
    if (!read_table(file, DT_RELA, DT_RELASZ, relocations, diag) ||
        !read_table(file, DT_JMPREL, DT_PLTRELSZ, relocations, diag))
        return false;
    array_sort(relocations, by_address);
    drop_repeats(relocations);
    return true;
}

void relocations_apply(const Relocations *relocations, uint64_t address, void *bytes, size_t size)
{
    uint32_t low = 0;
    for (uint32_t high = relocations->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (relocations->items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (uint32_t i = low; i < relocations->count; i++) {
        const Relocation *relocation = &relocations->items[i];
        uint64_t offset = relocation->address - address;
        if (offset + sizeof relocation->value > size)
            return;
        memcpy((char *)bytes + offset, &relocation->value, sizeof relocation->value);
    }
}
