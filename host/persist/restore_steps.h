// What the readers of sections share while a save or a checkpoint is being opened.
//
// Nothing that is read is trusted, right checksums or not. No record's count is believed beyond the
// bytes that stand for it: each entity and free slot takes eight, each value its size, and each
// layout is followed by as many bytes as its defaults need.
#ifndef PERSIST_RESTORE_STEPS_H
#define PERSIST_RESTORE_STEPS_H

#include "persist/container.h"
#include "persist/sections.h"
#include "state/state.h"

// Rows that were saved together, and where they go. Tables that differed only in transient
// components are several such runs of one table.
typedef struct SavedRows {
    Table *table;
    uint32_t first;
    uint32_t count;
    uint32_t first_column; // In Restore.columns.
} SavedRows;

typedef struct Restore {
    State *state;
    Ecs *ecs;
    Diag *diag;
    bool is_checkpoint;
    uint64_t size; // Of all the sections.

    const char *tag; // Of the section that is being read.
    uint64_t left;   // Its bytes that restore_read has yet to give.
    ByteReader in;   // Its records, after restore_load.

    // What earlier sections tell later ones.
    ComponentList keys;
    ARRAY(World *) worlds;
    ARRAY(SavedRows) rows;
    ComponentList columns; // Of each run of rows in turn, in the order of the file.
    uint64_t entity_count;
    uint64_t row_bytes;
    ARRAY(rh_entity) transients; // To destroy at the end.
    Text dead_slots;             // What FREE would hold, if SLOT has it instead.

    // Where the bytes come from: a file, or else the parts of a checkpoint's section.
    ContainerReader file;
    const Bytes *part;
    size_t part_offset;
    Text loaded;
} Restore;

// Copies the section's next bytes, at most `left`. A file's checksum is checked with the last.
bool restore_read(Restore *restore, void *to, size_t size);
// Reads the rest of the section into `in`.
bool restore_load(Restore *restore);
// Calls the function until `in` is used up.
bool restore_records(Restore *restore, bool (*read_record)(Restore *));

// Whether all that was taken from `in` was there.
bool restore_record_is_whole(Restore *restore);
// Takes a world's number. NULL if there is no such world.
World *restore_take_world(Restore *restore);

// Call it once the entities are whole, with their names and links.
bool restore_destroy_transients(Restore *restore);

// These are false. The first words the message that is there already as a fault of the section.
bool restore_blame(Restore *restore);
bool restore_ecs_failed(Restore *restore);
#define restore_damaged(restore, ...) \
    (diag_set((restore)->diag, RH_ERROR_BAD_SAVE, __VA_ARGS__), restore_blame(restore))

#endif
