// What the files that implement rh_api share. The contract of each function is in abi/api.h.
//
// A function reads its arguments first, so that a bad pointer is the plugin's fault and harms
// nothing. It shields the guard for as long as it changes anything.
#ifndef API_API_CALLS_H
#define API_API_CALLS_H

#include "ecs/entity.h"
#include "ecs/fast_paths.h"
#include "ecs/table.h"
#include "schedule/invoke.h"
#include "schedule/worker_buffer.h"

// clang-format off
// Each function of rh_api, by where it may be called.
#define API_ANYWHERE(X) X(post) X(enqueue)
#define API_ALSO_IN_CONVERSIONS(X) X(last_error) X(last_error_text) X(log) X(chars) X(length) X(items)
#define API_LISTS(X) \
    X(text) X(text_format) X(items_mut) X(push) X(insert) X(erase) X(resize) X(old_field) \
    X(old_length) // In conversions, but not in parallel systems.
#define API_ALSO_IN_PARALLEL(X) \
    X(find) X(name_of) X(alive) X(has) X(defaults) X(has_tag) X(read) X(write) X(world_name) \
    X(tick) X(data) X(lookup) X(within) X(nearest) X(target) X(sources)
#define API_OTHERWISE_IN_PARALLEL(X) \
    X(spawn) X(spawn_many) X(destroy) X(destroy_many) X(add) X(remove) X(set) X(get) X(get_many) \
    X(deref) X(relate)
#define API_SERIAL(X) \
    X(random) X(seed_random) \
    X(named) X(copy) X(move) X(get_mut) X(ensure) X(components) X(set_tag) X(get_json) \
    X(merge_json) X(ref_to) X(deref_mut) X(parse_query) X(count) X(matches) X(each) X(replay) \
    X(emit) X(call) X(start_timer) X(stop_timer) X(timer_left) X(world_named) X(world_find) \
    X(world_at) X(world_of) X(world_destroy) X(verdict) X(reply) X(instantiate) X(fill) \
    X(keep) X(kept) X(why_unloading)
#define API_DESCRIPTORS(X) X(keep_fd) X(kept_fd) X(close_fd) X(kept_fd_name) X(watch_fd)
#define API_ALL(X) \
    API_DESCRIPTORS(X) \
    API_ANYWHERE(X) API_ALSO_IN_CONVERSIONS(X) API_ALSO_IN_PARALLEL(X) \
    API_OTHERWISE_IN_PARALLEL(X) API_SERIAL(X) API_LISTS(X)

#define API_DECLARE(name) __typeof__(*((rh_api *)0)->name) api_##name;
#define API_DECLARE_PARALLEL(name) __typeof__(*((rh_api *)0)->name) api_parallel_##name;
API_ALL(API_DECLARE)
API_OTHERWISE_IN_PARALLEL(API_DECLARE_PARALLEL)
// clang-format on

// A call in progress: who made it, and from where in its code.
typedef struct Call {
    Context *context;
    uintptr_t site;
} Call;

ALWAYS_INLINE const char *call_author(Call call)
{
    return call.context->module->plugin->name;
}

// Only in a function of the table.
#define THIS_CALL(world) ((Call){(Context *)(world), (uintptr_t)__builtin_return_address(0)})

// These record why the call failed, and are false.
ALWAYS_INLINE bool call_fail(Call call, rh_error code)
{
    failure_set(call.context->failure, code);
    return false;
}

// For a mistake in the plugin, which is also logged, once for each site.
COLD PRINTF(3) bool call_refuse(Call call, rh_error code, const char *format, ...);
// With Ecs.error.
bool call_fail_in_world(Call call);

// Ends what guard_shield began. Outside any callback, observers are told before the call returns.
ALWAYS_INLINE bool call_finish(Call call, bool succeeded)
{
    const Context *context = call.context;
    if (UNLIKELY(!succeeded))
        call_fail_in_world(call);
    if (UNLIKELY(notices_waiting(context->ecs)) && !schedule_is_busy(context->schedule))
        schedule_settle(context->schedule);
    guard_unshield(context->guard);
    return succeeded;
}

// The same for a call that may have written an observed value or made a world.
bool call_finish_settled(Call call, bool succeeded);

// Each of these fails the call if it gives NULL or false.

// The binding of an id that the plugin has declared in that role, or with zero in any.
const Binding *call_binding(Call call, rh_id id, rh_role role);
// The component, if its owner is loaded and the plugin may read it, or write it.
Component *call_readable(Call call, rh_id id);
Component *call_writable(Call call, rh_id id);
// As call_writable, but it may be a relation.
Component *call_changeable(Call call, rh_id id);
// Whether the plugin may destroy, copy or move an entity of the table.
bool call_may_dispose(Call call, const Table *table, const char *verb);
// Reads all of a text that must not be NULL.
bool call_check_text(Call call, const char *text, const char *what);
bool call_check_name(Call call, const char *name);

// Whether the reference is to that component, which may be NULL, and is fresh.
bool call_check_ref(Call call, const rh_ref *ref, const Component *component);

// Whether a spawn may have so many components.
bool call_check_value_count(Call call, uint32_t value_count);

// Checks and resolves the components of a spawn, into room for `value_count`.
bool call_initials(Call call,
                   const rh_value *values,
                   uint32_t value_count,
                   uint32_t count,
                   Initial *initials);

// In a parallel system: writes the change down, to be made after the system has run.
bool call_request_change(Call call,
                         WorkerCallKind kind,
                         rh_entity entity,
                         Component *component,
                         const void *value);

// The column of a live entity that has nothing queued, or NULL. It does not fail the call.
ALWAYS_INLINE Column *find_stored(const Context *context, rh_entity entity, rh_id id, uint32_t *row)
{
    const Component *component =
        id < context->binding_count ? context->bindings[id].component : NULL;
    return LIKELY(component) ? find_column(context->ecs, component, context->world, entity, row)
                             : NULL;
}

// The component, if its owner is loaded and pointers are not checked. It does not fail the call.
ALWAYS_INLINE Component *unchecked_component(const Context *context, rh_id id)
{
    return LIKELY(id < context->unchecked_ids) ? context->bindings[id].component : NULL;
}

// `get` is for the entities that are not found at once, and says why if they are absent.
ALWAYS_INLINE uint32_t call_get_many(Call call,
                                     const rh_entity *entities,
                                     uint32_t count,
                                     rh_id id,
                                     const void **values,
                                     const void *(*get)(Call call, rh_entity entity, rh_id id))
{
    const Context *context = call.context;
    const Component *component = unchecked_component(context, id);
    if (component &&
        !fast_get_many(context->ecs, component, context->world, entities, count, values))
        return count;
    uint32_t found = count;
    for (uint32_t i = 0; i < count; i++) {
        if (UNLIKELY(!component || !values[i]) && !(values[i] = get(call, entities[i], id)))
            found--;
    }
    return found;
}

// Faults now, before anything is changed, if the bytes cannot be read or written.
ALWAYS_INLINE void probe_read(const void *bytes, size_t size)
{
    enum {
        SMALLEST_PAGE = 4096
    };
    const volatile char *start = bytes;
    if (!size)
        return;
    (void)start[0];
    for (size_t at = SMALLEST_PAGE - (uintptr_t)bytes % SMALLEST_PAGE; UNLIKELY(at < size);
         at += SMALLEST_PAGE)
        (void)start[at];
}

// For bytes that the call is to fill: it overwrites some.
void probe_write(void *bytes, size_t size);

#endif
