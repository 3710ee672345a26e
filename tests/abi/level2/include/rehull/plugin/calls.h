// What a plugin calls. Include <rehull/plugin.h>.
//
// The rules at the top of abi/api.h hold for every call: which thread, what is queued, how long a
// pointer lasts. A call that fails returns NULL, zero or false, and rh_last_error says why.
// Every argument is evaluated once. T is the name of a declared type.
#ifndef REHULL_PLUGIN_CALLS_H
#define REHULL_PLUGIN_CALLS_H

#include "../detail/arguments.h"

// ---- Entities ----

// Makes an entity with no components.
RH_INLINE_ rh_entity rh_spawn(rh_world *world)
{
    return world->api->spawn(world, NULL, 0);
}

// Makes an entity from items that are (T) for the defaults, or (T, value) as rh_set takes it.
#define rh_spawn_with(world, ...)                                                              \
    __extension__({                                                                            \
        RH_QUIET_                                                                              \
        const rh_entity rh_spawned_ = RH_API_(world, spawn, RH_VALUES_(RH_ONE_, __VA_ARGS__)); \
        RH_RESTORE_                                                                            \
        rh_spawned_;                                                                           \
    })

// Makes `count` entities, all or none, from items that are (T) for the defaults, or (T, array) with
// a value for each. Writes their handles to `entities` unless that is NULL.
#define rh_spawn_many(world, count, entities, ...) \
    RH_API_(world, spawn_many, count, entities, RH_VALUES_(RH_MANY_, __VA_ARGS__))

// Finds the entity of that name in this world, or makes it.
RH_INLINE_ rh_entity rh_named(rh_world *world, const char *name)
{
    return world->api->named(world, name);
}

// Finds the entity of that name in this world, or gives zero.
RH_INLINE_ rh_entity rh_find(rh_world *world, const char *name)
{
    return world->api->find(world, name);
}

// The entity's name, or NULL. It lasts until the entity is destroyed.
RH_INLINE_ const char *rh_name_of(rh_world *world, rh_entity entity)
{
    return world->api->name_of(world, entity);
}

// Whether the entity lives in this world.
RH_INLINE_ bool rh_alive(rh_world *world, rh_entity entity)
{
    return world->api->alive(world, entity);
}

// Ends the entity, and all that it owns. Its handle is never issued again.
RH_INLINE_ bool rh_destroy(rh_world *world, rh_entity entity)
{
    return world->api->destroy(world, entity);
}

// Destroys each of the entities that it can, and returns how many that was.
RH_INLINE_ uint32_t rh_destroy_many(rh_world *world, const rh_entity *entities, uint32_t count)
{
    return world->api->destroy_many(world, entities, count);
}

// Makes a nameless entity with the present value of each of this one's components. What it
// owns is copied too.
RH_INLINE_ rh_entity rh_copy(rh_world *world, rh_entity entity)
{
    return world->api->copy(world, entity);
}

// Takes the entity, its name and all that it owns to another world. The handle dies, and the result
// is the new one.
RH_INLINE_ rh_entity rh_move(rh_world *world, rh_entity entity, rh_world *destination)
{
    return world->api->move(world, entity, destination);
}

// Makes an entity, with its children, from the template "plugin:name" of an RH_PREFABS file.
RH_INLINE_ rh_entity rh_instantiate(rh_world *world, const char *prefab)
{
    return world->api->instantiate(world, prefab);
}

// Gives an entity what that template has and it lacks, as a load hook does after a dropped layout.
RH_INLINE_ bool rh_fill(rh_world *world, rh_entity entity, const char *prefab)
{
    return world->api->fill(world, entity, prefab);
}

// ---- Components ----

// Whether the entity has T.
#define rh_has(world, entity, T) RH_API_(world, has, entity, RH_ID_(T, component))

// Adds T with its defaults, and leaves a present value alone.
#define rh_add(world, entity, T) RH_API_(world, add, entity, RH_ID_(T, component))

// Removes T. False if there was none.
#define rh_remove(world, entity, T) RH_API_(world, remove, entity, RH_ID_(T, component))

// Adds or replaces T, given a value or an initialiser. Fields that an initialiser omits become
// zero; to keep their defaults, write through rh_ensure instead.
#define rh_set(world, entity, T, ...)                                  \
    __extension__({                                                    \
        RH_QUIET_                                                      \
        const T rh_value_ = __VA_ARGS__;                               \
        RH_RESTORE_                                                    \
        RH_API_(world, set, entity, RH_ID_(T, component), &rh_value_); \
    })

// The entity's T, to read or to write, or NULL. Do not keep the pointer.
#define rh_get(world, entity, T) RH_CAST_(const T *, RH_API_(world, get, entity, RH_DATA_ID_(T)))
#define rh_get_mut(world, entity, T) RH_CAST_(T *, RH_API_(world, get_mut, entity, RH_DATA_ID_(T)))

