// Decides what a load would do, from declarations alone. It sees no row counts, but see
// PlanInput.has_values. `check`, a live reload and the opening of a save all ask it, so they cannot
// disagree.
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "base/strings.h"
#include "plan/declaration.h"

#include <jansson.h>

typedef enum LayoutPolicy {
    POLICY_DROP,
    POLICY_MIGRATE,
    POLICY_REFUSE,
} LayoutPolicy;

// "drop", "migrate" or "refuse".
const char *policy_name(LayoutPolicy policy);

// A component whose values may exist although no loaded plugin owns it.
typedef struct StoredKey {
    const char *key;
    Layout *layout;
} StoredKey;

typedef struct PlanInput {
    const PluginDecl *const *loaded;
    uint32_t loaded_count;
    const StoredKey *orphans;
    uint32_t orphan_count;
    const PluginDecl *const *incoming; // Each replaces its namesake, if one is loaded.
    uint32_t incoming_count;
    const char *const *leaving; // Names of loaded plugins to unload.
    uint32_t leaving_count;
    LayoutPolicy policy;
    // `incoming` are the previous builds. Each changed layout migrates, whatever the policy, the
    // options and the versions say; RH_RENAMED is read backwards; no conversion is used. What the
    // load kept is kept.
    bool rollback;
    // `loaded` may not be all that there is: a missing owner or dependency is listed as unchecked.
    bool partial;
    // Whether any entity has the component. It is asked only to tell whether a former key's values
    // have an empty key to move to, and whether a transient component has any orphans. If it is
    // NULL, every component is taken to have values.
    bool (*has_values)(const void *user, const char *key);
    const void *user;
} PlanInput;

// One for each key that an incoming plugin owns, that a replaced or leaving plugin owned, or that
// causes a refusal.
typedef struct PlanItem {
    const char *key;
    const char *former_key; // Whose values move to `key`, or NULL. `old_layout` is theirs.
    rh_role role; // The new one. If a component's key takes another role, it is `orphan` too.
    rh_verdict verdict;
    Layout *old_layout;         // NULL if new.
    Layout *new_layout;         // NULL if orphan.
    const KeyDecl *declaration; // The new owner's. NULL if orphan.
    bool was_orphan;            // The old layout came from `orphans`.
    bool loses;                 // A drop, a migration that can lose information, or a conversion.
    bool converts;              // The verdict is migrate, and the owner's conversion runs.
    const char *const *changes; // Lines such as "+ regen  f32 at offset 8".
    uint32_t change_count;
} PlanItem;

// The key that the item's values have before the load.
static inline const char *plan_item_stored_key(const PlanItem *item)
{
    return item->former_key ? item->former_key : item->key;
}

typedef struct PlannedSystem {
    uint32_t plugin;   // Index into Plan.plugins.
    uint32_t callback; // Index into that plugin's callbacks.
} PlannedSystem;

static inline bool planned_system_equal(PlannedSystem a, PlannedSystem b)
{
    return a.plugin == b.plugin && a.callback == b.callback;
}

enum {
    MAX_REPLACEMENTS = 1024 // Among all the plugins that are loaded.
};

typedef struct PlannedReplacement {
    PlannedSystem replaced;
    PlannedSystem by;
} PlannedReplacement;

// It borrows from the input, which must outlast it.
typedef struct Plan {
    ARRAY(PlanItem) items; // By key.
    bool refused;
    bool loses;
    // Each cause, with plugins and fields, and what to do. Every line is indented, and the last has
    // no newline.
    Text refusal;
    // The plugins that the refusal involves and that are not incoming: a new build of them, or
    // their arrival, might cure it. Empty if nothing but another incoming build can.
    ARRAY(const char *) partners;
    ARRAY(const char *) unchecked; // Names of plugins; see PlanInput.partial.
    // Unless refused: every plugin that is there afterwards, by dependency and then by name, and
    // all their systems, by phase and in running order.
    ARRAY(const PluginDecl *) plugins;
    ARRAY(PlannedSystem) systems;
    // A system that replaces another comes here as `replaced` before it comes as `by`.
    ARRAY(PlannedReplacement) replacements;
    Strings warnings;
    Arena arena;
} Plan;

// False only if out of memory. Free the plan either way.
bool plan_make(const PlanInput *input, Plan *plan);
void plan_free(Plan *plan);

// The item that takes over the values of that key, or NULL.
const PlanItem *plan_find_successor(const Plan *plan, const char *former_key);

// A migration that loses one field and gains another, as a rename without RH_RENAMED does.
bool plan_item_may_hide_rename(const PlanItem *item);
#define RENAME_ADVICE "if a field was renamed, RH_RENAMED(T, old, new) carries its values over"

// {"key", "role", "verdict", "old_hash", "new_hash", "loss", "changes"}, and any "former_key".
// NULL if out of memory.
json_t *plan_item_to_json(const PlanItem *item);

#endif
