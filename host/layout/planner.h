// What the stages of plan_make share. Each stage returns false only if out of memory.
#ifndef LAYOUT_PLANNER_H
#define LAYOUT_PLANNER_H

#include "layout/plan.h"

// One name of a plugin, before and after the load.
typedef struct Seat {
    const char *name;
    const PluginDecl *before; // NULL if it is not loaded.
    const PluginDecl *after;  // NULL if it leaves.
    bool is_incoming;
    uint32_t position; // In Plan.plugins, once that is made.
} Seat;

typedef struct Planner {
    const PlanInput *input;
    Plan *plan;
    Seat *seats; // By name.
    uint32_t seat_count;
    uint32_t cause_count;
    bool is_hopeless; // No partner can cure some cause of the refusal.
    Text overflow;    // Takes the words of causes that are too many to show.
} Planner;

// The load replaces, adds or removes the plugin.
static inline bool seat_changes(const Seat *seat)
{
    return seat->is_incoming || !seat->after;
}

// The name is all of `text`, or what comes before its colon. NULL if there is no such plugin.
Seat *planner_find(const Planner *planner, const char *text);

// Refuses the load, and gives the text to which the cause's lines go. Each starts with "\n  ".
Text *planner_refuse(Planner *planner);
// The same, for a cause that no partner can cure.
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
// Makes Plan.systems.
bool plan_systems(Planner *planner);

#endif
