// What a plugin declares, as constant data in its file. Include <rehull/abi.h>.
//
// A host refuses a level, a kind or a flag that it does not know, before any plugin code runs.
// In a struct that is shorter than the host's own, the missing members count as zero.
#ifndef REHULL_ABI_MANIFEST_H
#define REHULL_ABI_MANIFEST_H

#include "types.h"

#define RH_ABI_MAGIC 0x4c4c4852u // "RHLL"

typedef uint32_t rh_record_kind;
enum {
    RH_RECORD_PLUGIN = 1,          // rh_identity; exactly one
    RH_RECORD_DEPENDENCY = 2,      // rh_identity
    RH_RECORD_SOFT_DEPENDENCY = 3, // rh_identity
    RH_RECORD_TYPE = 4,            // rh_type
    RH_RECORD_OPTION = 5,          // rh_option
    RH_RECORD_CALLBACK = 6,        // rh_callback
    RH_RECORD_QUERY = 7,           // rh_named_query
    RH_RECORD_DATA = 8,            // rh_data_file
    RH_RECORD_USES = 9,            // rh_uses; from level 2
    RH_RECORD_INDEX = 10,          // rh_index; from level 2
    RH_RECORD_SEARCH = 11,         // rh_search; from level 2
    RH_RECORD_PREFABS = 12,        // rh_prefab_file; from level 2
};

// The head of every record. It never grows; records grow at their own end.
typedef struct rh_record {
    uint32_t struct_size; // Of the whole record.
    rh_record_kind kind;
    const char *file; // May be null.
    uint32_t line;
    uint32_t sequence; // Orders records that share a line.
} rh_record;

// A plugin and its version, or a dependency and the range of versions that satisfy it.
typedef struct rh_identity {
    rh_record record;
    const char *name;
    const char *version;
} rh_identity;

typedef struct rh_field {
    const char *declarator; // "max" or "title[12]". The name ends at the first '[' or space.
    const struct rh_type *type;
    // `size` bytes, in which a text is a pointer to a C string and a list is zero. Null: the
    // defaults of `type`, or else zero.
    const void *default_value;
    uint32_t offset;
    uint32_t size; // Of all elements together.
} rh_field;

typedef struct rh_constant {
    const char *name;
    int64_t value;
} rh_constant;

// What a type with a key is for. Zero: it has no key.
typedef uint32_t rh_role;
enum {
    RH_ROLE_COMPONENT = 1,
    RH_ROLE_EVENT = 2,
    RH_ROLE_SERVICE = 3,
};

// Each translation unit that sees a declaration may have its own copy, with its own slot. A type
// with a key must be listed in the manifest; any other need only be reachable.
typedef struct rh_type {
    rh_record record;
    const char *name;           // As spelt in the source.
    const char *key;            // "plugin:name", or null.
    rh_id *id;                  // A writable slot, filled before any callback. Null without a key.
    const struct rh_type *base; // The integer type that stores an enum, or a list's item.
    const void *members;        // rh_field for a struct, by offset; rh_constant for an enum.
    uint32_t member_count;
    uint32_t member_stride;
    rh_kind kind;
    rh_role role;
    uint32_t size;
    uint32_t align;
} rh_type;

// Says that the plugin's code uses this copy of a keyed type only if the type's name is in the
// list. A plugin is not bound to another's key if no copy is used, and no callback or query names
// it.
typedef struct rh_uses {
    rh_record record;
    const rh_type *type;
    const char *names; // Strings that follow each other, each ended by a NUL.
    const char *names_end;
} rh_uses;

// What becomes of a relation's source when its target dies.
typedef uint32_t rh_relation_rule;
enum {
    RH_DESTROY_WITH_TARGET = 1,
    RH_REMOVE_WITH_TARGET = 2,
};

typedef uint32_t rh_option_kind;
enum {
    RH_OPTION_MIGRATE = 1,
    RH_OPTION_TRANSIENT = 2,
    RH_OPTION_OWNER_WRITES = 3,
    RH_OPTION_VERSION = 4, // Uses `value`.
    RH_OPTION_RENAMED =
        5, // Uses `old_name` and `new_name`: of a field, or from level 2 of a constant.
    RH_OPTION_TRANSIENT_ENTITY = 6, // From level 2.
    // From level 2. `value` is an rh_relation_rule, and the type has just the fields `rh_entity
    // target` and `uint64_t order`. It is part of the layout, so it counts in every plugin.
    RH_OPTION_RELATION = 7,
    RH_OPTION_RENAMED_KEY = 8,   // From level 2. `old_name` is the component's former key.
    RH_OPTION_RENAMED_TIMER = 9, // From level 2. Uses `old_name` and `new_name`, and no `type`.
};

typedef struct rh_option {
    rh_record record;
    const rh_type *type;
    rh_option_kind kind;
    uint32_t value;
    const char *old_name;
    const char *new_name;
} rh_option;

// A list of terms matches an entity when all its terms and groups do.
typedef uint32_t rh_term_kind;
enum {
    // These use `type`, a component.
    RH_TERM_READ = 1,
    RH_TERM_WRITE = 2,
    RH_TERM_NONE = 3,
    RH_TERM_OPTIONAL_READ = 4, // The optional kinds stand outside any group.
    RH_TERM_OPTIONAL_WRITE = 5,

