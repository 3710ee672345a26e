// How the calls check and pass their arguments. Nothing here is for direct use.
#ifndef REHULL_DETAIL_ARGUMENTS_H
#define REHULL_DETAIL_ARGUMENTS_H

#include "records.h"

#include <stdio.h>

// clang-format off

// Always inlined, so that the host's reports name the author's line at any optimisation level.
#define RH_INLINE_ static inline __attribute((always_inline, unused))

// Calls a function of the host. `world` is evaluated once, and calls may nest.
#define RH_API_(world, ...) RH_API_NAMED_(RH_CAT_(rh_world_, __COUNTER__), world, __VA_ARGS__)
#define RH_API_NAMED_(name, world, function, ...) \
    __extension__({ rh_world *const name = (world); name->api->function(name, __VA_ARGS__); })

// Yields `pointer`, and compiles only if it points to T.
#ifdef __cplusplus
#define RH_POINTER_(T, pointer) rh_same_<T *>(pointer)
extern "C++" template <class T> inline T rh_same_(T value) { return value; }
#define RH_CONST_POINTER_(T, pointer) rh_same_<const T *>(pointer)
#else
#define RH_POINTER_(T, pointer) _Generic((pointer), T *: (pointer))
#define RH_CONST_POINTER_(T, pointer) _Generic((pointer), T *: (pointer), const T *: (pointer))
#endif

// The address of a T made from a value or an initialiser. It lasts for the enclosing call.
#ifdef __cplusplus
#define RH_TEMPORARY_(T, ...) rh_address_<T>(__VA_ARGS__)
extern "C++" template <class T> inline const T *rh_address_(const T &value) { return &value; }
#else
#define RH_TEMPORARY_(T, ...) (const T[1]){__VA_ARGS__}
#endif

// An array of rh_value and its length, from items that are (T) or (T, something).
#ifdef __cplusplus
#define RH_VALUES_(item, ...) \
    rh_address_<rh_value[RH_COUNT_(__VA_ARGS__)]>({RH_EACH_(item, ~, __VA_ARGS__)})[0], \
    RH_COUNT_(__VA_ARGS__)
#else
#define RH_VALUES_(item, ...) \
    (const rh_value[]){RH_EACH_(item, ~, __VA_ARGS__)}, RH_COUNT_(__VA_ARGS__)
#endif

// As RH_BY_SECOND_, for a second item that is any expression: it counts, and expands nothing.
#define RH_BY_COUNT_(stem, ...) \
    RH_CAT_(stem, RH_SECOND_(RH_CAT_(RH_ONE_IF_, RH_COUNT_(__VA_ARGS__)), WITH_, ~))
#define RH_ONE_IF_1 ~, WITHOUT_

#define RH_ONE_(unused, i, item) RH_ONE_OPEN_ item
#define RH_ONE_OPEN_(...) RH_BY_COUNT_(RH_ONE_, __VA_ARGS__)(__VA_ARGS__)
#define RH_ONE_WITHOUT_(T) {NULL, RH_ID_(T, component), 0},
#define RH_ONE_WITH_(T, ...) {RH_TEMPORARY_(T, __VA_ARGS__), RH_ID_(T, component), 0},

#define RH_MANY_(unused, i, item) RH_MANY_OPEN_ item
#define RH_MANY_OPEN_(...) RH_BY_COUNT_(RH_MANY_, __VA_ARGS__)(__VA_ARGS__)
#define RH_MANY_WITHOUT_(T) RH_ONE_WITHOUT_(T)
#define RH_MANY_WITH_(T, array) {RH_CONST_POINTER_(T, &(array)[0]), RH_ID_(T, component), 0},

// The name of a function, which must have been declared.
#define RH_NAME_(fn) ((void)sizeof(&fn), #fn)

// Formats a line and gives it to `call` as rh_line_. A longer line is cut at a character's start.
#define RH_FORMAT_(call, ...) \
    __extension__({ \
        char rh_line_[1024]; \
        rh_end_line_(rh_line_, sizeof rh_line_, snprintf(rh_line_, sizeof rh_line_, __VA_ARGS__)); \
        call; \
    })

// clang-format on

RH_INLINE_ void rh_end_line_(char *line, size_t capacity, int length)
{
    size_t end = length < 0 ? 0 : RH_CAST_(size_t, length);
    if (end >= capacity) {
        end = capacity - 2;
        while (end > 0 && (line[end] & 0xc0) == 0x80)
            end--;
    }
    line[end] = '\0';
}

RH_INLINE_ const void *rh_read_(const rh_batch *batch, rh_id id)
{
    return batch->world->api->read(batch, id);
}

RH_INLINE_ void *rh_write_(const rh_batch *batch, rh_id id)
{
    return batch->world->api->write(batch, id);
}

RH_INLINE_ bool rh_get_copy_(rh_world *world, rh_entity entity, rh_id id, void *copy, size_t size)
{
    const void *value = world->api->get(world, entity, id);
    if (value)
        __builtin_memcpy(copy, value, size);
    return value != NULL;
}

RH_INLINE_ bool rh_take_(rh_world *world, rh_entity entity, rh_id id, void *previous, size_t size)
{
    return rh_get_copy_(world, entity, id, previous, size) && world->api->remove(world, entity, id);
}

RH_INLINE_ bool rh_exchange_(rh_world *world,
                             rh_entity entity,
                             rh_id id,
                             void *previous,
                             const void *value,
                             size_t size)
{
    bool had = rh_get_copy_(world, entity, id, previous, size);
    return world->api->set(world, entity, id, value) && had;
}

RH_INLINE_ const void *rh_singleton_(rh_world *world, rh_id id)
{
    const void *value = world->api->get(world, world->api->find(world, RH_SINGLETONS), id);
    return value ? value : world->api->defaults(world, id);
}

RH_INLINE_ void *rh_singleton_mut_(rh_world *world, rh_id id)
{
    return world->api->ensure(world, world->api->named(world, RH_SINGLETONS), id);
}

RH_INLINE_ rh_ref rh_ref_to_(rh_world *world, rh_entity entity, rh_id id)
{
    rh_ref ref = {0, 0, 0, 0};
    world->api->ref_to(world, entity, id, &ref);
    return ref;
}

RH_INLINE_ const void *rh_deref_(rh_world *world, rh_ref ref, rh_id id)
{
    return world->api->deref(world, &ref, id);
}

RH_INLINE_ void *rh_deref_mut_(rh_world *world, rh_ref ref, rh_id id)
{
    return world->api->deref_mut(world, &ref, id);
}

#endif
