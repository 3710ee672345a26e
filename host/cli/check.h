// What the parts of `rehull check` share.
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include "cli/declared.h"

// A component's values, or a timer's pending calls, that nothing would own after the load.
typedef struct Ownerless {
    const char *name; // A key, or "plugin:timer".
    bool is_timer;
    bool is_counted;
    uint64_t count;
    const char *successor; // A name that is new in the same plugin and may be its new one, or NULL.
} Ownerless;

typedef struct Check {
    Declared old;
    Declared new;
    LayoutPolicy policy;
    bool strict;
    Plan plan;
    ARRAY(Ownerless) ownerless;
} Check;

// The plugin whose name starts the key, or NULL.
const PluginDecl *declared_owner(const Declared *declared, const char *key);

// How many entities have the component. Zero if OLD has no counts.
uint64_t check_values(const Check *check, const char *key);
// The role under which the item is listed.
rh_role check_role(const Check *check, const PlanItem *item);

// These add to a plan that has been made. False if out of memory.
bool check_find_ownerless(Check *check);
bool check_data_files(Check *check);

// Prints the report, and gives the exit status.
int check_report(const Check *check, bool as_json);

#endif
