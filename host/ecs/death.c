#include "ecs/death.h"

#include "ecs/names.h"

bool entity_end_attachments(Ecs *ecs, World *world, rh_entity entity)
{
    uint32_t flags = ecs->index.slots[entity_slot_number(entity)].table;
    return !(flags & SLOT_NAMED) || name_drop(ecs, world, entity);
}

void entity_undo_spawn(Ecs *ecs, uint32_t slot_number)
{
    entity_die(ecs, &ecs->index.slots[slot_number], slot_number, DEATH_FINAL);
    ecs->index.needs_trim = true;
}
