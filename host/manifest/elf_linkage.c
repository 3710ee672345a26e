#include "manifest/elf_linkage.h"

#include <fnmatch.h>
#include <stddef.h>

static bool name_matches(const char *name, const char *pattern)
{
    return name[0] == pattern[0] && fnmatch(pattern, name, 0) == 0;
}

static bool is_listed(const char *name, const char *const *patterns)
{
    while (*patterns && !name_matches(name, *patterns))
        patterns++;
    return *patterns != NULL;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

// atexit is safe: the host runs or drops its handlers with the destructors.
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
           "aio_*",
           "lio_listio*",
           "getaddrinfo_a",
           "_ZNSt6thread15_M_start_thread*",
           "GOMP_parallel*",
           "__kmpc_fork_call")},
    {"a signal handler",
     NAMES("signal", "sigaction", "sigset", "bsd_signal", "sysv_signal", "__sysv_signal")},
    {"a thread key's destructor", NAMES("pthread_key_create", "tss_create")},
    {"an exit handler", NAMES("on_exit", "_ZSt13set_terminate*")},
    {"an allocation handler", NAMES("_ZSt15set_new_handler*")},
};

// These keep a pointer that they are given, or are a way to something that may.
// clang-format off
static const char *const keeping_imports[] = {
    "dlopen", "dlmopen", "dlsym", "dlvsym", "syscall",
    "putenv", "openlog", "initstate", "setstate", "hsearch", "sigaltstack",
    "setbuf", "setbuffer", "setvbuf", "fmemopen", "fopencookie", "open_memstream", "open_wmemstream",
    "register_printf_*", "pthread_setspecific", "tss_set", "pthread_mutexattr_setrobust*",
    "program_invocation_*", "error_print_progname", "obstack_alloc_failed_handler",
    "_ZNSt6locale6global*", "_ZNSt8ios_base5imbue*", "_ZNSt9basic_ios*5imbue*",
    "_ZNSt9basic_ios*5rdbufEP*", "_ZNSt8ios_base17register_callback*",
    "_ZNSt3pmr20set_default_resource*", "_ZSt14set_unexpected*", NULL,
};

// The languages' own libraries, whose functions of that kind are listed above.
static const char *const system_libraries[] = {
    "libc.so.*", "libm.so.*", "libmvec.so.*", "libdl.so.*", "libpthread.so.*", "librt.so.*",
    "ld-linux*", "libgcc_s.so.*", "libatomic.so.*", CXX_LIBRARY, NULL,
};

static const char *const float_mode_imports[] = {
    "feset*", "feenableexcept", "fedisableexcept", "feholdexcept", "feupdateenv",
    "dlsym", "dlvsym", "dlopen", NULL,
};
// clang-format on

static const char *name_of(const ElfFile *file, const Linkage *linkage, Elf64_Sym symbol)
{
    return symbol.st_name < file->strings_size ? linkage->names + symbol.st_name : "";
}

static void note_import(Linkage *linkage, const char *name)
{
    if (is_listed(name, keeping_imports))
        linkage->keeping_import = name;
    if (is_listed(name, NAMES("__register_atfork", "pthread_atfork", "__cxa_at_quick_exit")))
        linkage->fork_import = name;
    if (is_listed(name, float_mode_imports))
        linkage->may_set_float_mode = true;
    if (name_matches(name, "__asan_register_*"))
        linkage->is_sanitized = true;
    for (size_t i = 0; i < LENGTH(risks) && !linkage->risk; i++) {
        if (is_listed(name, risks[i].imports)) {
            linkage->risky_import = name;
            linkage->risk = risks[i].risk;
        }
    }
}

static bool read_symbols(const ElfFile *file, Linkage *linkage)
{
    for (uint32_t i = 1; i < file->symbol_count; i++) {
        Elf64_Sym symbol = elf_file_symbol(file, i);
        if (symbol.st_shndx == SHN_UNDEF)
            note_import(linkage, name_of(file, linkage, symbol));
        else if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE && !linkage->unique_symbol)
            linkage->unique_symbol = name_of(file, linkage, symbol);
        if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL &&
            !array_push(&linkage->imports, name_of(file, linkage, symbol)))
            return false;
    }
    return true;
}

// Whether the four bytes may begin an instruction that sets the floating-point mode. Other bytes
// can look the same, which costs a plugin only a few nanoseconds for each callback.
static bool sets_float_mode(const unsigned char *at)
{
#if defined(__x86_64__)
    bool is_load = (at[2] & 0x38) == 0x10 && at[2] < 0xc0;
    bool is_ldmxcsr = (at[0] == 0x0f || (at[0] & 0x7f) == 0x78) && at[1] == 0xae && is_load;
    bool is_fldcw = at[0] == 0xd9 && (at[1] == 0x6d || ((at[1] & 0x3f) == 0x2c && at[2] == 0x24));
    return is_ldmxcsr || is_fldcw;
#else
    return at[0] < 0x20 && at[1] == 0x44 && at[2] == 0x1b && at[3] == 0xd5; // msr fpcr
#endif
}

