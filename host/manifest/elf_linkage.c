#include "manifest/elf_linkage.h"

#include <stddef.h>

// A final '*' matches any ending.
static bool name_matches(const char *name, const char *pattern)
{
    size_t length = strlen(pattern);
    if (pattern[length - 1] == '*')
        return strncmp(name, pattern, length - 1) == 0;
    return strcmp(name, pattern) == 0;
}

static bool is_listed(const char *name, const char *const *patterns)
{
    while (*patterns && !name_matches(name, *patterns))
        patterns++;
    return *patterns != NULL;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

// atexit, at_quick_exit and pthread_atfork are safe: glibc deals with their handlers at dlclose.
static const struct {
    const char *risk;
    const char *const *imports;
} risks[] = {
    {"a thread",
     NAMES("pthread_create",
           "thrd_create",
           "clone",
           "timer_create",
           "mq_notify",
           "_ZNSt6thread15_M_start_thread*",
           "GOMP_parallel*",
           "__kmpc_fork_call")},
    {"a signal handler",
     NAMES("signal", "sigaction", "sigset", "bsd_signal", "sysv_signal", "__sysv_signal")},
    {"a thread key's destructor", NAMES("pthread_key_create", "tss_create")},
    {"an exit handler", NAMES("on_exit", "_ZSt13set_terminate*")},
    {"an allocation handler", NAMES("_ZSt15set_new_handler*")},
};

static const char *name_of(const ElfFile *file, const Linkage *linkage, Elf64_Sym symbol)
{
    return symbol.st_name < file->strings_size ? linkage->names + symbol.st_name : "";
}

static void note_import(Linkage *linkage, const char *name)
{
    if (name_matches(name, "__cxa_thread_atexit*"))
        linkage->has_thread_destructors = true;
    if (name_matches(name, "__asan_register_*"))
        linkage->is_sanitized = true;
    for (size_t i = 0; i < LENGTH(risks) && !linkage->risk; i++) {
        if (is_listed(name, risks[i].imports)) {
            linkage->risky_import = name;
            linkage->risk = risks[i].risk;
        }
    }
}

static void read_symbols(const ElfFile *file, Linkage *linkage)
{
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        Elf64_Sym symbol = elf_file_symbol(file, i);
        if (symbol.st_shndx == SHN_UNDEF)
            note_import(linkage, name_of(file, linkage, symbol));
        else if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE && !linkage->unique_symbol)
            linkage->unique_symbol = name_of(file, linkage, symbol);
    }
}

static void read_segments(const ElfFile *file, Linkage *linkage)
{
    for (uint32_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i].header;
        if (segment->p_type == PT_GNU_RELRO) {
            linkage->relro_start = segment->p_vaddr;
            linkage->relro_end = segment->p_vaddr + segment->p_memsz;
        }
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        if (!linkage->code_end)
            linkage->code_start = segment->p_vaddr;
        linkage->code_end = segment->p_vaddr + segment->p_memsz;
    }
}

static bool needs_system_cxx(const ElfFile *file)
{
    if (elf_file_dynamic(file, DT_RUNPATH) || elf_file_dynamic(file, DT_RPATH))
        return false;
    for (uint64_t i = 0; i < file->dynamic_count; i++) {
        Elf64_Dyn entry = elf_file_dynamic_entry(file, i);
        if (entry.d_tag == DT_NEEDED &&
            strcmp(elf_file_string(file, entry.d_un.d_val), CXX_LIBRARY) == 0)
            return true;
    }
    return false;
}

// A weak symbol is meant to be shared. An allocator must stay the process's, because memory passes
// between the plugin and libc; so must the marks that linkers and sanitizers add.
static bool must_be_own(Elf64_Sym symbol, const char *name)
{
    return elf_symbol_is_plain(symbol) && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL &&
           ELF64_ST_TYPE(symbol.st_info) != STT_NOTYPE &&
           !is_listed(name,
                      NAMES("malloc",
                            "calloc",
                            "realloc",
                            "free",
                            "aligned_alloc",
                            "memalign",
                            "posix_memalign",
                            "malloc_usable_size",
                            "_Zn*",
                            "_Zdl*",
                            "_Zda*",
                            "__odr_asan*"));
}

static bool add_patch(const ElfFile *file, const Relocation *relocation, Linkage *linkage)
{
    Elf64_Sym symbol = elf_file_symbol(file, relocation->symbol);
    const char *name = name_of(file, linkage, symbol);
    bool is_exit = symbol.st_shndx == SHN_UNDEF &&
                   is_listed(name, NAMES("exit", "quick_exit", "_exit", "_Exit"));
    if (!is_exit && !must_be_own(symbol, name))
        return true;
    uint64_t address = relocation->address;
    const Elf64_Phdr *segment = elf_file_segment(file, PT_LOAD, address, sizeof address);
    if (!segment || !(segment->p_flags & PF_W) || address % sizeof address)
        return true;
    bool is_constant = address >= linkage->relro_start && address < linkage->relro_end;
    Patch patch = {
        .address = address,
        .target = is_exit ? 0 : relocation->value,
        .addend = relocation->addend,
        .symbol = name,
        .is_variable = !relocation->is_in_got && !is_constant,
    };
    return array_push(&linkage->patches, patch);
}

bool linkage_read(const ElfFile *file, const Relocations *relocations, Linkage *linkage)
{
    linkage->names = malloc(file->strings_size);
    if (!linkage->names)
        return false;
    memcpy(linkage->names, file->strings, file->strings_size);
    linkage->is_nodelete = elf_file_dynamic(file, DT_FLAGS_1) & DF_1_NODELETE;
    linkage->needs_system_cxx = needs_system_cxx(file);
    read_segments(file, linkage);
    read_symbols(file, linkage);
    for (uint32_t i = 0; i < relocations->count; i++) {
        if (relocations->items[i].symbol && !add_patch(file, &relocations->items[i], linkage))
            return false;
    }
    return true;
}

void linkage_free(Linkage *linkage)
{
    array_free(&linkage->patches);
    free(linkage->names);
}

void linkage_weaken_unique_symbols(const ElfFile *file, char *bytes)
{
    char *symbols = bytes + (file->symbols - bytes);
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        Elf64_Sym symbol = elf_file_symbol(file, i);
        if (ELF64_ST_BIND(symbol.st_info) != STB_GNU_UNIQUE)
            continue;
        symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
        memcpy(symbols + i * sizeof symbol, &symbol, sizeof symbol);
    }
}
