// Numbers in memory that may be unaligned. Bools, chars, entities and enums count as integers.
#ifndef TYPES_NUMBER_H
#define TYPES_NUMBER_H

#include "types/type.h"

// Holds every value of every integer type.
typedef __int128 Integer;

enum {
    INTEGER_TEXT_SIZE = 24
};

static inline bool type_is_signed(const Type *type)
{
    return type->kind == RH_KIND_INT || (type->kind == RH_KIND_ENUM && type->is_signed);
}

// Bools, integers, floats and enums, which all convert to each other.
bool type_is_number(const Type *type);

Integer integer_min(const Type *type);
Integer integer_max(const Type *type);
bool integer_fits(const Type *type, Integer integer);
// A bool is zero or one, whatever its byte holds.
Integer integer_load(const Type *type, const void *value);
// The integer must fit.
void integer_store(const Type *type, void *value, Integer integer);
// In decimal. Gives `text`.
const char *integer_format(Integer integer, char text[INTEGER_TEXT_SIZE]);
// Decimal digits after an optional '-'. A number too large for any type is clamped, still out of
// range.
bool integer_parse(const char *text, Integer *integer);

Integer constant_value(const Type *type, const Constant *constant);

double real_load(const Type *type, const void *value);
void real_store(const Type *type, void *value, double real);

// Saturates, and cuts a fraction off. NaN becomes zero, and whatever is not zero becomes true.
void number_convert(const Type *from_type, const void *from, const Type *to_type, void *to);
// Whether number_convert keeps every value of the first type.
bool number_always_fits(const Type *from, const Type *to);

#endif
