// The indexes of a wiring, and what systems do about them.
//
// A system's look-ups see the fields as they were when it began. Copying them before every system
// would make an index cost something when nobody asks. So the copy waits for the system's first
// look-up, or for its first write to the component if its code has a look-up that may yet come.
#ifndef SCHEDULE_INDEXES_H
#define SCHEDULE_INDEXES_H

#include "index/field_index.h"
#include "schedule/module.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct WiredIndex {
    // While this is the number of the running system, `ready` is the index in `ready_world`.
    _Atomic uint64_t ready_run;
    const World *ready_world;
    const WorldIndex *ready;
    uint64_t watched_run;    // The last in which the component's first write was to copy it.
    struct WiredIndex *next; // Of the same component.
    FieldIndex index;
} WiredIndex;

// What one of a build's rh_ids can be searched by.
typedef struct IndexBinding {
    WiredIndex *first;
    WiredIndex *spatial; // The plugin's own, or else the owner's, or else any. May be NULL.
} IndexBinding;

// For a system that may ask an index, or whose terms write an indexed component.
typedef struct SystemIndexes {
    ARRAY(WiredIndex *) asked;
    ARRAY(WiredIndex *) written;
} SystemIndexes;

typedef struct ModuleIndexes {
    IndexBinding *bindings; // By rh_id.
    SystemIndexes *systems; // As the module's callbacks.
    uint32_t system_count;
} ModuleIndexes;

typedef struct Indexes {
    ARRAY(WiredIndex *) all;
    ModuleIndexes *modules; // As the wiring's.
    uint32_t module_count;
    Arena arena;
    pthread_mutex_t lock; // The threads of a parallel system take turns to update an index.
    uint64_t run_count;
    uint64_t run; // The number of the running system, or zero.
    const Callback *system;
    const World *world;
} Indexes;

// Makes *indexes NULL if no module declares one. `bindings` are as `modules`. False if out of
// memory. Free them either way.
bool indexes_make(Indexes **indexes,
                  Ecs *ecs,
                  Module *const *modules,
                  const Binding *const *bindings,
                  uint32_t count);
// These two take NULL.
void indexes_free(Indexes *indexes);
// Points the modules and their systems at the indexes, or at none.
void indexes_connect(const Indexes *indexes, Module *const *modules, bool connected);

// Around the run of a system that has SystemIndexes or is parallel, before its changes are applied.
void indexes_begin_system(Indexes *indexes, const Callback *system, const World *world);
void indexes_end_system(Indexes *indexes);

// The index in the context's world if that takes no work, and otherwise NULL.
ALWAYS_INLINE const WorldIndex *
index_if_ready(const Indexes *indexes, const WiredIndex *wired, const World *world)
{
    uint64_t run = atomic_load_explicit(&wired->ready_run, memory_order_acquire);
    return run && run == indexes->run && wired->ready_world == world ? wired->ready : NULL;
}

// Brings it up to date. Shield the guard first. NULL if out of memory.
const WorldIndex *index_make_ready(Indexes *indexes, WiredIndex *wired, const Context *context);

#endif
