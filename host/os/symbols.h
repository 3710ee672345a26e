// Turns addresses in this process into functions, files and lines.
#ifndef OS_SYMBOLS_H
#define OS_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

// What was mapped when it was opened.
typedef struct Symbols Symbols;

// Any member may be NULL or zero. The strings last until the Symbols are closed.
typedef struct Location {
    const char *function;
    const char *file;
    int line;
    bool may_be_inlined; // The line may be that of another function, inlined into `function`.
    const char *object;
} Location;

// NULL on failure, which the others accept.
Symbols *symbols_open(void);
void symbols_close(Symbols *symbols);

// Writes the instruction's location, then that of each call that it was inlined through. Gives
// their number, which is at least one.
uint32_t
symbols_locate(Symbols *symbols, uintptr_t address, Location *locations, uint32_t capacity);

// If the ELF file's debug information was moved to a file of its own, and that is in the folder,
// makes a link to it beside the ELF file's copy. There debuggers find it too.
struct Elf;
void symbols_link_debug_file(struct Elf *elf, const char *folder, const char *copy);

#endif
