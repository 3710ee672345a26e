// The values that pass between the host and a plugin. Include <rehull/abi.h>.
//
// A struct that starts with struct_size may grow at its end; the others never change.
#ifndef REHULL_ABI_TYPES_H
#define REHULL_ABI_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A host runs plugins of its own level and of every lower one.
#define RH_ABI_LEVEL 2u

// An index and a generation. It survives reloads and saves, and dies with its entity. Zero is none.
typedef uint64_t rh_entity;

// One of a plugin's keyed types, or one of its queries. The host writes these into the slots that
// the manifest names. They mean nothing to another plugin or another build. Zero is none.
typedef uint32_t rh_id;
typedef uint32_t rh_query;

// Every host has these two worlds. The holder runs no systems.
#define RH_MAIN_WORLD "main"
#define RH_HOLDER_WORLD "holder"

// The name of the entity that holds a world's singletons.
#define RH_SINGLETONS "singletons"

// One world, as one build of one plugin may use it. This is the head of a larger object, so never
// copy it. The pointer is good for as long as the build's code is, except in a parallel system,
// whose batch has a world of its own.
typedef struct rh_world {
    const struct rh_api *api;
} rh_world;

// A run of entities that match a query. It is valid until the callback that received it returns.
typedef struct rh_batch {
    uint32_t struct_size;
    uint32_t count;
    rh_world *world;
    const rh_entity *entities;
    float dt; // Seconds a tick.
    uint32_t reserved;
} rh_batch;

// A checked reference to one component of one entity. Only the host interprets the members.
// All zero is a stale reference.
typedef struct rh_ref {
    rh_entity entity;
    uint64_t stamp;
    uint32_t component;
    uint32_t reserved;
} rh_ref;

// A component for a new entity.
typedef struct rh_value {
    const void *data; // One value for each entity. Null: the component's defaults.
    rh_id id;
    uint32_t reserved; // Zero.
} rh_value;

// The one argument of every callback. rh_callback_kind says which members are set.
typedef struct rh_invocation {
    uint32_t struct_size;
    uint32_t reason;
    rh_world *world;
    rh_entity entity;
    rh_batch *batch;
    void *value;
    const void *previous;
} rh_invocation;

// The parts of a tick, in the order that they run.
typedef uint32_t rh_phase;
enum {
    RH_PHASE_PRE_TICK = 1,
    RH_PHASE_TICK = 2,
    RH_PHASE_POST_TICK = 3,
    RH_PHASE_DRAW = 4,
};

typedef uint32_t rh_load_reason;
enum {
    RH_LOAD_FIRST = 1,    // This data has never met this plugin.
    RH_LOAD_RELOAD = 2,   // An earlier build ran in this process.
    RH_LOAD_RESTORED = 3, // The data comes from a save that had met this plugin.
    RH_LOAD_RESUMED = 4,  // This build is back after a failed load or a rollback.
};

// Why the unload hook runs.
typedef uint32_t rh_unload_reason;
enum {
    RH_UNLOAD_RELOAD = 1,  // Another build follows, by a reload or a rollback.
    RH_UNLOAD_REMOVED = 2, // None follows, and what the plugin has kept is forgotten.
    RH_UNLOAD_REWIND = 3,  // A build follows, on an earlier world.
    RH_UNLOAD_END = 4,     // The host ends.
};

// Why an entity entered or left an observer's query.
typedef uint32_t rh_cause;
enum {
    RH_CAUSE_SPAWNED = 1,
    RH_CAUSE_ADDED = 2,   // It gained a component.
    RH_CAUSE_REMOVED = 3, // It lost one.
    RH_CAUSE_DESTROYED = 4,
    RH_CAUSE_ARRIVED = 5,  // From another world.
    RH_CAUSE_DEPARTED = 6, // To another world.
    RH_CAUSE_RESTORED = 7, // From a save.
    RH_CAUSE_EXISTING = 8, // It was already there, and the plugin asked for a replay.
};

// What a load does to a component's data.
typedef uint32_t rh_verdict;
enum {
    RH_VERDICT_NEW = 1,
    RH_VERDICT_KEEP = 2,
    RH_VERDICT_DROP = 3,
    RH_VERDICT_MIGRATE = 4,
    RH_VERDICT_REFUSE = 5,
    RH_VERDICT_ORPHAN = 6,
};

typedef uint32_t rh_log_level;
enum {
    RH_LOG_INFO = 1,
    RH_LOG_WARNING = 2,
    RH_LOG_ERROR = 3,
};

// Why a call failed. The console spells these in lower case, without the prefix.
typedef uint32_t rh_error;
enum {
    RH_OK = 0,
    RH_ERROR_NO_ENTITY = 1,    // The handle is dead, was never issued, or is another world's.
    RH_ERROR_ABSENT = 2,       // The entity lacks the component.
    RH_ERROR_STALE = 3,        // The reference's table has changed, or a text or list is gone.
    RH_ERROR_NO_OWNER = 4,     // The plugin that owns the key is not loaded, or not running.
    RH_ERROR_DENIED = 5,       // Only the component's owner may do this.
    RH_ERROR_MISUSE = 6,       // The call is wrong, or is not allowed here.
    RH_ERROR_NOT_FOUND = 7,    // Nothing has that name.
    RH_ERROR_TAKEN = 8,        // Something already has that name.
    RH_ERROR_BAD_VALUE = 9,    // A text or a value is malformed or out of range.
    RH_ERROR_LIMIT = 10,       // A stated limit would be passed.
    RH_ERROR_NO_MEMORY = 11,   // The system refused an allocation.
    RH_ERROR_CANCELLED = 12,   // A handler cancelled the event, or a callback returned false.
    RH_ERROR_FAULT = 13,       // The callback faulted.
    RH_ERROR_IO = 14,          // A file or a process could not be used.
    RH_ERROR_BAD_PLUGIN = 15,  // The file does not compile, or is not a plugin that can load.
    RH_ERROR_REFUSED = 16,     // The load conflicts with what is loaded.
    RH_ERROR_LOAD_FAILED = 17, // The load began, failed and was undone.
    RH_ERROR_BAD_SAVE = 18,    // The save is damaged, or of a newer format.
    RH_ERROR_USAGE = 19,       // A console command is unknown or has wrong arguments.
    RH_ERROR_EXPECTATION = 20, // The console's `expect` found something else.
    RH_ERROR_DIVERGED = 21,    // A replay did not give what was recorded.
};

typedef uint32_t rh_kind;
enum {
    RH_KIND_BOOL = 1,
    RH_KIND_CHAR = 2,
    RH_KIND_INT = 3,
    RH_KIND_UINT = 4,
    RH_KIND_FLOAT = 5,
    RH_KIND_ENTITY = 6,
    RH_KIND_ENUM = 7,
    RH_KIND_STRUCT = 8,
    RH_KIND_TAG = 9,
    RH_KIND_TEXT = 10, // From level 2. A text and a list are each a uint64_t handle.
    RH_KIND_LIST = 11,
};

// As the length of a string: it ends at its first NUL.
#define RH_UNTIL_NUL UINT64_MAX

#endif
