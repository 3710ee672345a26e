// Texts and lists. Include <rehull/plugin.h>.
//
// Both are values: assignment copies them, all zero is empty, and nobody frees them. One lasts for
// as long as a component holds it, and otherwise until the end of the tick. A call that fails
// changes nothing. A parallel system may read and assign them, but cannot make or change one.
#ifndef REHULL_PLUGIN_LISTS_H
#define REHULL_PLUGIN_LISTS_H

#include "../detail/arguments.h"
#include "../detail/fields.h"

// clang-format off

// ---- Texts ----

// A copy of a C string, which must be UTF-8.
RH_INLINE_ rh_text rh_text_from(rh_world *world, const char *string)
{
    return rh_text_of_(world->api->text(world, string, RH_UNTIL_NUL));
}

// The same, formatted as printf does.
#define rh_text_format(world, ...) \
    ((void)(0 && printf(__VA_ARGS__)), rh_text_of_(RH_API_(world, text_format, __VA_ARGS__)))

// The text as a C string, never NULL. It lasts until the callback returns.
RH_INLINE_ const char *rh_chars(rh_world *world, rh_text text)
{
    const char *string = world->api->chars(world, text.handle_[0]);
    return string ? string : ""; // A build that has been replaced gets NULL from every call.
}

// The bytes of a text, or the items of a list.
#define rh_length(world, value) RH_API_(world, length, (value).handle_[0], RH_ITEM_SIZE_(value))

// ---- Lists ----

// Declares the type List, whose items are of any type T that a field may have.
#define RH_LIST(List, T) \
    RH_CHECK_TYPE_(T, #List ": <" #T ">") \
    typedef union List { RH_HANDLE_(sizeof(T)); T *item_; } List; \
    RH_KNOWN_(List); \
    RH_RECORD_(rh_type, RH_RECORD_TYPE, rh_type_of_##List, #List, NULL, NULL, RH_FIELD_TYPE_(T), \
               NULL, 0, 0, RH_KIND_LIST, 0, sizeof(List), __alignof__(List))

// The items, or NULL if there are none. The pointer lasts until the callback returns or the list
// next changes.
#define rh_items(world, list) \
    RH_CAST_(const RH_ITEM_(list) *, RH_API_(world, items, (list).handle_, RH_ITEM_SIZE_(list)))

// The same, to write. Each call copies the items, so call it once, outside the loop. Finish writing
// before you copy the list, or the copy will have the later writes too.
#define rh_items_mut(world, list) \
    RH_CAST_(RH_ITEM_(*(list)) *, RH_API_(world, items_mut, RH_TO_CHANGE_(list)))

// Appends an item, given as a value or an initialiser.
#define rh_push(world, list, ...) \
    __extension__({ \
        RH_QUIET_ \
        const RH_ITEM_(*(list)) rh_item_ = __VA_ARGS__; \
        RH_RESTORE_ \
        RH_API_(world, push, RH_TO_CHANGE_(list), &rh_item_); \
    })

// The same, before the item at `index`, which may be the length.
#define rh_insert(world, list, index, ...) \
    __extension__({ \
        RH_QUIET_ \
        const RH_ITEM_(*(list)) rh_item_ = __VA_ARGS__; \
        RH_RESTORE_ \
        RH_API_(world, insert, RH_TO_CHANGE_(list), index, &rh_item_); \
    })

// Removes `count` items, starting at `first`.
#define rh_erase(world, list, first, count) \
    RH_API_(world, erase, RH_TO_CHANGE_(list), first, count)

// Sets the length. New items are all zero.
#define rh_resize(world, list, count) RH_API_(world, resize, RH_TO_CHANGE_(list), count)

// In an RH_CONVERT function: the length of the old text, list or array at a path, or zero.
RH_INLINE_ uint32_t rh_old_length(const rh_invocation *old, const char *path)
{
    return old->world->api->old_length(old->world, path);
}

// clang-format on

#endif
