// How a set of modules is connected: what their ids mean, and who runs when.
//
// A load makes a whole new wiring beside the old one. Installing either cannot fail, so a load that
// fails can always go back.
#ifndef SCHEDULE_WIRING_H
#define SCHEDULE_WIRING_H

#include "plan/plan.h"
#include "schedule/module.h"

typedef struct CallbackList {
    Callback **items; // In running order.
    uint32_t count;
} CallbackList;

// An event or a service.
typedef struct Channel {
    const KeyDecl *key; // The owner's.
    rh_role role;
    uint32_t size; // Of the payload.
    CallbackList callbacks;
} Channel;

typedef struct Replacement {
    Callback *replaced;
    Callback *by;
} Replacement;

// A zeroed Wiring connects nothing.
typedef struct Wiring {
    Module **modules; // By dependency, then by name.
    uint32_t module_count;
    CallbackList systems[RH_PHASE_DRAW + 1]; // By phase.
    Replacement *replacements;               // In the plan's order.
    uint32_t replacement_count;
    // For schedule/switches.h. Each has room enough.
    Map off;      // By a system's address.
    Map replaced; // Likewise: the system that replaces it now.
    Callback **running_systems;
    CallbackList enter_observers;
    CallbackList leave_observers;
    CallbackList change_observers;
    CallbackList commands;     // By label.
    struct Indexes *indexes;   // NULL if no plugin has any.
    struct Prefabs *prefabs;   // Likewise. The wiring frees them.
    struct WiredModule *wired; // As `modules`.
    Arena arena;
} Wiring;

// `modules` are those of plan->plugins, whose components are defined already. False if out of
// memory. Free it either way.
bool wiring_make(Wiring *wiring,
                 struct Schedule *schedule,
                 const Plan *plan,
                 Module *const *modules);

// Exchanges *wiring with the schedule's.
void wiring_swap(struct Schedule *schedule, Wiring *wiring);

// For one that is not installed.
void wiring_free(Wiring *wiring, Ecs *ecs);

#endif
