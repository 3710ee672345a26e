// The host's functions. Include <rehull/abi.h>.
//
// Unless its comment says otherwise, each function follows these rules.
// - Call it on the host's thread, with a world that the host gave to this build.
// - It returns null, zero or false on failure, and last_error then says why.
// - It copies what it is given. A string that it returns lasts until the callback returns.
// - Spawning, destroying, adding and removing are structural changes. They are immediate in a load
//   hook, in a world hook at load, and outside callbacks. Elsewhere they are queued until the
//   outermost callback returns. Calls on one entity see the queue; queries and columns do not.
// - A pointer to a component lasts until the next structural change is applied to any entity with
//   the same set of components, and never past the return of the callback that got it.
// - Only functions marked "Parallel" work in a parallel system. There they see the world as it was
//   when the system began, and every change that they make is queued.
#ifndef REHULL_ABI_API_H
#define REHULL_ABI_API_H

#include "types.h"

// What a kept descriptor is watched for. Its end, or an error, counts as both.
enum {
    RH_READABLE = 1,
    RH_WRITABLE = 2,
};

// What a readiness callback is told. It is good until the callback returns.
typedef struct rh_ready {
    const char *name;
    int32_t fd;
    uint32_t events; // Of those that are watched.
} rh_ready;

typedef struct rh_api {
    uint32_t struct_size;
    uint32_t abi_level;

    // ---- Entities ----

    // Makes an entity with the given components, each at most once.
    // Parallel, if there is a component: the spawn is queued and the result is zero.
    rh_entity (*spawn)(rh_world *world, const rh_value *values, uint32_t value_count);
    // Makes `count` entities, all or none. Writes their handles to `entities` unless that is null.
    // Parallel, if it is null.
    bool (*spawn_many)(rh_world *world,
                       uint32_t count,
                       rh_entity *entities,
                       const rh_value *values,
                       uint32_t value_count);
    // Finds the entity of that name in this world, or makes it. A name is 1 to 255 bytes of UTF-8
    // that does not start with '@'.
    rh_entity (*named)(rh_world *world, const char *name);
    // Finds the entity of that name in this world. Parallel.
    rh_entity (*find)(rh_world *world, const char *name);
    // The entity's name, or null. It lasts until the entity is destroyed. Parallel.
    const char *(*name_of)(rh_world *world, rh_entity entity);
    // Whether the entity lives in this world. Parallel.
    bool (*alive)(rh_world *world, rh_entity entity);
    // Ends the entity and frees its name. Parallel.
    bool (*destroy)(rh_world *world, rh_entity entity);
    // Destroys each of the entities that it can, and returns how many that was. Parallel.
    uint32_t (*destroy_many)(rh_world *world, const rh_entity *entities, uint32_t count);
    // Makes a nameless entity with the present value of each of this one's components.
    rh_entity (*copy)(rh_world *world, rh_entity entity);
    // Takes the entity, with its name and present values, to another world. The handle dies, and
    // the result is the new one. Fails if the name is taken there.
    rh_entity (*move)(rh_world *world, rh_entity entity, rh_world *destination);

    // ---- Components ----

    // Whether the entity has the component. Parallel.
    bool (*has)(rh_world *world, rh_entity entity, rh_id id);
    // Adds the component with its defaults, and leaves a present value alone. Parallel.
    bool (*add)(rh_world *world, rh_entity entity, rh_id id);
    // Removes the component. Fails if it is absent. Parallel.
    bool (*remove)(rh_world *world, rh_entity entity, rh_id id);
    // Adds or replaces the component. The padding of *value does not matter. Parallel.
    bool (*set)(rh_world *world, rh_entity entity, rh_id id, const void *value);
    // The component, to read. Parallel, unless the system writes that component.
    const void *(*get)(rh_world *world, rh_entity entity, rh_id id);
    // Fills `values` with what get gives for each entity, and returns how many are not null.
    // Parallel, as get is.
    uint32_t (*get_many)(rh_world *world,
                         const rh_entity *entities,
                         uint32_t count,
                         rh_id id,
                         const void **values);
    // The component, to write.
    void *(*get_mut)(rh_world *world, rh_entity entity, rh_id id);
    // The component, to write, added with its defaults if it is absent.
    void *(*ensure)(rh_world *world, rh_entity entity, rh_id id);
    // The defaults of any keyed type: its owner's, while that is loaded. Parallel.
    const void *(*defaults)(rh_world *world, rh_id id);
    // Writes the first `capacity` of the keys of the entity's components and string tags, sorted,
    // and returns how many there are. Orphans are left out.
    uint32_t (*components)(rh_world *world, rh_entity entity, const char **keys, uint32_t capacity);
    // Puts a string tag on the entity, or takes it off. Its key is "tag:" and the name, which is 1
    // to 200 bytes of UTF-8.
    bool (*set_tag)(rh_world *world, rh_entity entity, const char *name, bool present);
    // Whether the entity has the string tag. Parallel.
    bool (*has_tag)(rh_world *world, rh_entity entity, const char *name);
    // Writes the entity's components as a JSON object by key, as snprintf would, and returns the
    // length of the whole text. Orphans are left out.
    uint64_t (*get_json)(rh_world *world, rh_entity entity, char *buffer, uint64_t capacity);
    // Merges such an object onto the entity's values, or onto the defaults, all or nothing. A null
    // removes that component. The plugin need not declare the components.
    bool (*merge_json)(rh_world *world, rh_entity entity, const char *json);

    // ---- References ----

    // Writes a reference that may be kept. On failure it writes a stale one.
    bool (*ref_to)(rh_world *world, rh_entity entity, rh_id id, rh_ref *ref);
    // The component, or null after a structural change to its table or a change to its layout.
    // Parallel, as get is.
    const void *(*deref)(rh_world *world, const rh_ref *ref, rh_id id);
    // The same, to write.
    void *(*deref_mut)(rh_world *world, const rh_ref *ref, rh_id id);

    // ---- Queries ----

    // The batch's array of a component that its terms name, or null where the batch lacks it.
    // Parallel.
    const void *(*read)(const rh_batch *batch, rh_id id);
    // The same for a component that its terms write. Parallel.
    void *(*write)(const rh_batch *batch, rh_id id);
    // The query that a text such as "a:x !tag:y (b:p | b:q)" describes. The same text gives the
    // same query. Its batches may read and write any component that the plugin declares.
    rh_query (*parse_query)(rh_world *world, const char *text);
    // How many of this world's entities match.
    uint64_t (*count)(rh_world *world, rh_query query);
    // Whether this entity matches.
    bool (*matches)(rh_world *world, rh_entity entity, rh_query query);
    // Calls `visit` for each batch until it returns false. Structural changes are queued meanwhile.
    // The result is true if every visit returned true.
    bool (*each)(rh_world *world,
                 rh_query query,
                 bool (*visit)(rh_batch *batch, void *user),
                 void *user);
    // Has the plugin's enter observer of that name told of each entity of this world that matches
    // now, with RH_CAUSE_EXISTING, when observers next run.
    bool (*replay)(rh_world *world, const char *observer);

    // ---- Events, services, timers and tasks ----

    // Runs the event's handlers now. They may change *payload. A target of zero is a broadcast,
    // which handlers with query terms do not get. Fails if a handler cancels the event.
    bool (*emit)(rh_world *world, rh_entity target, rh_id id, void *payload);
    // Runs the service now, with its provider's rights. It answers in *arguments. Fails if the
    // provider is absent or suspended, faults, or returns false.
    bool (*call)(rh_world *world, rh_id id, void *arguments);
    // Has the plugin's timer callback of that name run at the start of the tick `delay` ticks from
    // now (at least one), and then every `period` ticks unless that is zero. It replaces the timer
    // with the same world, callback and entity, and dies with the entity unless that is zero.
    bool (*start_timer)(rh_world *world,
                        const char *timer,
                        rh_entity entity,
                        uint32_t delay,
                        uint32_t period);
    // Ends that timer. Fails if there is none.
    bool (*stop_timer)(rh_world *world, const char *timer, rh_entity entity);
    // The ticks until that timer runs, at least one; zero if there is none.
    uint32_t (*timer_left)(rh_world *world, const char *timer, rh_entity entity);
    // Has the plugin's task of that name run with a copy of *payload, at the start of the next
    // tick. Any thread may call this, even after the build was replaced: the task is then dropped.
    // It does not set last_error.
    bool (*post)(rh_world *world, const char *task, const void *payload);

    // ---- Worlds ----

    // Finds the world of that name, or makes it. Names are as for entities.
    rh_world *(*world_named)(rh_world *world, const char *name);
    // Finds the world of that name.
    rh_world *(*world_find)(rh_world *world, const char *name);
    // Lists the worlds: main, the holder, then the others by name. Null past the last.
    rh_world *(*world_at)(rh_world *world, uint32_t index);
    // The world where the entity lives, whichever that is.
    rh_world *(*world_of)(rh_world *world, rh_entity entity);
    // This world's name. Parallel.
    const char *(*world_name)(rh_world *world);
    // Destroys this world's entities, and ends the world and its timers. The built-in worlds stay.
    // Nothing can be spawned in it until world_named makes it again.
    bool (*world_destroy)(rh_world *world);

    // ---- The host ----

    // The number of the tick that is running or ran last, from one. A save keeps it. Parallel.
    uint64_t (*tick)(rh_world *world);
    // The last good values of the plugin's data file of that name. Parallel.
    const void *(*data)(rh_world *world, const char *name);
    // What the load of this build did to the component.
    rh_verdict (*verdict)(rh_world *world, rh_id id);
    // In a conversion, where only this, log, the last error and the calls on texts and lists work:
    // reads the old value's field at a path such as "aim.x" or "slots[2]" into *value, converted to
    // a scalar kind and size. RH_KIND_CHAR reads a string or the name of an enum's constant, and
    // always ends it with a NUL. It reads a text too, and RH_KIND_TEXT reads any of the three.
    bool (*old_field)(rh_world *world, const char *path, rh_kind kind, uint32_t size, void *value);
    // In a console command: adds a line to its answer, or to its error if it then returns false.
    // In a service that then returns false: becomes its caller's last_error_text.
    bool (*reply)(rh_world *world, const char *text);
    // Writes to the host's log under the plugin's name. Parallel.
    void (*log)(rh_world *world, rh_log_level level, const char *text);
    // Why this plugin's last failing call failed. Success does not clear it. Parallel.
    rh_error (*last_error)(rh_world *world);
    // The same in words, good until the next call. Parallel.
    const char *(*last_error_text)(rh_world *world);

    // ---- Texts and lists, from level 2 ----
    // Each is a handle, and zero is empty. Copying a handle copies the value. A handle lasts while
    // a component or a data file holds it, and otherwise to the end of the tick. One that is not
    // valid reads as empty, cannot be changed, and fails the call with RH_ERROR_STALE.

    // A text from `length` bytes of UTF-8 without a NUL. The length may be RH_UNTIL_NUL.
    uint64_t (*text)(rh_world *world, const char *bytes, uint64_t length);
    // A text that is formatted as printf does.
    uint64_t (*text_format)(rh_world *world, const char *format, ...);
    // The text as a C string. Never null. Parallel.
    const char *(*chars)(rh_world *world, uint64_t text);
    // The items of a list or, with an item size of zero, the bytes of a text. Parallel.
    uint32_t (*length)(rh_world *world, uint64_t handle, uint32_t item_size);
    // The items, or null if there are none. The pointer lasts until the callback returns or *list
    // next changes. Parallel.
    const void *(*items)(rh_world *world, const uint64_t *list, uint32_t item_size);
    // The same, to write. It gives *list a new copy of the items. Finish writing before *list is
    // copied.
    void *(*items_mut)(rh_world *world, uint64_t *list, uint32_t item_size);
    // Appends a copy of *item.
    bool (*push)(rh_world *world, uint64_t *list, uint32_t item_size, const void *item);
    // Inserts a copy of *item before that index, which may be the length.
    bool (*insert)(rh_world *world,
                   uint64_t *list,
                   uint32_t item_size,
                   uint64_t index,
                   const void *item);
    // Removes `count` items, starting at `first`.
    bool (*erase)(rh_world *world,
                  uint64_t *list,
                  uint32_t item_size,
                  uint64_t first,
                  uint64_t count);
    // Sets the length. New items are all zero.
    bool (*resize)(rh_world *world, uint64_t *list, uint32_t item_size, uint64_t count);
    // In a conversion: the length of the old value's text, string, list or array at that path.
    uint32_t (*old_length)(rh_world *world, const char *path);

    // ---- Relations, from level 2 ----
    // A relation can be removed, read, and given to a spawn as any component can, but not written.

    // Links the entity to a live target in its world, in place of any other. It fails with
    // RH_ERROR_BAD_VALUE if the entity would then own itself. Parallel.
    bool (*relate)(rh_world *world, rh_entity entity, rh_id id, rh_entity target);
    // The entity's target, or zero. In a leave observer, the one that its entity just lost.
    // Parallel.
    rh_entity (*target)(rh_world *world, rh_entity entity, rh_id id);
    // Writes the first `capacity` of the entities that are linked to the target, oldest link first,
    // and returns how many there are. Parallel.
    uint32_t (*sources)(rh_world *world,
                        rh_entity target,
                        rh_id id,
                        rh_entity *entities,
                        uint32_t capacity);

    // ---- Kept pointers ----

    // Keeps the pointer under a name of this plugin's, for this build and later ones in this
    // process, until the plugin is unloaded. Null forgets the name. Names are as for entities.
    bool (*keep)(rh_world *world, const char *name, void *pointer);
    // The pointer that is kept under that name.
    void *(*kept)(rh_world *world, const char *name);
    // In the unload hook, why it runs. Elsewhere zero.
    rh_unload_reason (*why_unloading)(rh_world *world);

    // ---- Indexes, from level 2 ----
    // Each writes at most `capacity` handles. In a system they see the fields as they were when it
    // began, for which a system that writes the component needs an rh_search. All are Parallel.

    // Finds the entities whose indexed field, at that offset, equals *value, by their handles'
    // indexes. *value has the field's type, or is a `const char *` for a text or a string. Returns
    // how many there are.
    uint32_t (*lookup)(rh_world *world,
                       rh_id id,
                       uint32_t offset,
                       const void *value,
                       rh_entity *entities,
                       uint32_t capacity);
    // Finds those at most `radius` from *centre, a value of the component. Returns how many there
    // are.
    uint32_t (*within)(rh_world *world,
                       rh_id id,
                       const void *centre,
                       double radius,
                       rh_entity *entities,
                       uint32_t capacity);
    // Finds the nearest `capacity` of those, nearest first. Returns how many it wrote.
    uint32_t (*nearest)(rh_world *world,
                        rh_id id,
                        const void *centre,
                        double radius,
                        rh_entity *entities,
                        uint32_t capacity);

    // ---- Prefabs, from level 2 ----

    // Makes an entity, with its children, from the template "plugin:name", all or nothing.
    rh_entity (*instantiate)(rh_world *world, const char *prefab);
    // Gives an entity the template's components that it lacks, and the template's children for each
    // relation in which it has no sources, all or nothing.
    bool (*fill)(rh_world *world, rh_entity entity, const char *prefab);

    // ---- Input and kept descriptors, from level 2 ----

    // Has the event emitted with a copy of *payload at the start of the next tick, in order with
    // posted tasks. Any thread may call this, as it may `post`. An event that was accepted outlives
    // the build, unless its layout changes. It does not set last_error.
    bool (*enqueue)(rh_world *world, rh_entity target, rh_id id, const void *payload);
    // Gives the descriptor to the host, under a name of this plugin's. One that had the name is
    // closed. After a failure the descriptor is still the caller's.
    bool (*keep_fd)(rh_world *world, const char *name, int fd);
    // The descriptor of that name, or -1. Its number may differ in a new process.
    int (*kept_fd)(rh_world *world, const char *name);
    // Closes it. Fails if there is none.
    bool (*close_fd)(rh_world *world, const char *name);
    // Lists this plugin's names in strcmp's order. Null past the last. A name is good until its
    // descriptor is closed.
    const char *(*kept_fd_name)(rh_world *world, uint32_t index);
    // Has the plugin's readiness callback of that name run between ticks, for as long as the
    // descriptor is ready for one of `events`. It replaces the former watch, and zero ends it.
    bool (*watch_fd)(rh_world *world, const char *name, const char *callback, uint32_t events);

    // ---- Chance, from level 2 ----

    // The next 64 bits from this plugin's random source, which is saved with the worlds.
    uint64_t (*random)(rh_world *world);
    // Starts that source afresh. Until then its seed follows from the plugin's name.
    bool (*seed_random)(rh_world *world, uint64_t seed);
} rh_api;

#endif
