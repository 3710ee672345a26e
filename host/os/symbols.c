#include "os/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <unistd.h>

// The standard search may ask a server, and the world is waiting. Only a file's own data is used.
static int find_no_debug_file(Dwfl_Module *module,
                              void **user,
                              const char *name,
                              Dwarf_Addr base,
                              const char *file,
                              const char *link,
                              GElf_Word checksum,
                              char **found)
{
    (void)module, (void)user, (void)name, (void)base, (void)file, (void)link, (void)checksum;
    *found = NULL;
    return -1;
}

Symbols *symbols_open(void)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_linux_proc_find_elf,
        .find_debuginfo = find_no_debug_file,
    };
    Dwfl *session = dwfl_begin(&callbacks);
    if (session && dwfl_linux_proc_report(session, getpid()) == 0 &&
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

static uint32_t
follow_inlining(Dwarf_Die *unit, Dwarf_Addr address, Location *locations, uint32_t capacity)
{
    // dwarf_getscopes goes on to where an inlined function was declared, not where it was called.
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    int depth = dwarf_getscopes(unit, address, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    Location outermost = {.function = locations[0].function, .object = locations[0].object};
    uint32_t count = 1;
    for (int i = 0; i < depth; i++) {
        int tag = dwarf_tag(&scopes[i]);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram)
            continue;
        if (dwarf_diename(&scopes[i]))
            locations[count - 1].function = dwarf_diename(&scopes[i]);
        if (tag == DW_TAG_subprogram || count == capacity)
            break;
        locations[count++] = call_site(unit, &scopes[i], outermost);
    }
    free(innermost);
    free(scopes);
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
