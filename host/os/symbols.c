#include "os/symbols.h"

#include "os/files.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_SCOPE_DEPTH = 64
};

void symbols_link_debug_file(struct Elf *elf, const char *folder, const char *copy)
{
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(elf, &checksum);
    char link[PATH_MAX];
    if (!name || strchr(name, '/') ||
        !path_format(link, "%.*s%s", (int)(path_name(copy) - copy), copy, name))
        return;
    for (int hidden = 0; hidden < 2; hidden++) {
        char path[PATH_MAX];
        if (path_format(path, "%s/%s%s", folder, hidden ? ".debug/" : "", name) &&
            access(path, F_OK) == 0 && symlink(path, link) == 0)
            return;
    }
}

// The file may be that of a later build by now.
static bool is_debug_file_of(Dwfl_Module *module, int descriptor)
{
    const unsigned char *id;
    const void *its_id;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &id, &address);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    bool matches = elf && (length <= 0 || (dwelf_elf_gnu_build_id(elf, &its_id) == length &&
                                           memcmp(id, its_id, (size_t)length) == 0));
    elf_end(elf);
    return matches;
}

// The standard search may ask a server, and the world is waiting. This looks only beside the file.
static int find_debug_file(Dwfl_Module *module,
                           void **user,
                           const char *name,
                           Dwarf_Addr base,
                           const char *file,
                           const char *link,
                           GElf_Word checksum,
                           char **found)
{
    (void)user, (void)name, (void)base, (void)checksum;
    *found = NULL;
    char path[PATH_MAX];
    bool is_named =
        file && link && path_format(path, "%.*s%s", (int)(path_name(file) - file), file, link);
    int descriptor = is_named ? file_open(path) : -1;
    if (descriptor < 0 || is_debug_file_of(module, descriptor))
        return descriptor;
    close(descriptor);
    return -1;
}

// dwfl_linux_proc_report reads /proc/self/maps, where it takes a second mapping of a plugin's file
// for a part of the image, and then gets every address wrong.
static int report_object(struct dl_phdr_info *object, size_t size, void *session)
{
    (void)size;
    Dwarf_Addr start = UINT64_MAX;
    Dwarf_Addr end = 0;
    for (uint32_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (!end)
            start = object->dlpi_addr + (segment->p_vaddr & -(Dwarf_Addr)getpagesize());
        end = object->dlpi_addr + segment->p_vaddr + segment->p_memsz;
    }
    const char *name = *object->dlpi_name ? object->dlpi_name : "/proc/self/exe";
    char path[PATH_MAX];
    return end && !dwfl_report_module(session, realpath(name, path) ? path : name, start, end);
}

Symbols *symbols_open(void)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_linux_proc_find_elf,
        .find_debuginfo = find_debug_file,
    };
    Dwfl *session = dwfl_begin(&callbacks);
    if (session && dl_iterate_phdr(report_object, session) == 0 &&
        dwfl_report_end(session, NULL, NULL) == 0)
        return (Symbols *)session;
    dwfl_end(session);
    return NULL;
}

void symbols_close(Symbols *symbols)
{
    dwfl_end((Dwfl *)symbols);
}

// dwfl_module_addrdie needs .debug_aranges, which clang leaves out.
static Dwarf_Die *find_unit(Dwfl_Module *module, uintptr_t address, Dwarf_Addr *bias)
{
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    return NULL;
}

static Dwarf_Word number_of(Dwarf_Die *scope, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(scope, name, &attribute), &number) == 0 ? number : 0;
}

static Location call_site(Dwarf_Die *unit, Dwarf_Die *inlined, Location outermost)
{
    Dwarf_Files *files;
    size_t count;
    Dwarf_Word file = number_of(inlined, DW_AT_call_file);
    if (dwarf_getsrcfiles(unit, &files, &count) == 0 && file < count)
        outermost.file = dwarf_filesrc(files, file, NULL, NULL);
    outermost.line = (int)number_of(inlined, DW_AT_call_line);
    return outermost;
}

// Lists the functions whose code holds the address, the outermost first. dwarf_getscopes would fail
// where a function was inlined from another unit, as all are under gcc's -flto.
static uint32_t find_functions(Dwarf_Die *scope, Dwarf_Addr address, Dwarf_Die *found, int depth)
{
    Dwarf_Die child;
    for (int end = depth ? dwarf_child(scope, &child) : 1; !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function && dwarf_haspc(&child, address) > 0) {
            *found = child;
            return 1 + find_functions(&child, address, found + 1, depth - 1);
        }
        // A lambda's function lies within a class, within the function that has it.
        uint32_t count = find_functions(&child, address, found, depth - 1);
        if (count)
            return count;
    }
    return 0;
}

static uint32_t
follow_inlining(Dwarf_Die *unit, Dwarf_Addr address, Location *locations, uint32_t capacity)
{
    // With -gsplit-dwarf the unit has only the lines, and the functions are in a .dwo file.
    Dwarf_Die split;
    uint8_t type;
    bool is_split = dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                    type == DW_UT_skeleton && split.addr;
    Dwarf_Die functions[MAX_SCOPE_DEPTH];
    uint32_t depth = find_functions(is_split ? &split : unit, address, functions, MAX_SCOPE_DEPTH);
    locations[0].may_be_inlined = !depth;
    Location outermost = {.function = locations[0].function, .object = locations[0].object};
    uint32_t count = 1;
    while (depth--) {
        if (dwarf_diename(&functions[depth]))
            locations[count - 1].function = dwarf_diename(&functions[depth]);
        if (dwarf_tag(&functions[depth]) == DW_TAG_subprogram || count == capacity)
            break;
        locations[count++] = call_site(unit, &functions[depth], outermost);
    }
    return count;
}

uint32_t symbols_locate(Symbols *symbols, uintptr_t address, Location *locations, uint32_t capacity)
{
    locations[0] = (Location){0};
    Dwfl_Module *module = symbols ? dwfl_addrmodule((Dwfl *)symbols, address) : NULL;
    if (!module)
        return 1;
    locations[0].object = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    locations[0].function = dwfl_module_addrname(module, address);
    Dwarf_Addr bias;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    if (!line)
        return 1;
    locations[0].file = dwarf_linesrc(line, NULL, NULL);
    dwarf_lineno(line, &locations[0].line);
    return follow_inlining(unit, address - bias, locations, capacity);
}
