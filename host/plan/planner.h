// What the stages of plan_make share. Each stage returns false only if out of memory.
#ifndef PLAN_PLANNER_H
#define PLAN_PLANNER_H

#include "plan/plan.h"

// The plugin of one name, before and after the load.
typedef struct PlannedPlugin {
    const char *name;
    const PluginDecl *before; // NULL if it is not loaded.
    const PluginDecl *after;  // NULL if it leaves.
    bool is_incoming;
    uint32_t position; // In Plan.plugins, once that is made.
} PlannedPlugin;

// A plugin needs another, which will not be there.
typedef struct Need {
    const PlannedPlugin *planned;
    const char *what;  // The name that it depends on, or the key that it is bound to.
    const char *range; // NULL for a key.
} Need;

typedef ARRAY(Need) Needs;

typedef struct Planner {
    const PlanInput *input;
    Plan *plan;
    PlannedPlugin *plugins; // By name.
    uint32_t plugin_count;
    Needs needs;
    uint32_t cause_count;
    bool is_final; // Loading other plugins with these would not end the refusal.
    Text overflow; // Receives and discards the causes past the most that are shown.
} Planner;

// The load replaces, adds or removes the plugin.
static inline bool plugin_changes(const PlannedPlugin *planned)
{
    return planned->is_incoming || !planned->after;
}

// What goes before an item of a list such as "a, b and c".
static inline const char *list_separator(uint32_t index, uint32_t count)
{
    return !index ? "" : index + 1 < count ? ", " : " and ";
}

// The name is all of `text`, or what comes before its colon. NULL if there is no such plugin.
PlannedPlugin *planner_find(const Planner *planner, const char *text);

// Refuses the load, and gives the text to which the cause's lines go. Each starts with "\n  ".
Text *planner_refuse(Planner *planner);
// The same, for a cause that loading other plugins with these would not remove.
Text *planner_refuse_for_good(Planner *planner);
void refusal_add_changes(Text *refusal, const char *const *changes, uint32_t count);

// Both take a name as planner_find does.
bool planner_add_partner(Planner *planner, const char *text);
bool planner_add_unchecked(Planner *planner, const char *text);

// Adds an item for each key that a changing plugin owns or owned.
bool plan_verdicts(Planner *planner);
// Checks each binder against its key's owner. Needs the items sorted, and may add to their end.
bool plan_bindings(Planner *planner);
// Checks the dependencies, and makes Plan.plugins.
bool plan_dependencies(Planner *planner);
// Refuses the load for the missing plugins that plan_bindings and plan_dependencies found.
void plan_absences(Planner *planner);
// Checks each RH_REPLACES, and makes Plan.replacements.
bool plan_replacements(Planner *planner);
// Makes Plan.systems.
bool plan_systems(Planner *planner);
// Adds to Plan.warnings for declarations that do nothing.
void plan_warnings(Planner *planner);

#endif
