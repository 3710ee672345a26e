// Finding entities by a field's value, and by distance. Include <rehull/plugin.h>.
//
// An index follows the fields however they are written, and costs nothing until it is searched. A
// system's searches see the fields as they were when it began, also in parallel. Elsewhere they see
// the present values. Like queries, they do not see what is queued.
//
// Each search writes at most `capacity` handles to `entities`, which may be NULL if that is zero.
#ifndef REHULL_PLUGIN_INDEXES_H
#define REHULL_PLUGIN_INDEXES_H

#include "../detail/searches.h"

// clang-format off

// Lets any plugin call rh_lookup for the field: a number, a bool, an enum, an entity, a text or a
// char array. It may be a path, such as cell.x. The component need not be this plugin's own.
#define RH_INDEX(T, field) \
    RH_RECORD_(rh_index, RH_RECORD_INDEX, RH_UNIQUE_, RH_TYPE_OF_(T, component), #field, 1, \
               {offsetof(T, field), 0, 0}, {RH_FIELD_SIZE_(T, field), 0, 0}, 0)

// RH_SPATIAL(T, x, y) or RH_SPATIAL(T, x, y, z) names the fields that are T's coordinates, for
// rh_within and rh_nearest. An entity is nowhere while one of them is NaN or infinite.
#define RH_SPATIAL(T, x, ...) RH_BY_SECOND_(RH_SPATIAL_, __VA_ARGS__)(T, x, __VA_ARGS__)

// Finds the entities whose field equals `value`, which is a C string for a text or a char array.
// Gives how many there are. They come in the order of their handles' indexes.
#define rh_lookup(world, T, field, value, entities, capacity) \
    __extension__({ \
        RH_SEARCH_(T, offsetof(T, field)); \
        RH_API_(world, lookup, RH_DATA_ID_(T), offsetof(T, field), RH_KEY_(T, field, value), \
                entities, capacity); \
    })

// Finds the entities that are at most `radius` from *centre, which is a T. Gives how many there
// are. Their order means nothing, but is the same whenever the world is.
#define rh_within(world, T, centre, radius, entities, capacity) \
    RH_BY_DISTANCE_(within, world, T, centre, radius, entities, capacity)

// Finds the nearest `capacity` of those, nearest first. Gives how many it wrote. The radius may be
// INFINITY. Of two that are equally near, the one whose handle has the lower index comes first.
#define rh_nearest(world, T, centre, radius, entities, capacity) \
    RH_BY_DISTANCE_(nearest, world, T, centre, radius, entities, capacity)

// clang-format on

#endif
