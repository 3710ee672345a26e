// The section GONE, of a checkpoint: the tables whose entities are transient, by their numbers.
//
// They are destroyed as the checkpoint is opened, so their handles, names, timers and links end
// just as any destroyed entity's do. Every file is written from an opened checkpoint, and so has
// none.
#include "ecs/entity.h"
#include "ecs/table.h"
#include "persist/restore_steps.h"
#include "persist/snapshot.h"

bool write_transients(Snapshot *snapshot)
{
    for (uint32_t i = 0; snapshot->for_checkpoint && i < snapshot->tables.count; i++) {
        if (table_is_transient(snapshot->tables.items[i]))
            put_u32(snapshot->text, i);
    }
    return true;
}

static bool read_table_number(Restore *restore)
{
    uint32_t number = take_u32(&restore->in);
    if (restore->in.overrun || number >= restore->rows.count)
        return restore_damaged(restore, "a transient table is unknown");
    const SavedRows *rows = &restore->rows.items[number];
    for (uint32_t i = 0; i < rows->count; i++)
        if (!array_push(&restore->transients, table_entities(rows->table)[rows->first + i]))
            return diag_no_memory(restore->diag);
    return true;
}

bool read_transients(Restore *restore)
{
    return !restore->left || (restore_load(restore) && restore_records(restore, read_table_number));
}

// From the last, which moves the fewest rows. One may have gone already, with its owner.
bool restore_destroy_transients(Restore *restore)
{
    for (uint32_t i = restore->transients.count; i-- > 0;) {
        rh_entity entity = restore->transients.items[i];
        World *world = entity_table(restore->ecs, entity)->world;
        if (world && !entity_destroy(restore->ecs, world, entity))
            return restore_ecs_failed(restore);
    }
    return true;
}