// As rh_get_mut, but first adds T with its defaults if it is absent.
#define rh_ensure(world, entity, T) RH_CAST_(T *, RH_API_(world, ensure, entity, RH_DATA_ID_(T)))

// Copies the entity's T to *copy, which may be kept. False, with *copy untouched, if there is none.
#define rh_get_copy(world, entity, T, copy) \
    rh_get_copy_(world, entity, RH_DATA_ID_(T), RH_POINTER_(T, copy), sizeof(T))

// Fills `const T *values[count]` as rh_get would, but faster. Returns how many are not NULL.
#define rh_get_many(world, entities, count, T, values) \
    RH_API_(world,                                     \
            get_many,                                  \
            entities,                                  \
            count,                                     \
            RH_DATA_ID_(T),                            \
            RH_CAST_(const void **, RH_CAST_(void *, RH_POINTER_(const T *, &(values)[0]))))

// rh_remove that first copies the value to *previous.
#define rh_take(world, entity, T, previous) \
    rh_take_(world, entity, RH_DATA_ID_(T), RH_POINTER_(T, previous), sizeof(T))

// rh_set that first copies a present value to *previous. True if it replaced one.
#define rh_exchange(world, entity, T, previous, ...) \
    __extension__({                                  \
        RH_QUIET_                                    \
        const T rh_value_ = __VA_ARGS__;             \
        RH_RESTORE_                                  \
        rh_exchange_(world,                          \
                     entity,                         \
                     RH_DATA_ID_(T),                 \
                     RH_POINTER_(T, previous),       \
                     &rh_value_,                     \
                     sizeof(T));                     \
    })

// The defaults of a component, an event or a service, to start a value from.
#define rh_defaults(world, T) RH_CAST_(const T *, RH_API_(world, defaults, rh_use_of_##T()))

// The world's one T, which is a component of its entity RH_SINGLETONS. Reading an absent one gives
// the defaults; writing adds it.
#define rh_singleton(world, T) RH_CAST_(const T *, rh_singleton_(world, RH_DATA_ID_(T)))
#define rh_singleton_mut(world, T) RH_CAST_(T *, rh_singleton_mut_(world, RH_DATA_ID_(T)))

// Writes the first `capacity` of the entity's keys, sorted, and returns how many there are.
RH_INLINE_ uint32_t rh_components(rh_world *world,
                                  rh_entity entity,
                                  const char **keys,
                                  uint32_t capacity)
{
    return world->api->components(world, entity, keys, capacity);
}

// Puts a string tag on the entity, or takes it off. In text queries its key is "tag:" and the name.
RH_INLINE_ bool rh_set_tag(rh_world *world, rh_entity entity, const char *name, bool present)
{
    return world->api->set_tag(world, entity, name, present);
}

// Whether the entity has the string tag.
RH_INLINE_ bool rh_has_tag(rh_world *world, rh_entity entity, const char *name)
{
    return world->api->has_tag(world, entity, name);
}

// Writes the entity's components as a JSON object, as snprintf would, and returns its full length.
RH_INLINE_ size_t rh_get_json(rh_world *world, rh_entity entity, char *buffer, size_t capacity)
{
    return world->api->get_json(world, entity, buffer, capacity);
}

// Merges such an object onto the entity, all or nothing. A null removes that component.
RH_INLINE_ bool rh_merge_json(rh_world *world, rh_entity entity, const char *json)
{
    return world->api->merge_json(world, entity, json);
}

// ---- Relations ----

// Links the entity to a live target in its world, in place of any other. rh_remove ends a link.
#define rh_relate(world, entity, T, to) RH_API_(world, relate, entity, RH_ID_(T, relation), to)

// The entity's target, or zero.
#define rh_target(world, entity, T) RH_API_(world, target, entity, RH_ID_(T, relation))

// Writes the first `capacity` of the entities that are linked to this one, oldest link first, and
// returns how many there are.
#define rh_sources(world, entity, T, entities, capacity) \
    RH_API_(world, sources, entity, RH_ID_(T, relation), entities, capacity)

// ---- References ----

// A reference to the entity's T. Unlike a pointer, it may be kept.
#define rh_ref_to(world, entity, T) rh_ref_to_(world, entity, RH_DATA_ID_(T))

// The component, or NULL after a structural change to its table or a change to its layout.
#define rh_deref(world, ref, T) RH_CAST_(const T *, rh_deref_(world, ref, RH_DATA_ID_(T)))
#define rh_deref_mut(world, ref, T) RH_CAST_(T *, rh_deref_mut_(world, ref, RH_DATA_ID_(T)))

// ---- Queries ----

