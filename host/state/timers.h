// Pending timers. One is named by its world, its entity and its callback's label, "plugin:name", so
// it needs no plugin to exist. One that comes due while its plugin is not running waits for it.
#ifndef STATE_TIMERS_H
#define STATE_TIMERS_H

#include "ecs/ecs.h"

// All the timers of one callback.
typedef struct TimerKind {
    struct Callback *callback; // In the running build, or NULL.
    uint32_t id;
    bool missed; // One has come due without it.
    char label[];
} TimerKind;

typedef struct Timer {
    TimerKind *kind;
    World *world;
    rh_entity entity;   // Zero if it is tied to none.
    uint64_t due;       // The tick at whose start it runs.
    uint32_t period;    // Zero if it runs once.
    uint32_t place;     // In the heap.
    uint64_t sequence;  // Orders those that are due in the same tick.
    bool waiting;       // It came due while its plugin was not running.
    struct Timer *next; // With the same hash.
    struct Timer *next_in_world;
    struct Timer **link_in_world; // What points to it, from World.timers on.
} Timer;

typedef ARRAY(Timer *) TimerList;

// A zeroed Timers is empty.
typedef struct Timers {
    TimerList heap;
    Map by_name;
    StringMap kinds;
    uint64_t last_sequence;
    uint64_t changes;  // For checkpoints.
    uint32_t purge_at; // The size of the heap at which those of dead entities are next cleared.
    bool has_waiting;
} Timers;

// Finds or adds. NULL if out of memory.
TimerKind *timers_kind(Timers *timers, const char *label);

Timer *
timers_find(const Timers *timers, const TimerKind *kind, const World *world, rh_entity entity);

// Adds or replaces. These take effect at once, and an undo or a discard takes them back.
bool timers_start(Timers *timers,
                  Ecs *ecs,
                  TimerKind *kind,
                  World *world,
                  rh_entity entity,
                  uint64_t due,
                  uint32_t period);
bool timers_stop(Timers *timers, Ecs *ecs, Timer *timer);
bool timers_stop_in_world(Timers *timers, Ecs *ecs, const World *world);
bool timers_stop_of_plugin(Timers *timers, Ecs *ecs, const char *plugin);

// Gives all the timers of one label another, in the same way. Where a timer has that one already,
// it stays and the other ends.
bool timers_rename(Timers *timers, Ecs *ecs, const char *from, const char *to);

// Lists those whose entities live, in running order; starting them in that order gives it again.
// False if out of memory. Free the array either way.
bool timers_list(const Timers *timers, const Ecs *ecs, TimerList *list);

// The first that is due by that tick and not waiting, or NULL.
Timer *timers_due(const Timers *timers, uint64_t tick);
// Outside any transaction: moves a due timer on by its period, or ends it.
void timers_advance(Timers *timers, Timer *timer, uint64_t tick);
void timers_put_waiting(Timers *timers, Timer *timer);
// Lets all that are waiting come due again.
void timers_resume(Timers *timers);
// Outside any transaction: now and then, ends the timers of dead entities.
void timers_purge(Timers *timers, Ecs *ecs);

void timers_free(Timers *timers);

#endif
