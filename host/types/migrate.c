// Compiles a migration to a flat list of steps. The new type is walked in order of offset, so steps
// that continue each other can merge as they come, and the gaps between them take the defaults.
#include "base/sort.h"
#include "types/match.h"
#include "types/migrate_steps.h"

typedef struct Compiler {
    bool backwards;
    Migration *migration;
} Compiler;

// Where a part starts in the old value and in the new.
typedef struct Offsets {
    uint32_t from;
    uint32_t to;
} Offsets;

static bool
compile_field(Compiler *compiler, const Field *from, const Field *to, MigrationSteps *steps);

static bool continues(const MigrationStep *last, const MigrationStep *next)
{
    return last->kind == next->kind && last->kind < STEP_STRING &&
           last->from + last->from_size == next->from && last->to + last->to_size == next->to &&
           last->from_type == next->from_type && last->to_type == next->to_type;
}

static bool add_step(MigrationSteps *steps, MigrationStep step)
{
    if (!steps->count || !continues(&steps->items[steps->count - 1], &step))
        return array_push(steps, step);
    MigrationStep *last = &steps->items[steps->count - 1];
    last->from_size += step.from_size;
    last->to_size += step.to_size;
    return true;
}

static int compare_rules(const void *left, const void *right)
{
    const ConstantRule *a = left;
    const ConstantRule *b = right;
    return COMPARE(a->from, b->from);
}

const ConstantRule *constant_rule_find(const ConstantRule *rules, uint32_t count, int64_t value)
{
    return bsearch(&(ConstantRule){.from = value}, rules, count, sizeof *rules, compare_rules);
}

// A value with several names follows the first of them that is still there.
static bool compile_rules(Compiler *compiler, const Type *from, const Type *to, MigrationStep *step)
{
    ConstantRule *rules =
        arena_new(&compiler->migration->arena, ConstantRule, from->constant_count);
    if (!rules)
        return false;
    for (uint32_t i = 0; i < from->constant_count; i++)
        rules[i] = (ConstantRule){.from = from->constants[i].value, .removed = true};
    qsort(rules, from->constant_count, sizeof *rules, compare_rules);
    uint32_t count = 0;
    for (uint32_t i = 0; i < from->constant_count; i++) {
        if (!count || rules[count - 1].from != rules[i].from)
            rules[count++] = rules[i];
    }
    for (uint32_t i = 0; i < from->constant_count; i++) {
        const Constant *now = match_constant(&from->constants[i], to, !compiler->backwards);
        ConstantRule *rule =
            &rules[constant_rule_find(rules, count, from->constants[i].value) - rules];
        if (now && rule->removed)
            *rule = (ConstantRule){.from = rule->from, .to = now->value};
    }
    step->rules = rules;
    step->rule_count = count;
    return true;
}

// Whether the rules leave every value as it is, as they do when constants were only added.
static bool changes_nothing(const MigrationStep *step)
{
    bool same =
        step->from_size == step->to_size && step->from_type->is_signed == step->to_type->is_signed;
    for (uint32_t i = 0; same && i < step->rule_count; i++)
        same = !step->rules[i].removed && step->rules[i].from == step->rules[i].to;
    return same;
}

static bool
compile_fields(Compiler *compiler, const Type *from, const Type *to, MigrationSteps *steps)
{
    FieldMatch match;
    if (!match_fields(from, to, compiler->backwards, &match))
        return false;
    bool compiled = true;
    for (uint32_t i = 0; compiled && i < to->field_count; i++) {
        if (match.sources[i] != NO_FIELD)
            compiled =
                compile_field(compiler, &from->fields[match.sources[i]], &to->fields[i], steps);
    }
    field_match_free(&match);
    return compiled;
}

static uint32_t element_size(const Field *field)
{
    return field_string_size(field) ? field_string_size(field) : field->type->size;
}

// The steps for one element, or one string, at offset zero.
static bool
compile_element(Compiler *compiler, const Field *from, const Field *to, MigrationSteps *steps)
{
    const MigrationStep copy = {.kind = STEP_COPY,
                                .from_size = element_size(from),
                                .to_size = element_size(to)};
    MigrationStep step = copy;
    step.from_type = from->type;
    step.to_type = to->type;
    switch (match_elements(from, to)) {
    case CARRY_NOTHING:
        return true;
    case CARRY_FIELDS:
        return compile_fields(compiler, from->type, to->type, steps);
    case CARRY_BYTES:
        return !copy.to_size || add_step(steps, copy);
    case CARRY_STRING:
        step.kind = STEP_STRING;
        return add_step(steps, step.from_size == step.to_size ? copy : step);
    case CARRY_TEXT:
        step.kind = field_string_size(from) ? STEP_TO_TEXT : STEP_FROM_TEXT;
        return add_step(steps, step);
    case CARRY_CONSTANT:
        step.kind = STEP_CONSTANT;
        return compile_rules(compiler, from->type, to->type, &step) &&
               add_step(steps, changes_nothing(&step) ? copy : step);
    default:
        step.kind = STEP_NUMBER;
        return add_step(steps, step);
    }
}