// The batch's array of a T that its terms name, or NULL for an optional T that the batch lacks.
#define rh_read(batch, T) RH_CAST_(const T *, rh_read_(batch, RH_DATA_ID_(T)))
#define rh_write(batch, T) RH_CAST_(T *, rh_write_(batch, RH_DATA_ID_(T)))

// The query that a text such as "a:x !tag:y (b:p | b:q)" describes, for terms not known until run
// time. The same text gives the same query.
RH_INLINE_ rh_query rh_parse_query(rh_world *world, const char *text)
{
    return world->api->parse_query(world, text);
}

// How many of this world's entities match.
RH_INLINE_ uint64_t rh_count(rh_world *world, rh_query query)
{
    return world->api->count(world, query);
}

// Whether this entity matches.
RH_INLINE_ bool rh_matches(rh_world *world, rh_entity entity, rh_query query)
{
    return world->api->matches(world, entity, query);
}

// Calls `visit` for each batch until it returns false. Structural changes are queued meanwhile.
RH_INLINE_ bool
rh_each(rh_world *world, rh_query query, bool (*visit)(rh_batch *batch, void *user), void *user)
{
    return world->api->each(world, query, visit, user);
}

// Tells the RH_ON_ENTER observer `fn` of this world's entities that already match.
#define rh_replay(world, fn) RH_API_(world, replay, RH_NAME_(fn))

// ---- Events, services, timers and tasks ----

// The last argument of rh_emit, rh_call and rh_post is one pointer, which may be &(T){.a = 1, ...}.

// Runs T's handlers now; they may change *payload. A target of zero broadcasts. False if cancelled.
#define rh_emit(world, target, T, ...) \
    RH_API_(world, emit, target, RH_ID_(T, event), RH_POINTER_(T, (__VA_ARGS__)))

// Runs the service T now. False if its provider is absent or suspended, faults or declines.
#define rh_call(world, T, ...) \
    RH_API_(world, call, RH_ID_(T, service), RH_POINTER_(T, (__VA_ARGS__)))

// Runs the RH_TIMER `fn` in `delay` ticks, then every `period` ticks unless that is zero. It
// replaces the timer of this world, function and entity, and dies with the entity unless that is 0.
#define rh_start_timer(world, fn, entity, delay, period) \
    RH_API_(world, start_timer, RH_NAME_(fn), entity, delay, period)

// Ends that timer. False if there was none.
#define rh_stop_timer(world, fn, entity) RH_API_(world, stop_timer, RH_NAME_(fn), entity)

// The ticks until that timer runs, or zero if there is none.
#define rh_timer_left(world, fn, entity) RH_API_(world, timer_left, RH_NAME_(fn), entity)