static void read_code(ElfFile *file, const Elf64_Phdr *segment, Linkage *linkage)
{
    const char *code = elf_file_bytes(file, segment->p_vaddr, segment->p_filesz);
    for (uint64_t i = 0; code && i + 4 <= segment->p_filesz && !linkage->may_set_float_mode; i++)
        linkage->may_set_float_mode = sets_float_mode((const unsigned char *)code + i);
}

static void read_segments(ElfFile *file, Linkage *linkage)
{
    for (uint32_t i = 0; i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i].header;
        if (segment->p_type == PT_GNU_RELRO) {
            linkage->relro_start = segment->p_vaddr;
            linkage->relro_end = segment->p_vaddr + segment->p_memsz;
        }
        if (segment->p_type == PT_LOAD && segment->p_vaddr + segment->p_memsz > linkage->size)
            linkage->size = segment->p_vaddr + segment->p_memsz;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        read_code(file, segment, linkage);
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

static const char *find_library(const ElfFile *file, const Linkage *linkage)
{
    for (uint64_t i = 0; i < file->dynamic_count; i++) {
        Elf64_Dyn entry = elf_file_dynamic_entry(file, i);
        if (entry.d_tag == DT_NEEDED && entry.d_un.d_val < file->strings_size &&
            !is_listed(linkage->names + entry.d_un.d_val, system_libraries))
            return linkage->names + entry.d_un.d_val;
    }
    return NULL;
}

bool linkage_is_allocator(const char *name)
{
    return is_listed(name,
                     NAMES("malloc",
                           "calloc",
                           "realloc",
                           "reallocarray",
                           "free",
                           "aligned_alloc",
                           "memalign",
                           "posix_memalign",
                           "valloc",
                           "pvalloc",
                           "malloc_usable_size",
                           "_Zn*",
                           "_Zdl*",
                           "_Zda*"));
}

// A weak symbol is meant to be shared, and so are the marks that linkers and sanitizers add.
static bool must_be_own(Elf64_Sym symbol, const char *name)
{
    return elf_symbol_is_plain(symbol) && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL &&
           ELF64_ST_TYPE(symbol.st_info) != STT_NOTYPE && !linkage_is_allocator(name) &&
           !name_matches(name, "__odr_asan*");
}

static PatchKind stand_in_for(const char *name)
{
    if (is_listed(name, NAMES("exit", "quick_exit", "_exit", "_Exit")))
        return PATCH_EXIT;
    if (name_matches(name, "__cxa_atexit"))
        return PATCH_AT_EXIT;
    if (name_matches(name, "__cxa_finalize"))
        return PATCH_FINALIZE;
    return name_matches(name, "__cxa_thread_atexit*") ? PATCH_AT_THREAD_EXIT : PATCH_OWN;
}

static bool add_patch(const ElfFile *file, const Relocation *relocation, Linkage *linkage)
{
    Elf64_Sym symbol = elf_file_symbol(file, relocation->symbol);
    const char *name = name_of(file, linkage, symbol);
    PatchKind kind = symbol.st_shndx == SHN_UNDEF ? stand_in_for(name) : PATCH_OWN;
    if (kind == PATCH_OWN && !must_be_own(symbol, name))
        return true;
    uint64_t address = relocation->address;
    const Elf64_Phdr *segment = elf_file_segment(file, PT_LOAD, address, sizeof address);
    if (!segment || !(segment->p_flags & PF_W) || address % sizeof address)
        return true;
    Patch patch = {address, kind, relocation->value, name};
    return array_push(&linkage->patches, patch);
}

bool linkage_read(ElfFile *file, const Relocations *relocations, Linkage *linkage)
{
    linkage->names = malloc(file->strings_size);
    if (!linkage->names)
        return false;
    memcpy(linkage->names, file->strings, file->strings_size);
    linkage->is_nodelete = elf_file_dynamic(file, DT_FLAGS_1) & DF_1_NODELETE;
    linkage->needs_system_cxx = needs_system_cxx(file);
    linkage->library = find_library(file, linkage);
    linkage->may_set_float_mode = linkage->library != NULL;
    read_segments(file, linkage);
    if (!read_symbols(file, linkage))
        return false;
    for (uint32_t i = 0; i < relocations->count; i++) {
        if (relocations->items[i].symbol && !add_patch(file, &relocations->items[i], linkage))
            return false;
    }
    return true;
}

void linkage_free(Linkage *linkage)
{
    array_free(&linkage->patches);
    array_free(&linkage->imports);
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
