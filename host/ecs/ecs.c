#include "ecs/ecs.h"

#include "ecs/change_tracker.h"
#include "ecs/checked.h"
#include "ecs/checked_lists.h"
#include "ecs/component.h"
#include "ecs/names.h"
#include "ecs/notices.h"
#include "ecs/queue.h"
#include "ecs/tables.h"
#include "ecs/world.h"

bool ecs_init(Ecs *ecs, bool checked)
{
    *ecs = (Ecs){.index = {.first_free = NO_SLOT, .first_generation = 1},
                 .tracker.round = 1,
                 .free_table_id = 1,
                 .free_component_id = 1,
                 .no_component.key = ""};
    if (checked && !checked_init(ecs))
        return false;
    ecs->heap.policy = checked ? COLLECT_ALWAYS : COLLECT_AS_NEEDED;
    ecs->tag_layout = layout_create_tag();
    if (!ecs->tag_layout || !array_push(&ecs->components, NULL) || !tables_init(ecs))
        return false;
    return worlds_init(ecs);
}

void ecs_free(Ecs *ecs)
{
    tables_free(ecs);
    components_free(ecs);
    worlds_free(ecs);
    names_free(ecs);
    change_tracker_free(&ecs->tracker);
    notices_free(&ecs->notices);
    checked_end_loans(ecs);
    heap_free(&ecs->heap);
    checked_free(ecs);
    array_free(&ecs->queue.commands);
    arena_free(&ecs->queue.values);
    arena_free(&ecs->journal.arena);
    map_free(&ecs->journal.large);
    map_free(&ecs->queries);
    array_free(&ecs->unanchored);
    block_free(&ecs->index.block);
    layout_release(ecs->tag_layout);
    *ecs = (Ecs){0};
}

bool ecs_fail_at_limit(Ecs *ecs, const char *limit)
{
    ecs->limit = limit;
    return ecs_fail(ecs, RH_ERROR_LIMIT);
}

const char *ecs_error_text(const Ecs *ecs)
{
    return ecs->error == RH_ERROR_LIMIT ? ecs->limit : error_meaning(ecs->error);
}