// From any thread: runs the RH_TASK `fn` with a copy of *payload at the start of the next tick.
#define rh_post(world, fn, ...) \
    RH_API_(world, post, #fn, RH_CONST_POINTER_(rh_payload_of_##fn, (__VA_ARGS__)))

// From any thread: emits the event T with a copy of *payload at the start of the next tick. It
// outlives this build unless T's layout changes. A target of zero broadcasts.
#define rh_enqueue(world, target, T, ...) \
    RH_API_(world, enqueue, target, RH_ID_(T, event), RH_CONST_POINTER_(T, (__VA_ARGS__)))

// ---- Kept descriptors ----

// Gives the descriptor to the host, under a name of this plugin's. It then outlives builds, rewinds
// and the process, until rh_close_fd or an unload. Never close it yourself, unless this fails.
RH_INLINE_ bool rh_keep_fd(rh_world *world, const char *name, int fd)
{
    return world->api->keep_fd(world, name, fd);
}

// The descriptor, or -1. Store the name, because the number may differ in a new process.
RH_INLINE_ int rh_kept_fd(rh_world *world, const char *name)
{
    return world->api->kept_fd(world, name);
}

// False if there is none.
RH_INLINE_ bool rh_close_fd(rh_world *world, const char *name)
{
    return world->api->close_fd(world, name);
}

// Lists this plugin's names in strcmp's order, and gives NULL past the last.
RH_INLINE_ const char *rh_kept_fd_name(rh_world *world, uint32_t index)
{
    return world->api->kept_fd_name(world, index);
}

// Runs the RH_ON_READY `fn` whenever the kept descriptor is RH_READABLE or RH_WRITABLE, as `events`
// says. Zero stops that. The watch lasts as long as the descriptor.
#define rh_watch_fd(world, name, fn, events) RH_API_(world, watch_fd, name, RH_NAME_(fn), events)

// ---- Worlds ----

// Finds the world of that name, or makes it.
RH_INLINE_ rh_world *rh_world_named(rh_world *world, const char *name)
{
    return world->api->world_named(world, name);
}

// Finds the world of that name, such as RH_HOLDER_WORLD, or gives NULL.
RH_INLINE_ rh_world *rh_world_find(rh_world *world, const char *name)
{
    return world->api->world_find(world, name);
}

// Lists the worlds: main, the holder, then the others by name. NULL past the last.
RH_INLINE_ rh_world *rh_world_at(rh_world *world, uint32_t index)
{
    return world->api->world_at(world, index);
}

// The world where the entity lives, whichever that is, or NULL.
RH_INLINE_ rh_world *rh_world_of(rh_world *world, rh_entity entity)
{
    return world->api->world_of(world, entity);
}

// This world's name.
RH_INLINE_ const char *rh_world_name(rh_world *world)
{
    return world->api->world_name(world);
}

// Destroys this world's entities, and ends the world and its timers. The built-in worlds stay.
RH_INLINE_ bool rh_world_destroy(rh_world *world)
{
    return world->api->world_destroy(world);
}

// ---- Layout changes ----

// What the load of this build did to T, so that a load hook can refill what was dropped.
#define rh_verdict_of(world, T) RH_API_(world, verdict, RH_ID_(T, component))

// The value that an RH_CONVERT function is converting. Its `entity` is the one that holds it.
typedef rh_invocation rh_old;

// The RH_LAYOUT_VERSION of the old value, or zero.
RH_INLINE_ uint32_t rh_old_version(const rh_old *old)
{
    return old->reason;
}

// Reads the old field at a path such as "aim.x" or "slots[2]" into a scalar of type T, converting
// it. An index may be into a list, and T may be rh_text. False, with *value untouched, if there is
// no such field.
#define rh_old_field(old, path, T, value) \
    RH_API_((old)->world,                 \
            old_field,                    \
            path,                         \
            (RH_FIELD_TYPE_(T))->kind,    \
            sizeof(T),                    \
            RH_POINTER_(T, value))

// Copies a string, a text or the name of an enum's constant. The copy always ends in a NUL.
RH_INLINE_ bool rh_old_text(const rh_old *old, const char *path, char *buffer, uint32_t capacity)
{
    return old->world->api->old_field(old->world, path, RH_KIND_CHAR, capacity, buffer);
}

// ---- The host ----

// The number of the tick that is running or ran last, from one. A save keeps it.
RH_INLINE_ uint64_t rh_tick(rh_world *world)
{
    return world->api->tick(world);
}

// The last good values of the RH_DATA file `name`. Do not keep the pointer.
#define rh_data(world, name) RH_CAST_(const rh_data_of_##name *, RH_API_(world, data, #name))

// In an RH_COMMAND: adds a line to its answer, or to its error. Formats as printf does, up to 1,023
// bytes. In a service that then returns false: says why, as its caller's rh_last_error_text.
#define rh_reply(world, ...) RH_FORMAT_(RH_API_(world, reply, rh_line_), __VA_ARGS__)

// Writes a line to the host's log at an rh_log_level. Formats as rh_reply does.
#define rh_log(world, level, ...) RH_FORMAT_(RH_API_(world, log, level, rh_line_), __VA_ARGS__)

// Why this plugin's last failing call failed. Success does not clear it.
RH_INLINE_ rh_error rh_last_error(rh_world *world)
{
    return world->api->last_error(world);
}

// The same in words, good until the next call.
RH_INLINE_ const char *rh_last_error_text(rh_world *world)
{
    return world->api->last_error_text(world);
}

// ---- Kept pointers ----

// Keeps the pointer for later builds of this plugin, until it is unloaded. NULL forgets the name.
RH_INLINE_ bool rh_keep(rh_world *world, const char *name, void *pointer)
{
    return world->api->keep(world, name, pointer);
}

// The pointer that is kept under that name, or NULL. A new process has none.
RH_INLINE_ void *rh_kept(rh_world *world, const char *name)
{
    return world->api->kept(world, name);
}

// In an RH_ON_UNLOAD: why it runs. Elsewhere zero.
RH_INLINE_ rh_unload_reason rh_why_unloading(rh_world *world)
{
    return world->api->why_unloading(world);
}

// ---- Chance ----

// 64 random bits from this plugin's own source. That is saved with the worlds, so a rewind or a
// replay draws the same numbers, which rand would not. Not in a parallel system.
RH_INLINE_ uint64_t rh_random(rh_world *world)
{
    return world->api->random(world);
}

// From zero to count - 1, or zero if count is.
RH_INLINE_ uint32_t rh_random_below(rh_world *world, uint32_t count)
{
    return RH_CAST_(uint32_t, (rh_random(world) >> 32) * count >> 32);
}

// From zero up to, but not including, one.
RH_INLINE_ float rh_random_float(rh_world *world)
{
    return RH_CAST_(float, rh_random(world) >> 40) / 16777216.0F;
}

// Starts the source afresh. Until then its seed follows from the plugin's name.
RH_INLINE_ bool rh_seed_random(rh_world *world, uint64_t seed)
{
    return world->api->seed_random(world, seed);
}

#endif
