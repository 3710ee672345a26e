// The sections of a save, which are also those of a checkpoint. docs/save-format.md gives their
// bytes. To add one, write its two functions in a section_*.c file, and give it a row in
// sections.c.
#ifndef PERSIST_SECTIONS_H
#define PERSIST_SECTIONS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_SECTIONS = 24
};

struct Snapshot;
struct Restore;

// False if out of memory.
typedef bool SectionWriter(struct Snapshot *snapshot);
// Reads the whole section, which has been entered. False after setting the Restore's diag.
typedef bool SectionReader(struct Restore *restore);

typedef enum SectionUse {
    IN_EVERY_SAVE,
    ONLY_WITH_DATA,      // It is left out when it is empty, so older releases open such saves.
    ONLY_IN_CHECKPOINTS, // Its writer adds nothing to a save.
} SectionUse;

typedef struct SectionFormat {
    char tag[5];
    SectionUse use;
    SectionWriter *write;
    SectionReader *read;
} SectionFormat;

// In the order that they have in a file.
extern const SectionFormat section_formats[];
extern const uint32_t section_count;

SectionWriter write_host, write_keys, write_worlds, write_tables, write_rows, write_slots,
    write_free, write_names, write_timers, write_generation;
SectionReader read_host, read_keys, read_worlds, read_tables, read_rows, read_slots, read_free,
    read_names, read_timers, read_generation;
SectionWriter write_list_mark, write_buffers, write_page_list, write_pages, write_transients,
    write_switches;
SectionReader read_list_mark, read_buffers, read_page_list, read_pages, read_transients,
    read_switches;
SectionWriter write_random;
SectionReader read_random;

#endif
