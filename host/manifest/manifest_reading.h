// The state of reading one manifest, and how its pointers are followed: through a file, where each
// is checked, or in the program's own memory, where it is trusted.
//
// Records may share and overlap, so a small file can describe a great deal. Everything that is read
// or built is charged to one budget, which bounds both time and memory.
#ifndef MANIFEST_MANIFEST_READING_H
#define MANIFEST_MANIFEST_READING_H

#include "base/map.h"
#include "manifest/elf_relocations.h"
#include "manifest/manifest.h"
#include "types/heap.h"

enum {
    MAX_RECORDS = 1 << 20,
    MAX_MANIFEST_TEXT = 4096,     // Bytes of any one string.
    MAX_MANIFEST_BYTES = 1 << 28, // The budget.
};

#define ADDRESS(pointer) ((uint64_t)(uintptr_t)(pointer))

typedef struct Record {
    uint64_t address;
    rh_record_kind kind;
    const char *path; // Of its source. Never NULL.
    const char *file; // The same without its folder.
    uint32_t line;
    uint32_t sequence;
} Record;

typedef struct Records {
    const Record *items;
    uint32_t count;
} Records;

typedef ARRAY(IdSlot) IdSlots;

typedef struct Reading {
    ElfFile *file; // NULL for the program's own memory.
    const Relocations *relocations;
    Diag *diag;
    uint32_t level;
    uint64_t spent;
    Arena scratch;
    ARRAY(Record) records; // By kind, file name, line and sequence; each once.
    Map types;             // TypeCopy, by address.
    StringMap renames;
    Heap literals; // The default texts of all the types.
    PluginDecl *plugin;
    KeyDecl *keys; // plugin->keys, while they may change.
    IdSlots slots;
} Reading;

// All of these fail through reading->diag.
#define reading_fail(reading, ...) diag_fail((reading)->diag, RH_ERROR_BAD_PLUGIN, __VA_ARGS__)
// For a kind, a flag or a member that a later level may have given a meaning.
bool reading_fail_unknown(Reading *reading, const char *what, uint32_t value);
// Puts the record's place before the message, and is false.
bool reading_blame(Reading *reading, const Record *record);

bool reading_charge(Reading *reading, uint64_t bytes);
// Zeroed and charged for.
void *reading_allocate(Reading *reading, Arena *arena, size_t count, size_t size);
#define reading_new(reading, arena, T, count) \
    ((T *)reading_allocate(reading, arena, count, sizeof(T)))

bool reading_bytes(Reading *reading, uint64_t address, void *out, size_t size);
// Reads a struct of which the plugin has `given` bytes. What it lacks is zero, and what it has
// beyond `size` must be.
bool reading_struct(Reading *reading, uint64_t address, uint32_t given, void *out, size_t size);
bool reading_record(Reading *reading,
                    uint64_t address,
                    rh_record_kind kind,
                    void *out,
                    size_t size);
bool reading_element(Reading *reading,
                     const void *array,
                     uint32_t stride,
                     uint32_t index,
                     void *out,
                     size_t size);

// Good while the reading lasts. `what` names it if it is missing.
const char *reading_text(Reading *reading, const char *pointer, const char *what);
// The same for 1 to MAX_NAME bytes of printable UTF-8.
const char *reading_name(Reading *reading, const char *pointer, const char *what);
// A copy that the plugin's declarations own. NULL for NULL, and leaves the failure as it is.
const char *reading_keep(Reading *reading, const char *text);

bool reading_check_function(Reading *reading, uint64_t address);
bool reading_add_slot(Reading *reading, uint64_t address, uint32_t id);

Records reading_records(const Reading *reading, rh_record_kind kind);

#endif
