#include "manifest/manifest_bounds.h"

#include "base/limits.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_BRACKETS = 16
};

// Evaluates whole numbers, + - * / << and brackets. Anything else makes the value unknown.
typedef struct Expression {
    const char *at;
    unsigned depth;
    bool unknown;
} Expression;

static bool accept(Expression *expression, const char *token)
{
    expression->at += strspn(expression->at, " ");
    if (!has_prefix(expression->at, token))
        return false;
    expression->at += strlen(token);
    return true;
}

// Keeping every value small rules out overflow.
static int64_t in_range(Expression *expression, int64_t value)
{
    expression->unknown |= value < 0 || value > MAX_TYPE_SIZE;
    return expression->unknown ? 0 : value;
}

static int64_t read_shift(Expression *expression);

static int64_t read_operand(Expression *expression)
{
    if (expression->depth < MAX_BRACKETS && accept(expression, "(")) {
        expression->depth++;
        int64_t value = read_shift(expression);
        expression->depth--;
        return in_range(expression, accept(expression, ")") ? value : -1);
    }
    char *end;
    int64_t value = strtoll(expression->at, &end, 0);
    if (end == expression->at)
        return in_range(expression, -1);
    expression->at = end + strspn(end, "uUlL");
    return in_range(expression, value);
}

static int64_t read_product(Expression *expression)
{
    int64_t value = read_operand(expression);
    for (;;) {
        bool divides = accept(expression, "/");
        if (!divides && !accept(expression, "*"))
            return value;
        int64_t operand = read_operand(expression);
        if (!operand)
            return in_range(expression, -1);
        value = in_range(expression, divides ? value / operand : value * operand);
    }
}

static int64_t read_sum(Expression *expression)
{
    int64_t value = read_product(expression);
    for (;;) {
        bool subtracts = accept(expression, "-");
        if (!subtracts && !accept(expression, "+"))
            return value;
        int64_t operand = read_product(expression);
        value = in_range(expression, subtracts ? value - operand : value + operand);
    }
}

static int64_t read_shift(Expression *expression)
{
    int64_t value = read_sum(expression);
    while (accept(expression, "<<")) {
        int64_t bits = read_sum(expression);
        value = in_range(expression, bits < 32 ? value << bits : -1);
    }
    return value;
}

// Of the text after a '['. Zero if it is unknown.
static uint32_t bound_value(const char *text)
{
    Expression expression = {.at = text};
    int64_t value = read_shift(&expression);
    return accept(&expression, "]") && !expression.unknown ? (uint32_t)value : 0;
}

static bool list_bounds(const char *declarator, Field *field, Diag *diag)
{
    int depth = 0;
    for (const char *at = declarator; *at; at++) {
        depth -= *at == ']';
        if (*at != '[' || depth++)
            continue;
        if (field->dimension_count == MAX_DIMENSIONS)
            return diag_fail(diag, RH_ERROR_LIMIT, "more than %d dimensions", MAX_DIMENSIONS);
        field->dimensions[field->dimension_count++] = bound_value(at + 1);
    }
    return true;
}

// Each row of a char array is one string, so such an array cannot be taken as flat.
static bool flatten(Field *field, Diag *diag)
{
    bool is_text = field->type->kind == RH_KIND_CHAR;
    uint32_t row = field->dimensions[field->dimension_count - 1];
    if (is_text && !row)
        return diag_fail(diag,
                         RH_ERROR_BAD_VALUE,
                         "the length of its strings cannot be told; write the last bound as a "
                         "number or a macro");
    memset(field->dimensions, 0, sizeof field->dimensions);
    field->dimension_count = is_text ? 2 : 1;
    field->dimensions[0] = is_text ? field->count / row : field->count;
    field->dimensions[1] = is_text ? row : 0;
    return true;
}

bool bounds_read(const char *declarator, Field *field, Diag *diag)
{
    if (!list_bounds(declarator, field, diag))
        return false;
    if (!field->dimension_count && field->count > 1)
        field->dimension_count = 1;
    uint32_t rest = field->count;
    uint32_t *unknown = NULL;
    unsigned unknown_count = 0;
    bool fits = true;
    for (uint32_t i = 0; i < field->dimension_count; i++) {
        if (field->dimensions[i]) {
            fits &= rest % field->dimensions[i] == 0;
            rest /= field->dimensions[i];
        } else {
            unknown = &field->dimensions[i];
            unknown_count++;
        }
    }
    if (!fits || (!unknown && rest != 1))
        return diag_fail(diag,
                         RH_ERROR_BAD_VALUE,
                         "its bounds do not give its %u elements",
                         field->count);
    if (unknown_count > 1)
        return flatten(field, diag);
    if (unknown)
        *unknown = rest;
    return true;
}