    RH_TERM_TAGGED = 6, // Has the string tag `text`.

    // A group runs to its RH_TERM_END, and matches when all, any or none of its members do.
    RH_TERM_ALL = 7,
    RH_TERM_ANY = 8,
    RH_TERM_NOT = 9,
    RH_TERM_END = 10,

    // These say how a callback runs, not what it matches. They stand outside any group.
    RH_TERM_BEFORE = 11,        // Systems. `text` is "plugin" or "plugin:system".
    RH_TERM_AFTER = 12,         // Likewise.
    RH_TERM_PARALLEL = 13,      // Systems.
    RH_TERM_PRIORITY = 14,      // Handlers. A higher `value` runs earlier.
    RH_TERM_REPLACES = 15,      // Systems, from level 2. `text` is "plugin:system".
    RH_TERM_TARGETS_FIRST = 16, // Systems, from level 2. `type` is a relation.
};

typedef struct rh_term {
    const rh_type *type;
    const char *text;
    rh_term_kind kind;
    int32_t value;
} rh_term;

// For each kind: what its record uses; what its rh_invocation holds besides `world`; what a result
// of false does. Where that is not said, the result is ignored.
typedef uint32_t rh_callback_kind;
enum {
    RH_CALLBACK_LOAD = 1,     // At most one. Gets `reason`. False refuses the load.
    RH_CALLBACK_UNLOAD = 2,   // At most one.
    RH_CALLBACK_WORLD = 3,    // At most one. Gets `reason`.
    RH_CALLBACK_SYSTEM = 4,   // Uses `terms`, and `value` as the phase. Gets `batch`.
    RH_CALLBACK_ENTER = 5,    // Uses `terms`. Gets `entity`, a `batch` of it, an rh_cause `reason`.
    RH_CALLBACK_LEAVE = 6,    // Likewise.
    RH_CALLBACK_CHANGE = 7,   // Uses `type`. Gets `entity`, `previous` and `value`.
    RH_CALLBACK_HANDLER = 8,  // Uses `type` and `terms`. Gets `entity` and `value`. False cancels.
    RH_CALLBACK_TIMER = 9,    // Gets `entity`.
    RH_CALLBACK_TASK = 10,    // Uses `value` as the size of the payload, and from level 2 `text`,
                              // if any, as the name of its type. Gets `value`.
    RH_CALLBACK_SERVICE = 11, // Uses `type`. Gets `value`. False fails the call.
    RH_CALLBACK_COMMAND = 12, // Uses `text` as help, and `type` if any. Gets `value`. False fails.
    RH_CALLBACK_CONVERT = 13, // Uses `type`. Gets `entity`, `value`, and the old layout version as
                              // `reason`. False fails the load. From level 2, a `value` above zero
                              // is one more than the only version that it converts from.
    RH_CALLBACK_READY = 14,   // From level 2. Gets an rh_ready as `value`.
};

// Within a plugin, callbacks are ordered by file name without its directory, then by line.
typedef struct rh_callback {
    rh_record record;
    const char *name;
    bool (*run)(rh_invocation *invocation);
    const rh_type *type;
    const char *text;
    const rh_term *terms;
    uint32_t term_count;
    uint32_t term_stride;
    rh_callback_kind kind;
    uint32_t value;
    const char *function; // From level 2: its name in the source, for rh_search. Null: `name`.
} rh_callback;

typedef struct rh_named_query {
    rh_record record;
    const char *name;
    rh_query *id; // A writable slot, filled before any callback.
    const rh_term *terms;
    uint32_t term_count;
    uint32_t term_stride;
} rh_named_query;

// A JSON file that the host reads into a struct, and again whenever it changes.
typedef struct rh_data_file {
    rh_record record;
    const char *name;
    const char *path; // From the folder of the plugin's source, or of its shared object.
    const rh_type *type;
} rh_data_file;

// A JSON file of templates for entities, which the host reads again whenever it changes.
typedef struct rh_prefab_file {
    rh_record record;
    const char *path; // As a data file's.
} rh_prefab_file;

// An index on a component: by the value of one field, or by distance in two or three.
typedef struct rh_index {
    rh_record record;
    const rh_type *type;
    const char *text; // The fields' names, for messages.
    uint32_t field_count;
    uint32_t offsets[3];
    uint32_t sizes[3];
    uint32_t reserved; // Zero.
} rh_index;

#define RH_SEARCH_BY_DISTANCE UINT32_MAX

// Says that a function may search an index. Before a system that may do so writes the component,
// the host copies the fields. If the function is a callback of the record's own file, no other
// system may. A name "?T" in the list of an rh_uses says that any function may search T's indexes.
typedef struct rh_search {
    rh_record record;
    const rh_type *type;
    const char *function; // May be null.
    uint32_t field;       // Its offset, or RH_SEARCH_BY_DISTANCE.
    uint32_t reserved;    // Zero.
} rh_search;

// The type of rh_plugin. The records are in no order, and may repeat or be null.
typedef struct rh_manifest {
    uint32_t magic;
    uint32_t struct_size;
    uint32_t abi_level;
    uint32_t flags; // Zero.
    const rh_record *const *records;
    const rh_record *const *records_end;
} rh_manifest;

#endif
