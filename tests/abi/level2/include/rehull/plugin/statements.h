// What a plugin declares. Include <rehull/plugin.h>.
//
// Each statement goes at file scope, after the functions and types that it names.
#ifndef REHULL_PLUGIN_STATEMENTS_H
#define REHULL_PLUGIN_STATEMENTS_H

#include "../detail/fields.h"
#include "../detail/records.h"

// clang-format off

// ---- The plugin ----

// Names the plugin, in lower-case letters, digits, '_' and '-', and gives its MAJOR.MINOR.PATCH.
// Exactly one translation unit has this statement.
#define RH_PLUGIN(name, version) \
    RH_RECORD_(rh_identity, RH_RECORD_PLUGIN, rh_identity_, "" name, "" version); \
    RH_EXTERN_("hidden") const rh_record *const __start_rh_records[]; \
    RH_EXTERN_("hidden") const rh_record *const __stop_rh_records[]; \
    RH_EXTERN_("default") const rh_manifest rh_plugin; \
    const rh_manifest rh_plugin = { \
        RH_ABI_MAGIC, sizeof(rh_manifest), RH_ABI_LEVEL, 0, __start_rh_records, __stop_rh_records}

// Needs another plugin, in a range such as "^1.2" or ">=1.0 <3". That plugin loads and runs first.
#define RH_DEPENDS(name, range) \
    RH_RECORD_(rh_identity, RH_RECORD_DEPENDENCY, RH_UNIQUE_, "" name, "" range)

// The same for a plugin that may be absent. Its components then read as absent.
#define RH_SOFT_DEPENDS(name, range) \
    RH_RECORD_(rh_identity, RH_RECORD_SOFT_DEPENDENCY, RH_UNIQUE_, "" name, "" range)

// bool fn(rh_world *main, rh_load_reason) runs once a load. False refuses the load and undoes it.
#define RH_ON_LOAD(fn) \
    RH_SIGNATURE_(fn, bool, rh_world *, rh_load_reason); \
    RH_CALLBACK_(rh_load_, fn, RH_CALLBACK_LOAD, NULL, NULL, 0, \
                 return fn(rh_in_->world, rh_in_->reason))

// void fn(rh_world *main) runs before the build is replaced or unloaded, and when the host ends.
#define RH_ON_UNLOAD(fn) \
    RH_SIGNATURE_(fn, void, rh_world *); \
    RH_CALLBACK_(rh_unload_, fn, RH_CALLBACK_UNLOAD, NULL, NULL, 0, \
                 fn(rh_in_->world); return true)

// void fn(rh_world *, rh_load_reason) runs for each world but the holder: after the load hook, and
// with RH_LOAD_FIRST for each world that is made later.
#define RH_ON_WORLD(fn) \
    RH_SIGNATURE_(fn, void, rh_world *, rh_load_reason); \
    RH_CALLBACK_(rh_world_, fn, RH_CALLBACK_WORLD, NULL, NULL, 0, \
                 fn(rh_in_->world, rh_in_->reason); return true)

// ---- Types ----
// A field is (type, name) or (type, name, default). The name may carry array bounds. The type is
// bool, char, an integer, float, double, rh_entity, rh_text, or a type declared here or by RH_LIST.
// A key is "plugin:name". That plugin owns it, and any other that uses it is bound to it.

// Plain data that entities hold.
#define RH_COMPONENT(T, key, ...) RH_KEYED_(T, key, RH_ROLE_COMPONENT, component, __VA_ARGS__)

// A component without data. The type stays incomplete, so asking for its value does not compile.
#define RH_TAG(T, key) \
    typedef struct T T; \
    RH_SLOT_(T, component); \
    RH_RECORD_(rh_type, RH_RECORD_TYPE, rh_type_of_##T, #T, "" key, &rh_id_of_##T, NULL, NULL, \
               0, 0, RH_KIND_TAG, RH_ROLE_COMPONENT, 0, 1); \
    RH_USES_(T)

