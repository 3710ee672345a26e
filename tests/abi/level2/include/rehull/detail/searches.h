// How indexes are declared and searched. Nothing here is for direct use.
#ifndef REHULL_DETAIL_SEARCHES_H
#define REHULL_DETAIL_SEARCHES_H

#include "arguments.h"
#include "fields.h"

// clang-format off

#define RH_FIELD_OF_(T, field) (RH_CAST_(T *, NULL)->field)
#define RH_FIELD_SIZE_(T, field) sizeof(RH_FIELD_OF_(T, field))

#define RH_SPATIAL_WITHOUT_(T, x, y) \
    RH_RECORD_(rh_index, RH_RECORD_INDEX, RH_UNIQUE_, RH_TYPE_OF_(T, component), #x ", " #y, 2, \
               {offsetof(T, x), offsetof(T, y), 0}, \
               {RH_FIELD_SIZE_(T, x), RH_FIELD_SIZE_(T, y), 0}, 0)
#define RH_SPATIAL_WITH_(T, x, y, z) \
    RH_RECORD_(rh_index, RH_RECORD_INDEX, RH_UNIQUE_, RH_TYPE_OF_(T, component), \
               #x ", " #y ", " #z, 3, {offsetof(T, x), offsetof(T, y), offsetof(T, z)}, \
               {RH_FIELD_SIZE_(T, x), RH_FIELD_SIZE_(T, y), RH_FIELD_SIZE_(T, z)}, 0)

// Tells the host which function may search an index; see rh_search. C++ cannot put a record in an
// inline function or a template, so there the whole plugin is marked.
#ifdef __cplusplus
#define RH_SEARCH_(T, field) __asm__ volatile(RH_USES_SECTION_ ".asciz \"?" #T "\"\n.popsection")
#else
#define RH_SEARCH_(T, field) \
    RH_RECORD_(rh_search, RH_RECORD_SEARCH, RH_UNIQUE_, RH_TYPE_OF_(T, component), __func__, \
               field, 0)
#endif

// The address of the value in the field's own type, or of a pointer to it if it is a string.
#ifdef __cplusplus
extern "C++" {
template <class F> struct rh_key_of_ { typedef F type; };
template <size_t N> struct rh_key_of_<char[N]> { typedef const char *type; };
template <> struct rh_key_of_<rh_text> { typedef const char *type; };
}
#define RH_KEY_(T, field, value) \
    rh_address_<typename rh_key_of_<__typeof__(RH_FIELD_OF_(T, field))>::type>(value)
#else
#define RH_KEY_(T, field, value) \
    (const __typeof__(_Generic(RH_FIELD_OF_(T, field), char *: (const char *)NULL, \
                               rh_text: (const char *)NULL, \
                               default: RH_FIELD_OF_(T, field)))[1]){value}
#endif

#define RH_BY_DISTANCE_(function, world, T, centre, radius, entities, capacity) \
    __extension__({ \
        RH_SEARCH_(T, RH_SEARCH_BY_DISTANCE); \
        RH_API_(world, function, RH_DATA_ID_(T), RH_CONST_POINTER_(T, centre), radius, entities, \
                capacity); \
    })

// clang-format on

#endif
