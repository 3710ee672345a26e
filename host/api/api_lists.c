// rh_api: texts and lists. Their contents are in the heap; see types/heap.h.
//
// A change never touches bytes that an existing handle covers. It makes a new handle, and stores it
// in the plugin's variable last. So there is nothing to journal: an undo restores the old handle.
#include "api/api_calls.h"
#include "base/limits.h"
#include "ecs/checked_lists.h"
#include "ecs/column.h"
#include "types/migrate.h"

#include <inttypes.h>
#include <stdio.h>

// Ends what guard_shield began.
ALWAYS_INLINE bool finish(Call call, bool succeeded)
{
    if (UNLIKELY(!succeeded)) {
        const Heap *heap = &call.context->ecs->heap;
        call.context->schedule->out_of_memory |= heap->error == RH_ERROR_NO_MEMORY;
        call_refuse(call, heap->error, "%s", heap->error_text);
    }
    guard_unshield(call.context->guard);
    return succeeded;
}

static COLD bool refuse_handle(Call call, uint32_t item_size)
{
    return call_refuse(call,
                       RH_ERROR_STALE,
                       "the %s is not valid: it was never set, or was kept past its tick outside "
                       "any component",
                       item_size == TEXT_ITEM_SIZE ? "text" : "list");
}

// ---- Texts ----

uint64_t api_text(rh_world *world, const char *bytes, uint64_t length)
{
    Call call = THIS_CALL(world);
    if (!bytes && length)
        return call_refuse(call, RH_ERROR_MISUSE, "the string is NULL");
    if (length == RH_UNTIL_NUL)
        length = strnlen(bytes, MAX_BUFFER + 1);
    probe_read(bytes, length <= MAX_BUFFER ? length : 0);
    BufferHandle text = 0;
    guard_shield(call.context->guard);
    finish(call, heap_add_text(&call.context->ecs->heap, bytes, length, &text));
    return text;
}

// The first pass has read the arguments, so this one cannot fault.
static bool format_long_text(Heap *heap,
                             size_t length,
                             const char *format,
                             va_list arguments,
                             BufferHandle *text)
{
    BufferHandle handle;
    char *bytes = heap_allocate(heap, TEXT_ITEM_SIZE, length, length + 1, &handle);
    if (!bytes)
        return false;
    (void)vsnprintf(bytes, length + 1, format, arguments);
    if (!heap_check_text(heap, bytes, length))
        return false;
    *text = handle;
    return true;
}

uint64_t api_text_format(rh_world *world, const char *format, ...)
{
    Call call = THIS_CALL(world);
    if (!call_check_text(call, format, "format"))
        return 0;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (length < 0)
        return call_refuse(call,
                           RH_ERROR_BAD_VALUE,
                           "the text is too long, or printf cannot encode it");
    Heap *heap = &call.context->ecs->heap;
    BufferHandle text = 0;
    guard_shield(call.context->guard);
    va_start(arguments, format);
    bool made = (size_t)length < sizeof line
                    ? heap_add_text(heap, line, (size_t)length, &text)
                    : format_long_text(heap, (size_t)length, format, arguments, &text);
    va_end(arguments);
    finish(call, made);
    return text;
}

static Contents find_text(Call call, BufferHandle text)
{
    Contents contents = heap_text(&call.context->ecs->heap, text);
    if (UNLIKELY(!contents.bytes && text))
        refuse_handle(call, TEXT_ITEM_SIZE);
    return contents;
}

const char *api_chars(rh_world *world, uint64_t text)
{
    const char *bytes = find_text(THIS_CALL(world), text).bytes;
    return bytes ? bytes : "";
}

// ---- Reading lists ----

// False, with the call failed, if the handle is not valid.
ALWAYS_INLINE bool find_list(Call call, BufferHandle list, uint32_t item_size, Contents *contents)
{
    *contents = heap_find(&call.context->ecs->heap, list, item_size);
    return LIKELY(contents->bytes) || !list || refuse_handle(call, item_size);
}

