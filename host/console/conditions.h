// The conditions after `where` in a query: KEY.FIELD OPERATOR VALUE, joined by `and`.
#ifndef CONSOLE_CONDITIONS_H
#define CONSOLE_CONDITIONS_H

#include "console/call.h"

// A field of a component, or a part of one, as "KEY.PATH" spells it.
typedef struct FieldPath {
    Component *component;
    const char *path;
} FieldPath;

// Reads the key of argument `at`, and leaves the path unchecked.
bool call_field_path(CommandCall *call, uint32_t at, FieldPath *field);

typedef struct Condition {
    Component *component;
    Field field;       // Its offset is from the start of the component.
    const void *value; // Of the field.
    unsigned accepted; // The outcomes of a comparison that pass.
} Condition;

typedef struct Conditions {
    const Condition *items;
    uint32_t count;
} Conditions;

// Reads the arguments from `first` to before `end`, which follow the `where`.
bool conditions_read(CommandCall *call, uint32_t first, uint32_t end, Conditions *conditions);

// The table must have each condition's component.
bool conditions_hold(const Ecs *ecs, Conditions conditions, const Table *table, uint32_t row);

#endif
