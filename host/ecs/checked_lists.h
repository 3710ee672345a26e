// Catches stale pointers to the items of lists. Under --checked, a plugin is given the items in a
// mapping of their own: a loan. When the list changes, or at the end of the tick, the mapping is
// made to fault. A list is known by the address of its handle, so a change to a copy of it ends
// no loan. Only for an Ecs that is checked.
#ifndef ECS_CHECKED_LISTS_H
#define ECS_CHECKED_LISTS_H

#include "ecs/ecs.h"

// A loan takes several system calls. Past these counts in one tick, pointers go unchecked.
enum {
    MOST_LOANS = 2048,
    MOST_LOANS_PER_SITE = 128, // For one call in a plugin's code.
};

// For rh_items. `contents` are the list's, and are not empty.
const void *
checked_lend_items(Ecs *ecs, const BufferHandle *list, Contents contents, uintptr_t site);
// For rh_items_mut: gives the list a copy of its contents. NULL, with Heap.error, on failure.
char *
checked_lend_copy(Ecs *ecs, BufferHandle *list, uint32_t item_size, Contents old, uintptr_t site);

// Call after that call has changed the list from the handle `old`.
void checked_list_changed(Ecs *ecs, const BufferHandle *list, BufferHandle old, const char *call);

// Ends every loan. The heap must not be collected or freed while there is one.
void checked_end_loans(Ecs *ecs);

#endif
