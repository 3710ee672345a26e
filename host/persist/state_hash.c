#include "persist/state_hash.h"

#include "ecs/table.h"
#include "persist/restore.h"
#include "persist/snapshot.h"
#include "types/array_hash.h"

#include <xxhash.h>

static uint64_t hash_string(const char *string, uint64_t seed)
{
    return XXH3_64bits_withSeed(string, strlen(string), seed);
}

// Sums do not depend on the order of the tables, the columns or the names.
static bool add_table(const Ecs *ecs, const Table *table, uint64_t *sum)
{
    uint64_t rows = XXH3_64bits_withSeed(table_entities(table),
                                         table->count * sizeof(rh_entity),
                                         hash_string(table->world->name, 0));
    *sum += rows;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        const Component *component = column->component;
        uint64_t hash = hash_string(component->key, rows);
        if (!array_hash(&ecs->heap,
                        component->layout->type,
                        column->block.data,
                        table->count,
                        &hash))
            return false;
        *sum += hash;
    }
    return true;
}

static uint64_t hash_names(const Ecs *ecs)
{
    uint64_t sum = 0;
    for (const World *world = ecs->main; world; world = world->next) {
        for (uint32_t i = 0; i < world->names.capacity; i++) {
            const MapEntry *entry = &world->names.entries[i];
            sum += entry->key ? hash_string(entry->text, entry->number) : 0;
        }
    }
    return sum;
}

// For a state that has nothing transient.
static bool hash_lasting(State *state, StateHash *hash)
{
    // The writers of the last three need what those of the first three work out.
    static const char needed[] = "KEYS WRLD TABS FREE TIME RAND";
    const char *hashed = strstr(needed, "FREE");
    Snapshot snapshot;
    bool done = snapshot_take_some(&snapshot, state, needed);
    *hash = (StateHash){hash_names(&state->ecs), state->tick};
    for (uint32_t i = 0; done && i < snapshot.tables.count; i++)
        done = add_table(&state->ecs, snapshot.tables.items[i], &hash->world);
    for (uint32_t i = 0; done && i < snapshot.pieces.count; i++) {
        const Piece *piece = &snapshot.pieces.items[i];
        if (piece->bytes.size && strstr(hashed, section_formats[piece->section].tag))
            hash->future = XXH3_64bits_withSeed(piece->bytes.data, piece->bytes.size, hash->future);
    }
    snapshot_free(&snapshot);
    return done;
}

static bool has_transients(const Ecs *ecs)
{
    for (uint32_t t = 0; t < ecs->active.count; t++) {
        const Table *table = ecs->active.items[t];
        for (uint32_t i = 0; table->count && i < table->column_count; i++) {
            if (table->columns[i].component->options.transient)
                return true;
        }
        if (table->count && table_is_transient(table))
            return true;
    }
    return false;
}

bool state_hash(State *state, StateHash *hash, Diag *diag)
{
    State *copy = NULL;
    if (has_transients(&state->ecs) && !(copy = state_reopen(state, diag)))
        return false;
    bool done = hash_lasting(copy ? copy : state, hash) || diag_no_memory(diag);
    state_destroy(copy);
    return done;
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
