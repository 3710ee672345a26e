#include "persist/state_hash.h"

#include "ecs/world_hash.h"
#include "persist/restore.h"
#include "persist/snapshot.h"

#include <xxhash.h>

static bool is_hashed(const char *tag)
{
    return !strcmp(tag, "FREE") || !strcmp(tag, "TIME") || !strcmp(tag, "RAND");
}

bool state_hash(State *opened, StateHash *hash)
{
    Snapshot snapshot;
    bool taken = snapshot_take(&snapshot, opened, NULL);
    uint64_t order = opened->tick;
    for (uint32_t i = 0; taken && i < snapshot.tables.count; i++) {
        const Table *table = snapshot.tables.items[i];
        order =
            XXH3_64bits_withSeed(table_entities(table), table->count * sizeof(rh_entity), order);
    }
    for (uint32_t i = 0; taken && i < snapshot.pieces.count; i++) {
        const Piece *piece = &snapshot.pieces.items[i];
        if (piece->bytes.size && is_hashed(section_formats[piece->section].tag))
            order = XXH3_64bits_withSeed(piece->bytes.data, piece->bytes.size, order);
    }
    snapshot_free(&snapshot);
    *hash = (StateHash){world_hash(&opened->ecs), order};
    return taken;
}

State *state_reopen(State *state, Diag *diag)
{
    Snapshot snapshot;
    Section sections[MAX_SECTIONS];
    bool listed =
        snapshot_take(&snapshot, state, &(Map){0}) && snapshot_sections(&snapshot, sections);
    State *copy = diag_allocated(diag, listed ? state_create(state->ecs.checked != NULL) : NULL);
    if (copy && !restore_checkpoint(copy, sections, diag)) {
        state_destroy(copy);
        copy = NULL;
    }
    snapshot_free(&snapshot);
    return copy;
}
