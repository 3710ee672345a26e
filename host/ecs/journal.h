// Transactions. The journal is a list of how to take each change back, newest first.
//
// While Ecs.recording is set, every change is journalled. While only Ecs.deferring is, just those
// that a discard of the queue must take back are. An undo never allocates, so it cannot fail. It
// restores the order of rows, revives entities under their old handles, and never reissues the
// handles that the undone work was given.
#ifndef ECS_JOURNAL_H
#define ECS_JOURNAL_H

#include "ecs/ecs.h"

typedef struct EcsMark {
    struct JournalEntry *entry;
    uint32_t commands;
    uint32_t notices;
} EcsMark;

ALWAYS_INLINE EcsMark ecs_mark(Ecs *ecs)
{
    ecs->journal.era++;
    return (EcsMark){ecs->journal.latest, ecs->queue.commands.count, ecs->notices.list.count};
}

// Discards the commands and notices since the mark, and undoes what was journalled since.
void ecs_rewind(Ecs *ecs, EcsMark mark);

// Transactions nest. Each begin is ended by one commit or one undo.
EcsMark ecs_begin(Ecs *ecs);
void ecs_commit(Ecs *ecs);
void ecs_undo(Ecs *ecs, EcsMark mark);

ALWAYS_INLINE bool ecs_is_recording(const Ecs *ecs)
{
    return ecs->recording;
}

// Deferring and recording for the length of a callback. Closing the scope also ends whatever the
// callback began and left open, as it may by faulting or jumping.
typedef struct EcsScope {
    EcsMark mark; // To rewind to if the callback faults.
    uint32_t deferring;
    uint32_t recording;
} EcsScope;

ALWAYS_INLINE EcsScope ecs_scope_open(Ecs *ecs, bool defers, bool records)
{
    EcsScope scope = {ecs_mark(ecs), ecs->deferring, ecs->recording};
    ecs->deferring += defers;
    ecs->recording += records;
    return scope;
}

ALWAYS_INLINE void ecs_scope_close(Ecs *ecs, const EcsScope *scope)
{
    ecs->deferring = scope->deferring;
    ecs->recording = scope->recording;
}

// What to do with an entry's data if it is undone, or once it no longer can be. Either may be NULL.
typedef struct JournalKind {
    void (*undo)(Ecs *ecs, void *data);
    void (*commit)(Ecs *ecs, void *data);
} JournalKind;

typedef struct JournalEntry {
    struct JournalEntry *earlier;
    const JournalKind *kind;
} JournalEntry;

// Whether a change that is made at once, though structural ones may be queued, needs an entry.
ALWAYS_INLINE bool journal_is_open(const Ecs *ecs)
{
    return ecs->recording || ecs->deferring;
}

// Gives `size` bytes to fill in before anything can fail.
static inline void *journal_add(Ecs *ecs, const JournalKind *kind, size_t size)
{
    Journal *journal = &ecs->journal;
    JournalEntry *entry = arena_take(&journal->arena, sizeof *entry + size, _Alignof(JournalEntry));
    if (!entry) {
        ecs->error = RH_ERROR_NO_MEMORY;
        return NULL;
    }
    *entry = (JournalEntry){journal->latest, kind};
    journal->latest = entry;
    return entry + 1;
}

// Journals the present values of some rows of a column. Large ones are copied once an era, since
// a loop may ask for the same grid or column at every turn.
bool journal_values(Ecs *ecs, Column *column, uint32_t first, uint32_t count);

// Commits every entry, unless a transaction is open or changes are being queued.
void journal_close(Ecs *ecs);

#endif