// An element's steps, to be repeated for each index that both arrays have.
typedef struct Repetition {
    const Field *from;
    const Field *to;
    MigrationSteps element;
    MigrationSteps *steps;
} Repetition;

// `sizes` are those of the slices that start at `at`.
static bool repeat(const Repetition *repetition, uint32_t dimension, Offsets at, Offsets sizes)
{
    if (dimension >= repetition->from->dimension_count &&
        dimension >= repetition->to->dimension_count) {
        for (uint32_t i = 0; i < repetition->element.count; i++) {
            MigrationStep step = repetition->element.items[i];
            step.from += at.from;
            step.to += at.to;
            if (!add_step(repetition->steps, step))
                return false;
        }
        return true;
    }
    uint32_t from_bound = element_bound(repetition->from, dimension);
    uint32_t to_bound = element_bound(repetition->to, dimension);
    Offsets strides = {sizes.from / from_bound, sizes.to / to_bound};
    for (uint32_t i = 0; i < from_bound && i < to_bound; i++) {
        Offsets item = {at.from + i * strides.from, at.to + i * strides.to};
        if (!repeat(repetition, dimension + 1, item, strides))
            return false;
    }
    return true;
}

static bool
compile_program(Compiler *compiler, const Field *from, const Field *to, Program *program);

static uint32_t sequence_size(const Sequence *sequence)
{
    return sequence->is_list ? sizeof(BufferHandle) : sequence->count * field_size(&sequence->item);
}

static bool only_copies(const Program *program)
{
    const MigrationStep *step = program->steps.items;
    return program->steps.count == 1 && step->kind == STEP_COPY && step->from == 0 &&
           program->from_size == program->to_size;
}

// The step for one sequence, at offset zero.
static bool
compile_items(Compiler *compiler, const Sequence *from, const Sequence *to, MigrationSteps *steps)
{
    Migration *migration = compiler->migration;
    ItemMigration *items = arena_new(&migration->arena, ItemMigration, 1);
    if (!items)
        return false;
    *items = (ItemMigration){.from_list = from->is_list,
                             .to_list = to->is_list,
                             .defaults = to->item.type->defaults,
                             .next = migration->item_migrations};
    migration->item_migrations = items;
    if (!compile_program(compiler, &from->item, &to->item, &items->program))
        return false;
    bool keeps = from->is_list && to->is_list && only_copies(&items->program);
    return add_step(steps,
                    (MigrationStep){.kind = keeps ? STEP_COPY : STEP_ITEMS,
                                    .from_size = sequence_size(from),
                                    .to_size = sequence_size(to),
                                    .items = items});
}

static bool
compile_field(Compiler *compiler, const Field *from, const Field *to, MigrationSteps *steps)
{
    Sequence before = match_sequence(from, to);
    Sequence after = match_sequence(to, from);
    bool has_items = match_elements(from, to) == CARRY_ITEMS;
    Repetition repetition = {.from = has_items ? &before.outer : from,
                             .to = has_items ? &after.outer : to,
                             .steps = steps};
    Offsets start = {from->offset, to->offset};
    Offsets sizes = {field_size(from), field_size(to)};
    bool compiled = (has_items ? compile_items(compiler, &before, &after, &repetition.element)
                               : compile_element(compiler, from, to, &repetition.element)) &&
                    repeat(&repetition, 0, start, sizes);
    array_free(&repetition.element);
    return compiled;
}

static bool add_defaults(MigrationSteps *steps, uint32_t start, uint32_t end)
{
    return start == end ||
           array_push(steps,
                      (MigrationStep){.kind = STEP_DEFAULT, .to = start, .to_size = end - start});
}

static bool fill_gaps(const MigrationSteps *carried, uint32_t size, MigrationSteps *steps)
{
    uint32_t written = 0;
    for (uint32_t i = 0; i < carried->count; i++) {
        const MigrationStep *step = &carried->items[i];
        if (!add_defaults(steps, written, step->to) || !array_push(steps, *step))
            return false;
        written = step->to + step->to_size;
    }
    return add_defaults(steps, written, size);
}

static bool
compile_program(Compiler *compiler, const Field *from, const Field *to, Program *program)
{
    *program = (Program){.from_size = field_size(from), .to_size = field_size(to)};
    MigrationSteps carried = {0};
    bool compiled = compile_field(compiler, from, to, &carried) &&
                    fill_gaps(&carried, program->to_size, &program->steps);
    array_free(&carried);
    return compiled;
}

Migration *migration_create(const Layout *from, const Layout *to, bool backwards)
{
    Migration *migration = calloc(1, sizeof *migration);
    if (!migration)
        return NULL;
    migration->from = from;
    migration->to = to;
    Compiler compiler = {backwards, migration};
    Field before = field_of_type(from->type);
    Field after = field_of_type(to->type);
    if (compile_program(&compiler, &before, &after, &migration->program))
        return migration;
    migration_free(migration);
    return NULL;
}

void migration_free(Migration *migration)
{
    if (!migration)
        return;
    for (ItemMigration *items = migration->item_migrations; items; items = items->next) {
        array_free(&items->program.steps);
        map_free(&items->shared);
    }
    array_free(&migration->program.steps);
    arena_free(&migration->arena);
    free(migration);
}
