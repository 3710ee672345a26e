// The compiled form of a migration: migrate.c makes it, and migrate_run.c runs it.
#ifndef TYPES_MIGRATE_STEPS_H
#define TYPES_MIGRATE_STEPS_H

#include "base/array.h"
#include "types/heap.h"
#include "types/migrate.h"
#include "types/number.h"

typedef enum StepKind {
    STEP_COPY,
    STEP_DEFAULT, // Copies from the new layout's defaults.
    STEP_NUMBER,
    STEP_CONSTANT,
    STEP_STRING,  // From here on, a step handles one element, so two are never merged.
    STEP_TO_TEXT, // From a string.
    STEP_FROM_TEXT,
    STEP_ITEMS,
} StepKind;

// What becomes of one named value of an old enum.
typedef struct ConstantRule {
    int64_t from;
    int64_t to;
    bool removed;
} ConstantRule;

// Writes one run of bytes of each new value.
typedef struct MigrationStep {
    StepKind kind;
    uint32_t from; // Offsets in the old value and the new.
    uint32_t to;
    uint32_t from_size;
    uint32_t to_size;
    uint32_t rule_count;
    const ConstantRule *rules; // By `from`, each once.
    const Type *from_type;     // Of each number in the run.
    const Type *to_type;
    struct ItemMigration *items;
} MigrationStep;

typedef ARRAY(MigrationStep) MigrationSteps;

// Turns each value of one size into one of another.
typedef struct Program {
    MigrationSteps steps; // By `to`. Together they write each byte once.
    uint32_t from_size;
    uint32_t to_size;
} Program;

// What a STEP_ITEMS does to one sequence; see match.h.
typedef struct ItemMigration {
    Program program;
    bool from_list;
    bool to_list;
    const void *defaults; // Of an item of the new list.
    Map shared;           // What long lists have become, so that values go on sharing them.
    struct ItemMigration *next;
} ItemMigration;

struct Migration {
    const Layout *from;
    const Layout *to;
    Program program;
    ItemMigration *item_migrations; // All of them, to free.
    Arena arena;
};

// The rule for a value, or NULL if it has no name.
const ConstantRule *constant_rule_find(const ConstantRule *rules, uint32_t count, int64_t value);

#endif
