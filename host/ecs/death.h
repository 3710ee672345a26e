// The one place where an entity dies: whether it is destroyed, or its spawn is undone or dropped.
// Whatever the ECS keeps about an entity outside its row is marked in its slot, and ends here.
// Links are the exception. They end when the destruction is asked for, so that the rest of the
// callback sees its effects: change_destroy hands an entity with SLOT_LINKED to ecs/tree.h.
#ifndef ECS_DEATH_H
#define ECS_DEATH_H

#include "ecs/ecs.h"

typedef enum Death {
    DEATH_FINAL,    // The slot can be reused at once.
    DEATH_UNDOABLE, // A journal entry can revive the entity, and recycles the slot at its commit.
} Death;

// Ends the name of an entity that is about to die. It fails only while recording, and the caller
// then rewinds the journal.
bool entity_end_attachments(Ecs *ecs, World *world, rh_entity entity);

// Ends the handle of an entity that has no attachments, and is in no table any more.
ALWAYS_INLINE void entity_die(Ecs *ecs, EntitySlot *slot, uint32_t slot_number, Death death)
{
    slot->generation++;
    slot->table = 0;
    if (death == DEATH_FINAL)
        entity_index_recycle(&ecs->index, slot_number);
}

// For a spawn that is taken back. Its attachments have journal entries of their own.
void entity_undo_spawn(Ecs *ecs, uint32_t slot_number);

#endif
