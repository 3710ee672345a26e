// What observers are yet to be told, in the order that it happened. A notice holds copies of the
// values, so it can be delivered whatever has become of the entity since.
#ifndef ECS_NOTICES_H
#define ECS_NOTICES_H

#include "ecs/ecs.h"

typedef enum NoticeKind {
    NOTICE_CROSSING, // The entity went from one table to another, or to or from table zero.
    NOTICE_CHANGE,   // A value differs.
    NOTICE_REPLAY,   // Crossings for one observer follow, and replace those that it is owed.
} NoticeKind;

typedef struct Notice {
    NoticeKind kind;
    rh_cause cause;
    rh_entity entity;
    World *world;
    const void *only; // The one observer to tell, or NULL for all.
    union {
        struct {
            Table *from;
            Table *to;
            Table *packed_as; // Whichever of the two has more components.
            unsigned char *row;
        };
        uint32_t earlier_replay; // The place, plus one, of the replay before it in this world.
        struct {
            Component *component;
            const void *before;
            void *after;
        };
    };
} Notice;

// Whether an observed query matches just one of the tables.
bool notices_wanted(const Table *from, const Table *to);

// Makes room for `count` crossings, and gives the room for their packed rows.
unsigned char *notices_reserve(Ecs *ecs, const Table *packed_as, uint32_t count);

// Adds the arrival of `count` rows of the table, from `first`, in the room that was reserved.
void notices_add_arrivals(Ecs *ecs,
                          Table *table,
                          uint32_t first,
                          uint32_t count,
                          Notice like,
                          unsigned char *rows);

// Tells one observer of each entity of the world that matches its query now.
bool notices_replay(Ecs *ecs, World *world, Query *query, const void *observer, rh_cause cause);

ALWAYS_INLINE uint32_t notices_waiting(const Ecs *ecs)
{
    return ecs->notices.list.count;
}

// Observers never hear of the changes that are applied between these two.
typedef struct Silence {
    uint32_t notices;
} Silence;

ALWAYS_INLINE Silence notices_silence(const Ecs *ecs)
{
    return (Silence){ecs->notices.list.count};
}

ALWAYS_INLINE void notices_end_silence(Ecs *ecs, Silence silence)
{
    ecs->notices.list.count = silence.notices;
}

// Tells observers of an entity that was put together in silence, as if it had just been spawned.
bool notices_announce(Ecs *ecs, rh_entity entity, rh_cause cause);

// Moves the waiting notices to `taken`, which must be cleared, for delivery.
void notices_take(Ecs *ecs, Notices *taken);

void notices_clear(Notices *notices);
// For cleared notices: frees what has been far larger than its uses since the last call.
void notices_trim(Notices *notices);
void notices_free(Notices *notices);

#endif
