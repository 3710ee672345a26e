// All that one build of a plugin declares, as plain data that needs none of its code.
#ifndef PLAN_DECLARATION_H
#define PLAN_DECLARATION_H

#include "plan/terms.h"
#include "types/type.h"

typedef struct DependencyDecl {
    const char *name;
    const char *range;
    bool soft;
} DependencyDecl;

enum {
    MAX_FORMER_NAMES = 64, // Of one key or timer.
    LAST_OPTION = RH_OPTION_RENAMED_TIMER,
};

typedef struct FormerNames {
    const char **items;
    uint32_t count;
} FormerNames;

typedef uint32_t OptionSet;

static inline OptionSet option_bit(rh_option_kind kind)
{
    return 1u << kind;
}

// A component, an event or a service.
typedef struct KeyDecl {
    const char *key;
    rh_role role;
    Layout *layout;
    bool unused; // It is another's, and the build only declares it, so it is not bound to it.
    // Options that the build gives although only the owner's count, and those of them that do not
    // stand in a header.
    OptionSet ignored;
    OptionSet ignored_outside_headers;
    bool owned; // The key's prefix is this plugin's name. Only then are the rest ever set.
    bool migrate;
    bool converts; // It has a conversion that names no version.
    bool transient;
    bool transient_entity; // It is then transient too.
    bool owner_writes;
    bool searched; // Any function may search its indexes, whoever owns it.
    FormerNames former_keys;
} KeyDecl;

// An RH_BEFORE or RH_AFTER.
typedef struct OrderDecl {
    bool before;
    const char *plugin;
    const char *system; // NULL for all of that plugin's systems.
} OrderDecl;

typedef struct CallbackDecl {
    rh_callback_kind kind;
    const char *name;
    const char *function; // Its name in the source. NULL in a baseline.
    const char *file;     // Without its folder. Never NULL.
    uint32_t line;
    uint64_t address; // Of its function, from the image's base.
    const char *key;  // Of a change observer, a handler, a service or a conversion.
    Terms terms;      // Of a system, an enter or leave observer, or a handler.

    rh_phase phase;
    bool parallel;
    const char *targets_first; // A relation's key, or NULL.
    const OrderDecl *orders;
    uint32_t order_count;
    const char *const *replaces; // Each is "plugin:system".
    uint32_t replaces_count;

    int32_t priority;         // Of a handler.
    uint32_t payload_size;    // Of a task.
    const char *help;         // Of a command.
    Layout *arguments;        // Of a command. NULL if it takes none.
    FormerNames former_names; // Of a timer.
    bool has_from_version;    // Of a conversion.
    uint32_t from_version;
} CallbackDecl;

typedef struct QueryDecl {
    const char *name;
    Terms terms;
} QueryDecl;

// An RH_DATA, or an RH_PREFABS. That has no layout, and its name is "./" and its path.
typedef struct DataDecl {
    const char *name;
    const char *path;
    Layout *layout;
} DataDecl;

// A number, a string or a text somewhere in a component.
typedef struct IndexedField {
    const Type *type; // Of a string, that of its chars.
    uint32_t offset;
    uint32_t size;
    bool is_string; // Or a text.
} IndexedField;

// An RH_INDEX or an RH_SPATIAL.
typedef struct IndexDecl {
    rh_id id;
    const char *text; // Its fields, as the source spells them.
    bool is_spatial;
    uint32_t field_count;
    IndexedField fields[3];
} IndexDecl;

#define ANY_INDEX (RH_SEARCH_BY_DISTANCE - 1)

// Says that a system's code may search an index.
typedef struct SearchDecl {
    rh_id id;
    uint32_t field;     // As rh_search's, or ANY_INDEX.
    const char *system; // NULL for any of the plugin's.
} SearchDecl;

// Immutable once made. Its arena holds it and all that it points to, and it retains its layouts.
typedef struct PluginDecl {
    const char *name;
    const char *version;
    uint32_t abi_level;
    const DependencyDecl *dependencies; // By name, each once.
    uint32_t dependency_count;
    const KeyDecl *keys; // By key, each once. The rh_id of keys[i] is i + 1.
    uint32_t key_count;
    const CallbackDecl *callbacks; // By file name, line and sequence.
    uint32_t callback_count;
    const QueryDecl *queries; // The rh_query of queries[i] is i + 1.
    uint32_t query_count;
    const DataDecl *data; // By name, each once.
    uint32_t data_count;
    const IndexDecl *indexes; // Each once. An index is never stored, so a baseline has none.
    uint32_t index_count;
    const SearchDecl *searches;
    uint32_t search_count;
    Arena arena;
} PluginDecl;

// Releases its layouts, which may be NULL in a half-made one, and its arena. NULL does nothing.
void plugin_decl_free(PluginDecl *plugin);

const KeyDecl *plugin_decl_find_key(const PluginDecl *plugin, const char *key);

bool plugin_decl_has_prefabs(const PluginDecl *plugin);

// Whether two indexes on one component have the same fields.
bool index_decls_match(const IndexDecl *a, const IndexDecl *b);

// The timer that has that name or had it, or NULL.
const CallbackDecl *plugin_decl_find_timer(const PluginDecl *plugin, const char *name);

// The conversion that names that version, or else the one that names none, or else NULL.
const CallbackDecl *
plugin_decl_find_conversion(const PluginDecl *plugin, const char *key, uint32_t version);

// Such as "RH_MIGRATE". NULL unless the option counts only in a component's owner.
const char *owner_option_name(rh_option_kind kind);

// Words for messages and JSON: "load hook", "pre_tick", "optional_read", "component", "keep".
const char *callback_kind_name(rh_callback_kind kind);
const char *phase_name(rh_phase phase);
const char *term_kind_name(rh_term_kind kind);
const char *role_name(rh_role role);
const char *verdict_name(rh_verdict verdict);

#endif
