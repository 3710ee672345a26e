// The section NAME: the names of entities.
#include "base/sort.h"
#include "ecs/entity.h"
#include "ecs/names.h"
#include "persist/restore_steps.h"
#include "persist/snapshot.h"
#include "plan/keys.h"

static int compare_slots(const void *a, const void *b)
{
    return COMPARE(entity_slot_number((*(const MapEntry *const *)a)->number),
                   entity_slot_number((*(const MapEntry *const *)b)->number));
}

bool write_names(Snapshot *snapshot)
{
    const Ecs *ecs = snapshot->ecs;
    if (snapshot_text_is_unchanged(snapshot, version_mix(0, ecs->name_changes)))
        return true;
    const MapEntry **entries = arena_new(&snapshot->arena, const MapEntry *, ecs->names.count);
    if (!entries)
        return false;
    uint32_t count = 0;
    for (const World *world = ecs->main; world; world = world->next) {
        for (uint32_t i = 0; i < world->names.capacity; i++) {
            if (world->names.entries[i].key)
                entries[count++] = &world->names.entries[i];
        }
    }
    if (!snapshot->for_checkpoint)
        qsort(entries, count, sizeof *entries, compare_slots);
    for (uint32_t i = 0; i < count; i++) {
        put_u64(snapshot->text, entries[i]->number);
        put_string(snapshot->text, entries[i]->text);
    }
    return true;
}

static bool read_name(Restore *restore)
{
    Ecs *ecs = restore->ecs;
    rh_entity entity = take_u64(&restore->in);
    const char *name = take_string(&restore->in);
    if (!restore_record_is_whole(restore))
        return false;
    if (!name_check(name, restore->diag))
        return restore_blame(restore);
    World *world = entity_table(ecs, entity)->world;
    if (!world || name_of(ecs, entity))
        return restore_damaged(restore, "'%s' names an entity that is dead or has a name", name);
    return name_give(ecs, world, entity, name) || restore_ecs_failed(restore);
}

bool read_names(Restore *restore)
{
    return restore_load(restore) && restore_records(restore, read_name);
}