// A component that links its entity to one other, `target`. Set it with rh_relate. The rule is
// RH_DESTROY_WITH_TARGET, which makes the target own the entity, or RH_REMOVE_WITH_TARGET.
#define RH_RELATION(T, key, rule) \
    RH_KEYED_(T, key, RH_ROLE_COMPONENT, component, (rh_entity, target), (uint64_t, order)); \
    enum { rh_relation_called_##T = 1 }; \
    RH_OPTION_(T, rh_relation_##T, RH_OPTION_RELATION, rule)

// The payload of an event.
#define RH_EVENT(T, key, ...) RH_KEYED_(T, key, RH_ROLE_EVENT, event, __VA_ARGS__)

// The arguments and results of a service.
#define RH_SERVICE(T, key, ...) RH_KEYED_(T, key, RH_ROLE_SERVICE, service, __VA_ARGS__)

// A struct for use as a field, as a command's arguments or as a data file's contents.
#define RH_STRUCT(T, ...) \
    RH_DEFINE_(T, __VA_ARGS__); \
    RH_FIELDS_(T, NULL, NULL, 0, __VA_ARGS__)

// An integer type with named values. Each item is (NAME, value), and the value must fit an int.
#define RH_ENUM(T, Base, ...) \
    typedef Base T; \
    enum { RH_EACH_(RH_CONSTANT_, T, __VA_ARGS__) }; \
    RH_EACH_(RH_FITS_, T, __VA_ARGS__) \
    RH_CONST_ rh_constant rh_members_of_##T[] = {RH_EACH_(RH_ENUMERATOR_, T, __VA_ARGS__)}; \
    RH_TYPE_(T, RH_KIND_ENUM, NULL, NULL, 0, RH_FIELD_TYPE_(Base))

// Makes a struct that is defined elsewhere usable as RH_STRUCT's are. List all its fields, in
// order. A member that is not listed fails the build, but one that hides in apparent padding goes
// unnoticed in classes with constructors.
#define RH_DESCRIBE(T, ...) \
    RH_MIRROR_(T, __VA_ARGS__) \
    RH_FIELDS_(T, NULL, NULL, 0, __VA_ARGS__)

// The same for a type whose members cannot be listed, such as a math library's aligned vector, a
// union or an array. The fields say what its bytes hold. It keeps its own size and alignment.
#define RH_DESCRIBE_AS(T, ...) \
    RH_DEFINE_(rh_bytes_of_##T, __VA_ARGS__); \
    RH_ASSERT_(sizeof(T) >= sizeof(rh_bytes_of_##T) && \
               sizeof(T) - sizeof(rh_bytes_of_##T) < __alignof__(T), \
               "the fields do not add up to the size of " #T); \
    RH_MEMBERS_(T, rh_bytes_of_##T, __VA_ARGS__) \
    RH_TYPE_(T, RH_KIND_STRUCT, NULL, NULL, 0, NULL)

// ---- Options of a component ----
// They count in the owner only, except the layout version.

// When the layout changes, carry the values over by field name instead of dropping them.
#define RH_MIGRATE(T) RH_OPTION_(T, rh_migrate_##T, RH_OPTION_MIGRATE, 0)

// Leave the component out of saves and of the world's hash.
#define RH_TRANSIENT(T) RH_OPTION_(T, rh_transient_##T, RH_OPTION_TRANSIENT, 0)

// Leave out each entity that has the component, whole: its other components, name and timers too.
#define RH_TRANSIENT_ENTITY(T) RH_OPTION_(T, rh_entity_option_##T, RH_OPTION_TRANSIENT_ENTITY, 0)

// Other plugins may read the component. They cannot add, write or remove it, nor destroy, copy or
// move an entity that has it.
#define RH_OWNER_WRITES(T) RH_OPTION_(T, rh_owner_writes_##T, RH_OPTION_OWNER_WRITES, 0)

// Marks a change of meaning. A changed version drops the values, unless there is an RH_CONVERT.
#define RH_LAYOUT_VERSION(T, version) \
    RH_RECORD_(rh_option, RH_RECORD_OPTION, rh_version_##T, \
               sizeof(rh_id_of_##T) ? &rh_type_of_##T : NULL, RH_OPTION_VERSION, version, \
               NULL, NULL)

// Tells migration that a field of any struct had another name. Give both without array bounds.
#define RH_RENAMED(T, old_name, new_name) \
    RH_ASSERT_(offsetof(T, new_name) < sizeof(T), #T " has no field " #new_name); \
    RH_RECORD_(rh_option, RH_RECORD_OPTION, RH_UNIQUE_, \
               &rh_type_of_##T, RH_OPTION_RENAMED, 0, #old_name, #new_name)

// The component had another key of this plugin's. Its values move to the present one.
#define RH_RENAMED_KEY(T, old_key) \
    RH_RECORD_(rh_option, RH_RECORD_OPTION, RH_UNIQUE_, \
               RH_TYPE_OF_(T, component), RH_OPTION_RENAMED_KEY, 0, "" old_key, NULL)

// A constant of the enum T had another name.
#define RH_RENAMED_CONSTANT(T, old_name, new_name) \
    RH_ASSERT_(sizeof(RH_CAST_(T, new_name)), #T " has no constant " #new_name); \
    RH_RECORD_(rh_option, RH_RECORD_OPTION, RH_UNIQUE_, \
               &rh_type_of_##T, RH_OPTION_RENAMED, 0, #old_name, #new_name)

// The function of an RH_TIMER had another name. Timers that are pending under it call `fn`.
#define RH_RENAMED_TIMER(old_name, fn) \
    RH_SIGNATURE_(fn, void, rh_world *, rh_entity); \
    RH_RECORD_(rh_option, RH_RECORD_OPTION, RH_UNIQUE_, \
               NULL, RH_OPTION_RENAMED_TIMER, 0, #old_name, #fn)

// bool fn(const rh_old *, T *value) runs for each value that has that RH_LAYOUT_VERSION, which is
// zero if it had none. *value has been migrated by name; rh_old_field reads the rest. False fails
// the load. It may stay in the source, beside those for other versions.
#define RH_CONVERT_FROM(fn, T, version) \
    RH_ASSERT_((version) + 1 > 0, "RH_CONVERT_FROM needs a layout version"); \
    RH_CONVERSION_(RH_UNIQUE_, fn, T, (version) + 1)

// The same for every change of T's layout that no RH_CONVERT_FROM covers, later ones included.
#define RH_CONVERT(fn, T) RH_CONVERSION_(rh_convert_##fn##_, fn, T, 0)

// ---- Terms ----
// A list of terms matches the entities that match all of them.

#define RH_READ(T) RH_TERM_(T, RH_TERM_READ) // Has T, which may be a tag.
#define RH_WRITE(T) RH_TERM_(T, RH_TERM_WRITE)
#define RH_NONE(T) RH_TERM_(T, RH_TERM_NONE)
#define RH_OPTIONAL_READ(T) RH_TERM_(T, RH_TERM_OPTIONAL_READ)
#define RH_OPTIONAL_WRITE(T) RH_TERM_(T, RH_TERM_OPTIONAL_WRITE)
#define RH_TAGGED(name) {NULL, "" name, RH_TERM_TAGGED, 0} // Has the string tag.

// Groups nest. A column that is named inside one is null in batches that lack it.
#define RH_ALL(...) RH_GROUP_(RH_TERM_ALL, __VA_ARGS__)
#define RH_ANY(...) RH_GROUP_(RH_TERM_ANY, __VA_ARGS__)
#define RH_NOT(...) RH_GROUP_(RH_TERM_NOT, __VA_ARGS__) // None of these.

// Orders a system against "plugin:system", or all of "plugin", in its phase, when that is loaded.
#define RH_BEFORE(name) {NULL, "" name, RH_TERM_BEFORE, 0}
#define RH_AFTER(name) {NULL, "" name, RH_TERM_AFTER, 0}

// Takes over from the system "plugin:system", which does not run while this one does. In the same
// phase, and without an RH_BEFORE or RH_AFTER of its own, it runs in that one's place.
#define RH_REPLACES(name) {NULL, "" name, RH_TERM_REPLACES, 0}

// Makes a system visit an entity after its target in the relation T: in a later batch, or in a later
// row of the same one.
#define RH_TARGETS_FIRST(T) {RH_TYPE_OF_(T, relation), NULL, RH_TERM_TARGETS_FIRST, 0}

// Lets the host share a system's rows among threads. Fewer calls work there; see abi/api.h.
#define RH_PARALLEL {NULL, NULL, RH_TERM_PARALLEL, 0}

// Orders a handler: higher runs earlier, and the default is zero.
#define RH_PRIORITY(priority) {NULL, NULL, RH_TERM_PRIORITY, priority}

// ---- Callbacks ----

// RH_SYSTEM(fn, phase, terms...): void fn(rh_batch *) runs each tick for each batch that matches.
// With no terms to match, it runs once a tick in each world, on an empty batch.
#define RH_SYSTEM(fn, ...) RH_SYSTEM_(fn, __VA_ARGS__, RH_SPARE_)

// Defines the rh_query `name`, for rh_each, rh_count and rh_matches.
#define RH_QUERY(name, ...) \
    static rh_query name; \
    RH_CONST_ rh_term rh_query_terms_##name[] = {__VA_ARGS__}; \
    RH_RECORD_(rh_named_query, RH_RECORD_QUERY, rh_query_##name##_, #name, &name, \
               rh_query_terms_##name, RH_LENGTH_(rh_query_terms_##name), sizeof(rh_term))

// void fn(rh_batch *, rh_cause) runs after an entity begins or ceases to match. The batch is that
// one entity. On leaving, its columns hold copies of the values that the entity had.
#define RH_ON_ENTER(fn, ...) RH_OBSERVER_(rh_enter_##fn##_, fn, RH_CALLBACK_ENTER, __VA_ARGS__)
#define RH_ON_LEAVE(fn, ...) RH_OBSERVER_(rh_leave_##fn##_, fn, RH_CALLBACK_LEAVE, __VA_ARGS__)

// void fn(rh_world *, rh_entity, const T *before, const T *after) runs after a callback or a
// command has left a present T with a different value.
#define RH_ON_CHANGE(fn, T) \
    RH_SIGNATURE_(fn, void, rh_world *, rh_entity, const T *, const T *); \
    RH_CALLBACK_(rh_change_##fn##_, fn, RH_CALLBACK_CHANGE, RH_TYPE_OF_(T, component), NULL, 0, \
                 fn(rh_in_->world, rh_in_->entity, RH_CAST_(const T *, rh_in_->previous), \
                    RH_CAST_(const T *, rh_in_->value)); \
                 return true)

// RH_ON_EVENT(fn, T, terms...): bool fn(rh_world *, rh_entity target, T *payload) handles the event
// when its target matches the terms. False cancels it: later handlers do not run.
#define RH_ON_EVENT(fn, ...) RH_HANDLER_(fn, __VA_ARGS__, RH_SPARE_)

// bool fn(rh_world *, T *arguments) is the plugin's own service T. False fails the call.
#define RH_PROVIDE(fn, T) \
    RH_SIGNATURE_(fn, bool, rh_world *, T *); \
    RH_CALLBACK_(rh_service_##fn##_, fn, RH_CALLBACK_SERVICE, RH_TYPE_OF_(T, service), NULL, 0, \
                 return fn(rh_in_->world, RH_CAST_(T *, rh_in_->value)))

// void fn(rh_world *, rh_entity) may be given to rh_start_timer. Timers find it again by its name.
#define RH_TIMER(fn) \
    RH_SIGNATURE_(fn, void, rh_world *, rh_entity); \
    RH_CALLBACK_(rh_timer_##fn##_, fn, RH_CALLBACK_TIMER, NULL, NULL, 0, \
                 fn(rh_in_->world, rh_in_->entity); return true)

// void fn(rh_world *, const T *payload) may be given to rh_post. T is any type that memcpy copies
// and that holds no text or list.
#define RH_TASK(fn, T) \
    typedef T rh_payload_of_##fn; \
    RH_SIGNATURE_(fn, void, rh_world *, const rh_payload_of_##fn *); \
    RH_CALLBACK_(rh_task_##fn##_, fn, RH_CALLBACK_TASK, NULL, #T, sizeof(T), \
                 fn(rh_in_->world, RH_CAST_(const rh_payload_of_##fn *, rh_in_->value)); \
                 return true)

// void fn(rh_world *, const rh_ready *) may be given to rh_watch_fd, and is found again by its name.
// It runs between ticks, paused or not, with the main world. It changes worlds only by rh_enqueue.
#define RH_ON_READY(fn) \
    RH_SIGNATURE_(fn, void, rh_world *, const rh_ready *); \
    RH_CALLBACK_(rh_ready_##fn##_, fn, RH_CALLBACK_READY, NULL, NULL, 0, \
                 fn(rh_in_->world, RH_CAST_(const rh_ready *, rh_in_->value)); return true)

// RH_COMMAND(fn, name, help, T): bool fn(rh_world *, const T *arguments) is the console command
// "plugin:name". Its words fill T's fields in order, and a field with a default may be left out.
// Without T it is bool fn(rh_world *). It answers with rh_reply. False fails the command.
#define RH_COMMAND(fn, name, ...) RH_BY_SECOND_(RH_COMMAND_, __VA_ARGS__)(fn, name, __VA_ARGS__)

// Has the host read the JSON file at `path`, beside the plugin, into a T that rh_data(name) gives.
#define RH_DATA(name, T, path) \
    typedef T rh_data_of_##name; \
    RH_RECORD_(rh_data_file, RH_RECORD_DATA, rh_data_##name##_, #name, "" path, &rh_type_of_##T)

// Has the host read templates for rh_instantiate from the JSON file at `path`, beside the plugin.
#define RH_PREFABS(path) RH_RECORD_(rh_prefab_file, RH_RECORD_PREFABS, RH_UNIQUE_, "" path)

// clang-format on

#endif
