// The dynamic loader searches the host's libraries before a plugin's, so a plugin that links
// parson would get Jansson's json_string. RTLD_DEEPBIND reverses that, but it also hides the
// program's `environ` and any preloaded allocator, and sanitizers refuse it. So the few pointers
// that went astray are mended after the load.
#include "image/libraries.h"

#include "base/array.h"
#include "manifest/elf_linkage.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
#define IS_SYMBOLS_ADDRESS(type) \
    ((type) == R_X86_64_GLOB_DAT || (type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_64)
#else
#define IS_SYMBOLS_ADDRESS(type) \
    ((type) == R_AARCH64_GLOB_DAT || (type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_ABS64)
#endif

typedef struct Object {
    uintptr_t base;
    const Elf64_Phdr *segments;
    uint32_t segment_count;
} Object;

typedef struct Binder {
    LoadedPlugin *plugin;
    Object host;                // The one that holds this code.
    ARRAY(Object) objects;      // The plugin, and those that were loaded after it.
    ARRAY(void *) host_handles; // Of the libraries that the host needs.
} Binder;

// The segment of that type that holds the address, or with zero the first of that type.
static const Elf64_Phdr *find_segment(const Object *object, uint32_t type, uintptr_t address)
{
    for (uint32_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (segment->p_type == type &&
            (!address || address - object->base - segment->p_vaddr < segment->p_memsz))
            return segment;
    }
    return NULL;
}

static const Elf64_Dyn *dynamic_entries(const Object *object)
{
    static const Elf64_Dyn none = {DT_NULL, {0}};
    const Elf64_Phdr *segment = find_segment(object, PT_DYNAMIC, 0);
    return segment ? (const Elf64_Dyn *)(object->base + segment->p_vaddr) : &none;
}

static uintptr_t dynamic_value(const Object *object, int64_t tag)
{
    for (const Elf64_Dyn *entry = dynamic_entries(object); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

// The loader has added the base already, unless the entries are read-only.
static const void *dynamic_pointer(const Object *object, int64_t tag)
{
    uintptr_t value = dynamic_value(object, tag);
    return (const void *)(value < object->base ? object->base + value : value);
}

static int list_object(struct dl_phdr_info *info, size_t size, void *user)
{
    (void)size;
    Binder *binder = user;
    Object object = {info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
    if (find_segment(&object, PT_LOAD, (uintptr_t)libraries_rebind))
        binder->host = object;
    bool is_new = binder->objects.count || object.base == binder->plugin->base;
    return is_new && !array_push(&binder->objects, object);
}

// A sanitizer's library is meant to come first, as a preloaded one is.
static bool open_host_libraries(Binder *binder)
{
    const char *names = dynamic_pointer(&binder->host, DT_STRTAB);
    for (const Elf64_Dyn *at = dynamic_entries(&binder->host); at->d_tag != DT_NULL; at++) {
        if (at->d_tag != DT_NEEDED || strstr(names + at->d_un.d_val, "san.so"))
            continue;
        if (!array_reserve(&binder->host_handles, 1))
            return false;
        void *handle = dlopen(names + at->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD);
        if (handle)
            binder->host_handles.items[binder->host_handles.count++] = handle;
    }
    return true;
}

// dlsym also searches what a library needs in turn, but not the old symbols that libc keeps for old
// programs, such as `step`.
static bool is_in_host_library(const Binder *binder, const char *name, uintptr_t address)
{
    Dl_info found;
    void *holder = NULL;
    dladdr1((void *)address, &found, &holder, RTLD_DL_LINKMAP);
    for (uint32_t i = 0; i < binder->host_handles.count; i++) {
        void *handle = binder->host_handles.items[i];
        void *library = NULL;
        dlinfo(handle, RTLD_DI_LINKMAP, &library);
        if (library == holder || (uintptr_t)dlsym(handle, name) == address)
            return true;
    }
    return false;
}

static bool is_in_plugin(const Binder *binder, uintptr_t address)
{
    return address - binder->plugin->base < binder->plugin->size;
}

static bool write_pointer(const Object *object, uintptr_t *place, uintptr_t value)
{
    uintptr_t page_size = (uintptr_t)getpagesize();
    uintptr_t page = (uintptr_t)place & ~(page_size - 1);
    const Elf64_Phdr *relro = find_segment(object, PT_GNU_RELRO, (uintptr_t)place);
    // The loader leaves a last page writable if that is only partly in the segment.
    bool is_locked = relro && page + page_size <= object->base + relro->p_vaddr + relro->p_memsz;
    if (is_locked && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    *place = value;
    return !is_locked || mprotect((void *)page, page_size, PROT_READ) == 0;
}

static bool rebind_table(Binder *binder, const Object *object, int64_t table, int64_t table_size)
{
    const Elf64_Rela *relocations = dynamic_pointer(object, table);
    const Elf64_Sym *symbols = dynamic_pointer(object, DT_SYMTAB);
    const char *names = dynamic_pointer(object, DT_STRTAB);
    size_t count = dynamic_value(object, table_size) / sizeof *relocations;
    for (const Elf64_Rela *at = relocations; at < relocations + count; at++) {
        uintptr_t *place = (uintptr_t *)(object->base + at->r_offset);
        if (!IS_SYMBOLS_ADDRESS(ELF64_R_TYPE(at->r_info)) || (uintptr_t)place % sizeof *place)
            continue;
        uintptr_t bound = *place - (uintptr_t)at->r_addend;
        if (is_in_plugin(binder, bound)) {
            binder->plugin->is_used_by_library |= object->base != binder->plugin->base;
            continue;
        }
        const char *name = names + symbols[ELF64_R_SYM(at->r_info)].st_name;
        uintptr_t own = bound ? (uintptr_t)dlsym(binder->plugin->handle, name) : 0;
        if (!own || own == bound || is_in_plugin(binder, own) || linkage_is_allocator(name) ||
            !is_in_host_library(binder, name, bound) || is_in_host_library(binder, name, own))
            continue;
        const Elf64_Phdr *segment = find_segment(object, PT_LOAD, (uintptr_t)place);
        if (segment && segment->p_flags & PF_W &&
            !write_pointer(object, place, own + (uintptr_t)at->r_addend))
            return false;
    }
    return true;
}

bool libraries_rebind(LoadedPlugin *plugin)
{
    Binder binder = {.plugin = plugin};
    bool done = dl_iterate_phdr(list_object, &binder) == 0 && open_host_libraries(&binder);
    errno = ENOMEM;
    for (uint32_t i = 0; done && i < binder.objects.count; i++)
        done = rebind_table(&binder, &binder.objects.items[i], DT_RELA, DT_RELASZ) &&
               rebind_table(&binder, &binder.objects.items[i], DT_JMPREL, DT_PLTRELSZ);
    int cause = errno;
    for (uint32_t i = 0; i < binder.host_handles.count; i++)
        dlclose(binder.host_handles.items[i]);
    array_free(&binder.host_handles);
    array_free(&binder.objects);
    errno = cause;
    return done;
}
