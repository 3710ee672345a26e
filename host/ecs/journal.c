#include "ecs/journal.h"

#include "ecs/change_tracker.h"
#include "ecs/queue.h"
#include "ecs/table.h"

// Columns move, so values are found again by row.
typedef struct Values {
    Column *column;
    uint32_t first;
    uint32_t count;
    uint64_t era;
    unsigned char bytes[];
} Values;

static void undo_values(Ecs *ecs, void *data)
{
    (void)ecs;
    const Values *values = data;
    values->column->writes++;
    memcpy(column_at(values->column, values->first),
           values->bytes,
           (size_t)values->count * values->column->size);
}

// Where the entry for these values is remembered. NULL if they are too small for that to pay.
static MapEntry *find_large(Journal *journal, const Column *column, uint32_t first, size_t size)
{
    enum {
        LARGE = 256
    };
    uint64_t key = (uintptr_t)column * 0x9e3779b97f4a7c15u + first * 0xbf58476d1ce4e5b9u + size;
    return size < LARGE ? NULL : map_put(&journal->large, key << 1 | 1);
}

bool journal_values(Ecs *ecs, Column *column, uint32_t first, uint32_t count)
{
    static const JournalKind kind = {.undo = undo_values};
    Journal *journal = &ecs->journal;
    size_t size = (size_t)count * column->size;
    MapEntry *large = find_large(journal, column, first, size);
    const Values *known = large ? large->pointer : NULL;
    if (known && known->era == journal->era && known->column == column && known->first == first &&
        known->count == count)
        return true;
    Values *values = journal_add(ecs, &kind, sizeof *values + size);
    if (!values)
        return false;
    *values = (Values){column, first, count, journal->era};
    memcpy(values->bytes, column_at(column, first), size);
    if (large)
        large->pointer = values;
    return true;
}

static void trim_index_if_needed(Ecs *ecs)
{
    if (ecs->index.needs_trim && !ecs->journal.latest)
        entity_index_trim(&ecs->index);
}

void journal_close(Ecs *ecs)
{
    if (journal_is_open(ecs))
        return;
    for (JournalEntry *entry = ecs->journal.latest; entry; entry = entry->earlier)
        if (entry->kind->commit)
            entry->kind->commit(ecs, entry + 1);
    ecs->journal.latest = NULL;
    arena_reset(&ecs->journal.arena);
    if (ecs->journal.large.count)
        map_clear(&ecs->journal.large);
    trim_index_if_needed(ecs);
}

void ecs_rewind(Ecs *ecs, EcsMark mark)
{
    queue_discard(ecs, mark.commands);
    ecs->journal.era++;
    ecs->notices.list.count = mark.notices;
    while (ecs->journal.latest != mark.entry) {
        JournalEntry *entry = ecs->journal.latest;
        ecs->journal.latest = entry->earlier;
        if (entry->kind->undo)
            entry->kind->undo(ecs, entry + 1);
    }
    trim_index_if_needed(ecs);
}

EcsMark ecs_begin(Ecs *ecs)
{
    ecs->recording++;
    return ecs_mark(ecs);
}

void ecs_commit(Ecs *ecs)
{
    ecs->recording--;
    journal_close(ecs);
}

void ecs_undo(Ecs *ecs, EcsMark mark)
{
    ecs_rewind(ecs, mark);
    ecs_commit(ecs);
    if (!journal_is_open(ecs))
        change_tracker_clear(&ecs->tracker);
}
