// A State as the sections of a save, each a list of pieces. Large pieces point into the State
// itself, so a snapshot costs little, and is good only until the State changes.
//
// A snapshot for a file is canonical: states that are equal give the same bytes. One for a
// checkpoint skips the sorting and clearing that this takes, and says which pieces have not
// changed.
#ifndef PERSIST_SNAPSHOT_H
#define PERSIST_SNAPSHOT_H

#include "persist/container.h"
#include "persist/sections.h"
#include "state/state.h"
#include "types/packing.h"

typedef struct Piece {
    uint64_t id;      // Names the same thing from one checkpoint to the next. Not zero.
    uint64_t version; // Differs if its bytes may.
    uint32_t section; // An index of section_formats.
    bool unchanged;   // It is as in the last checkpoint, and `bytes` is empty.
    Bytes bytes;
} Piece;

typedef struct Snapshot {
    State *state;
    Ecs *ecs;
    bool for_checkpoint;
    const Map *versions; // Of the last checkpoint's pieces, by id.
    ARRAY(Piece) pieces; // By section.

    // For the sections' writers.
    uint32_t section;
    Text *text; // What is added here becomes a piece when the writer returns.
    uint64_t text_version;
    uint32_t *key_numbers;   // By component id.
    uint32_t *world_numbers; // By world index.
    uint64_t worlds_version; // Differs if the world numbers do.
    uint64_t tables_version; // Differs if any entity has come, gone or moved.
    TableList tables;        // Those with rows, in the order of the file.
    Packer packer;           // For a file: numbers the texts and lists of the rows.
    Text buffers;            // Its records.
    Text scratch;            // For a writer's own use.
    Text texts[MAX_SECTIONS];
    Arena arena;
} Snapshot;

// Nothing may be queued, and no transaction open. `versions` is NULL for a file; the padding of the
// state's values is then zeroed in place. False if out of memory. Free the snapshot either way.
bool snapshot_take(Snapshot *snapshot, State *state, const Map *versions);
// For a file, but only the sections whose tags are in that string.
bool snapshot_take_some(Snapshot *snapshot, State *state, const char *tags);
// For a checkpoint, in the memory of an earlier snapshot or of a zeroed one. So the checkpoints of
// a steady world allocate nothing, and write their texts to warm pages.
bool snapshot_retake(Snapshot *snapshot, State *state, const Map *versions);
void snapshot_free(Snapshot *snapshot);

// One for each row of section_formats. False if out of memory.
bool snapshot_sections(Snapshot *snapshot, Section sections[MAX_SECTIONS]);
// Those that a file has, and their number. Zero if out of memory.
uint32_t snapshot_file_sections(Snapshot *snapshot, Section sections[MAX_SECTIONS]);

// Writes a whole save, and gives its size. Fails with errno set.
bool snapshot_write(Snapshot *snapshot, int descriptor, uint64_t *size);

// ---- For the sections' writers ----

// Adds bytes that last as long as the snapshot. `number` tells the section's pieces apart.
bool snapshot_add(Snapshot *snapshot, uint64_t number, uint64_t version, Bytes bytes);

// Whether the last checkpoint has this version of the piece, so that its bytes are not needed.
bool snapshot_is_unchanged(const Snapshot *snapshot, uint64_t number, uint64_t version);

// Whether the section's text need not be written, since the last checkpoint has this version of it.
// A text for which nobody asks this is compared by its hash.
bool snapshot_text_is_unchanged(Snapshot *snapshot, uint64_t version);

// Makes one version out of several numbers.
uint64_t version_mix(uint64_t version, uint64_t number);

#endif