// The commonest calls leave all but their usual case to a second function, as their last step. They
// then need not save their registers.
static NOINLINE uint32_t other_length(Call call, uint64_t handle, uint32_t item_size)
{
    if (item_size == TEXT_ITEM_SIZE)
        return find_text(call, handle).size;
    Contents list;
    find_list(call, handle, item_size, &list);
    return list.size / item_size;
}

uint32_t api_length(rh_world *world, uint64_t handle, uint32_t item_size)
{
    Contents list = heap_find(&((Context *)world)->ecs->heap, handle, item_size);
    if (LIKELY(list.bytes && item_size != TEXT_ITEM_SIZE))
        return list.size / item_size;
    return other_length(THIS_CALL(world), handle, item_size);
}

// No list changes in a parallel system, so nothing is lent there.
static NOINLINE const void *other_items(Call call, const uint64_t *list, uint32_t item_size)
{
    Contents contents;
    find_list(call, *list, item_size, &contents);
    if (!contents.bytes || call.context->worker_buffer)
        return contents.bytes;
    guard_shield(call.context->guard);
    const void *items = checked_lend_items(call.context->ecs, list, contents, call.site);
    guard_unshield(call.context->guard);
    return items;
}

const void *api_items(rh_world *world, const uint64_t *list, uint32_t item_size)
{
    const Ecs *ecs = ((Context *)world)->ecs;
    Contents contents = heap_find(&ecs->heap, *list, item_size);
    if (LIKELY(contents.bytes && !ecs->checked))
        return contents.bytes;
    return other_items(THIS_CALL(world), list, item_size);
}

// ---- Changing lists ----

// Checks the arguments that every change has, and faults now if *list cannot be written.
ALWAYS_INLINE bool open_list(Call call, uint64_t *list, uint32_t item_size, Contents *contents)
{
    *(volatile uint64_t *)list = *list;
    if (UNLIKELY(item_size - 1 >= MAX_TYPE_SIZE)) {
        *contents = (Contents){0};
        return call_refuse(call, RH_ERROR_MISUSE, "an item cannot have %u bytes", item_size);
    }
    return find_list(call, *list, item_size, contents);
}

// What a call does to a list, in items.
typedef struct Edit {
    const char *call_name;
    uint64_t at;
    uint64_t removed;
    const void *items; // NULL for zeroes.
    uint64_t added;
} Edit;

static bool edit_list(Call call, uint64_t *list, uint32_t item_size, Contents contents, Edit edit)
{
    Ecs *ecs = call.context->ecs;
    uint64_t added = (edit.added <= MAX_BUFFER ? edit.added : MAX_BUFFER + 1) * item_size;
    if (edit.items)
        probe_read(edit.items, added);
    guard_shield(call.context->guard);
    BufferHandle old = *list;
    bool edited = heap_splice(&ecs->heap,
                              contents,
                              item_size,
                              (uint32_t)edit.at * item_size,
                              (uint32_t)edit.removed * item_size,
                              edit.items,
                              added,
                              list);
    if (UNLIKELY(ecs->checked) && *list != old)
        checked_list_changed(ecs, list, old, edit.call_name);
    return finish(call, edited);
}

void *api_items_mut(rh_world *world, uint64_t *list, uint32_t item_size)
{
    Call call = THIS_CALL(world);
    Ecs *ecs = call.context->ecs;
    Contents old;
    if (!open_list(call, list, item_size, &old) || !old.bytes)
        return NULL;
    guard_shield(call.context->guard);
    // Nothing says whether another value has the same handle, so the items are always copied.
    char *items;
    if (UNLIKELY(ecs->checked))
        items = checked_lend_copy(ecs, list, item_size, old, call.site);
    else if ((items = heap_allocate(&ecs->heap, item_size, old.size, old.size, list)))
        memcpy(items, old.bytes, old.size);
    finish(call, items != NULL);
    return items;
}

static NOINLINE bool other_push(Call call, uint64_t *list, uint32_t item_size, const void *item)
{
    Contents old;
    return open_list(call, list, item_size, &old) &&
           edit_list(call,
                     list,
                     item_size,
                     old,
                     (Edit){"rh_push", old.size / item_size, 0, item, 1});
}

