#include "ecs/ecs.h"

#include "ecs/change_tracker.h"
#include "ecs/checked.h"
#include "ecs/checked_lists.h"
#include "ecs/component.h"
#include "ecs/links.h"
#include "ecs/names.h"
#include "ecs/notices.h"
#include "ecs/queue.h"
#include "ecs/tables.h"
#include "ecs/world.h"

#include <stdarg.h>
#include <stdio.h>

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
    links_free(ecs);
    array_free(&ecs->tree);
    array_free(&ecs->tree_path);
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

bool ecs_fail_because(Ecs *ecs, rh_error error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(ecs->reason, sizeof ecs->reason, format, arguments);
    va_end(arguments);
    ecs->error = ecs->reason_code = error;
    return false;
}

bool ecs_fail_at_limit(Ecs *ecs, const char *limit)
{
    return ecs_fail_because(ecs, RH_ERROR_LIMIT, "%s", limit);
}

const char *ecs_error_text(const Ecs *ecs)
{
    return ecs_error_has_reason(ecs) ? ecs->reason : error_meaning(ecs->error);
}
