#include "console/conditions.h"

#include "base/nearest.h"
#include "types/heap.h"
#include "types/value.h"

#include <math.h>

// The outcomes of a comparison.
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8, // They differ, and neither comes first.
};

static const struct {
    const char *spelling;
    unsigned accepted;
} operators[] = {
    {"=", EQUAL},
    {"==", EQUAL},
    {"!=", LESS | GREATER | UNORDERED},
    {"<", LESS},
    {"<=", LESS | EQUAL},
    {">", GREATER},
    {">=", GREATER | EQUAL},
};

// ---- Reading ----

// A key may have dots of its own, so the longest one that is known wins.
bool call_field_path(CommandCall *call, uint32_t at, FieldPath *field)
{
    const char *text = call->words[at].text;
    if (!strchr(text, '.'))
        return diag_fail(call->diag, RH_ERROR_USAGE, "'%s' is not KEY.FIELD", text);
    char *key = arena_string(call->arena, text);
    if (!key)
        return diag_no_memory(call->diag);
    char *dot = key + strlen(key);
    while (!component_find(call->ecs, key) || !text[dot - key]) {
        char *earlier = memrchr(key, '.', (size_t)(dot - key));
        if (!earlier)
            break;
        dot = earlier;
        *dot = '\0';
    }
    field->path = text + (dot - key) + 1;
    return call_component(call, key, &field->component) &&
           (field->component || diag_fail(call->diag, RH_ERROR_BAD_VALUE, "%s has no fields", key));
}

static bool fail_no_field(CommandCall *call, const FieldPath *field)
{
    const Type *type = field->component->layout->type;
    Nearest nearest = {.typed = field->path};
    for (uint32_t i = 0; i < type->field_count; i++)
        nearest_offer(&nearest, type->fields[i].name);
    diag_set(call->diag,
             RH_ERROR_BAD_VALUE,
             "%s has no field '%s'",
             field->component->key,
             field->path);
    nearest_suggest(&nearest, call->diag);
    return false;
}

static bool is_string(const Field *field)
{
    return field->type->kind == RH_KIND_CHAR
               ? field->dimension_count <= 1
               : field->type->kind == RH_KIND_TEXT && !field->dimension_count;
}

static bool is_single(const Field *field)
{
    return !field->dimension_count && field->type->kind != RH_KIND_STRUCT &&
           field->type->kind != RH_KIND_LIST;
}

static bool read_operator(CommandCall *call, uint32_t at, Condition *condition)
{
    const char *spelling = call->words[at].text;
    for (size_t i = 0; i < LENGTH(operators); i++) {
        if (strcmp(spelling, operators[i].spelling) == 0)
            condition->accepted = operators[i].accepted;
    }
    return condition->accepted || diag_fail(call->diag,
                                            RH_ERROR_USAGE,
                                            "expected one of = != < <= > >=, not '%s'",
                                            spelling);
}

// A string is any word. Other values are JSON, but a constant or an entity needs no quotes.
static bool read_value(CommandCall *call, uint32_t at, Condition *condition)
{
    const Word *word = &call->words[at];
    if (is_string(&condition->field)) {
        condition->value = word->text;
        return true;
    }
    json_t *json = call_json(call, at);
    if (!json && call->diag->code != RH_ERROR_NO_MEMORY)
        json = diag_allocated(call->diag, json_printable(word->text));
    void *value = json ? diag_allocated(call->diag, arena_new(call->arena, Integer, 1)) : NULL;
    ValueReader reader = call_reader(call);
    bool done = value && field_from_json(&condition->field, json, value, &reader, call->diag);
    json_decref(json);
    condition->value = value;
    return done;
}

static bool read_condition(CommandCall *call, uint32_t at, Condition *condition)
{
    FieldPath path;
    if (!call_field_path(call, at, &path))
        return false;
    condition->component = path.component;
    if (!*path.path || !layout_find_path(path.component->layout, path.path, &condition->field))
        return fail_no_field(call, &path);
    if (!is_string(&condition->field) && !is_single(&condition->field))
        return diag_fail(call->diag,
                         RH_ERROR_BAD_VALUE,
                         "%s is a struct, an array or a list; compare one number or string",
                         call->words[at].text);
    return read_operator(call, at + 1, condition) && read_value(call, at + 2, condition);
}

bool conditions_read(CommandCall *call, uint32_t first, uint32_t end, Conditions *conditions)
{
    enum {
        WORDS_EACH = 4 // With the `and` after it.
    };
    uint32_t count = (end - first + 1) / WORDS_EACH;
    bool is_well_formed = (end - first + 1) % WORDS_EACH == 0;
    for (uint32_t i = 1; i < count; i++)
        is_well_formed &= word_is(&call->words[first + i * WORDS_EACH - 1], "and");
    if (!is_well_formed)
        return diag_fail(call->diag,
                         RH_ERROR_USAGE,
                         "`where` takes KEY.FIELD OPERATOR VALUE, with spaces between them, and "
                         "more after `and`");
    Condition *items = arena_new(call->arena, Condition, count);
    if (!items)
        return diag_no_memory(call->diag);
    for (uint32_t i = 0; i < count; i++) {
        if (!read_condition(call, first + i * WORDS_EACH, &items[i]))
            return false;
    }
    *conditions = (Conditions){items, count};
    return true;
}

// ---- Testing ----

static unsigned outcome_of(int order)
{
    return order < 0 ? LESS : order ? GREATER : EQUAL;
}

static unsigned compare_strings(const char *found, size_t size, const char *wanted)
{
    int order = strncmp(found, wanted, size);
    return outcome_of(order ? order : -(strlen(wanted) > size));
}

static unsigned compare(const Ecs *ecs, const Condition *condition, const void *found)
{
    const Type *type = condition->field.type;
    if (type->kind == RH_KIND_TEXT)
        return outcome_of(strcmp(heap_chars(&ecs->heap, handle_load(found)), condition->value));
    if (type->kind == RH_KIND_CHAR)
        return compare_strings(found, field_size(&condition->field), condition->value);
    if (type->kind != RH_KIND_FLOAT) {
        Integer a = integer_load(type, found);
        Integer b = integer_load(type, condition->value);
        return outcome_of((a > b) - (a < b));
    }
    double a = real_load(type, found);
    double b = real_load(type, condition->value);
    if (isnan(a) || isnan(b))
        return isnan(a) && isnan(b) ? EQUAL : UNORDERED;
    return outcome_of((a > b) - (a < b));
}

bool conditions_hold(const Ecs *ecs, Conditions conditions, const Table *table, uint32_t row)
{
    for (uint32_t i = 0; i < conditions.count; i++) {
        const Condition *condition = &conditions.items[i];
        const unsigned char *value = column_at(table_column(table, condition->component->id), row);
        if (!(compare(ecs, condition, value + condition->field.offset) & condition->accepted))
            return false;
    }
    return true;
}