// The usual case needs no shield: until the handle is stored, no value covers the new bytes.
bool api_push(rh_world *world, uint64_t *list, uint32_t item_size, const void *item)
{
    Ecs *ecs = ((Context *)world)->ecs;
    Contents old = heap_find(&ecs->heap, *list, item_size);
    BufferHandle longer = 0;
    char *end = NULL;
    if (LIKELY(old.bytes && item_size != TEXT_ITEM_SIZE && !ecs->checked))
        end = heap_extend(&ecs->heap, old, item_size, &longer);
    if (UNLIKELY(!end))
        return other_push(THIS_CALL(world), list, item_size, item);
    copy_value(end, item, item_size);
    *list = longer;
    return true;
}

bool api_insert(rh_world *world,
                uint64_t *list,
                uint32_t item_size,
                uint64_t index,
                const void *item)
{
    Call call = THIS_CALL(world);
    Contents old;
    if (!open_list(call, list, item_size, &old))
        return false;
    uint32_t length = old.size / item_size;
    if (index > length)
        return call_refuse(call,
                           RH_ERROR_BAD_VALUE,
                           "index %" PRId64 " is out of range: the list has %u item%s",
                           (int64_t)index,
                           length,
                           plural(length));
    return edit_list(call, list, item_size, old, (Edit){"rh_insert", index, 0, item, 1});
}

bool api_erase(rh_world *world, uint64_t *list, uint32_t item_size, uint64_t first, uint64_t count)
{
    Call call = THIS_CALL(world);
    Contents old;
    if (!open_list(call, list, item_size, &old))
        return false;
    uint32_t length = old.size / item_size;
    if (first > length || count > length - first)
        return call_refuse(call,
                           RH_ERROR_BAD_VALUE,
                           "erasing %" PRId64 " from index %" PRId64
                           " is out of range: the list has %u item%s",
                           (int64_t)count,
                           (int64_t)first,
                           length,
                           plural(length));
    return edit_list(call, list, item_size, old, (Edit){"rh_erase", first, count, NULL, 0});
}

bool api_resize(rh_world *world, uint64_t *list, uint32_t item_size, uint64_t count)
{
    Call call = THIS_CALL(world);
    Contents old;
    if (!open_list(call, list, item_size, &old))
        return false;
    uint32_t length = old.size / item_size;
    uint64_t kept = count < length ? count : length;
    return edit_list(call,
                     list,
                     item_size,
                     old,
                     (Edit){"rh_resize", kept, length - kept, NULL, count - kept});
}

// ---- In a conversion ----

static bool find_old_value(Call call, const char *path, StoredValue *value)
{
    Conversion old = call.context->schedule->conversion;
    *value = (StoredValue){&call.context->ecs->heap, old.layout, old.value};
    if (!old.layout)
        return call_refuse(call,
                           RH_ERROR_MISUSE,
                           "old fields can be read only in an RH_CONVERT function");
    return call_check_text(call, path, "path");
}

bool api_old_field(rh_world *world, const char *path, rh_kind kind, uint32_t size, void *value)
{
    Call call = THIS_CALL(world);
    StoredValue old;
    if (!find_old_value(call, path, &old))
        return false;
    if (kind != RH_KIND_TEXT)
        return value_read_path(old, path, kind, size, value) || call_fail(call, RH_ERROR_NOT_FOUND);
    BufferHandle text;
    guard_shield(call.context->guard);
    old.heap->error = RH_OK;
    bool found = value_read_path(old, path, kind, size, &text);
    if (!finish(call, old.heap->error == RH_OK))
        return false;
    if (found)
        handle_store(value, text);
    return found || call_fail(call, RH_ERROR_NOT_FOUND);
}

uint32_t api_old_length(rh_world *world, const char *path)
{
    Call call = THIS_CALL(world);
    StoredValue old;
    uint32_t length = 0;
    if (find_old_value(call, path, &old) && !value_path_length(old, path, &length))
        call_fail(call, RH_ERROR_NOT_FOUND);
    return length;
}
