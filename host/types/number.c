#include "types/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define LOAD(T, value) (*(T *)memcpy(&(T){0}, value, sizeof(T)))
#define STORE(T, value, number) memcpy(value, &(T){(T)(number)}, sizeof(T))

bool type_is_number(const Type *type)
{
    return type->kind == RH_KIND_BOOL || type->kind == RH_KIND_INT || type->kind == RH_KIND_UINT ||
           type->kind == RH_KIND_FLOAT || type->kind == RH_KIND_ENUM;
}

Integer integer_min(const Type *type)
{
    return type_is_signed(type) ? -integer_max(type) - 1 : 0;
}

Integer integer_max(const Type *type)
{
    if (type->kind == RH_KIND_BOOL)
        return 1;
    return UINT64_MAX >> (64 - 8 * type->size + type_is_signed(type));
}

bool integer_fits(const Type *type, Integer integer)
{
    return integer >= integer_min(type) && integer <= integer_max(type);
}

static uint64_t load_bits(uint32_t size, const void *value)
{
    switch (size) {
    case 1:
        return LOAD(uint8_t, value);
    case 2:
        return LOAD(uint16_t, value);
    case 4:
        return LOAD(uint32_t, value);
    default:
        return LOAD(uint64_t, value);
    }
}

Integer integer_load(const Type *type, const void *value)
{
    Integer bits = load_bits(type->size, value);
    if (type->kind == RH_KIND_BOOL)
        return bits != 0;
    return bits > integer_max(type) ? bits + 2 * integer_min(type) : bits;
}

void integer_store(const Type *type, void *value, Integer integer)
{
    if (type->size == 1)
        STORE(uint8_t, value, integer);
    else if (type->size == 2)
        STORE(uint16_t, value, integer);
    else if (type->size == 4)
        STORE(uint32_t, value, integer);
    else
        STORE(uint64_t, value, integer);
}

const char *integer_format(Integer integer, char text[INTEGER_TEXT_SIZE])
{
    uint64_t magnitude = (uint64_t)(integer < 0 ? -integer : integer);
    snprintf(text, INTEGER_TEXT_SIZE, "%s%" PRIu64, integer < 0 ? "-" : "", magnitude);
    return text;
}

bool integer_parse(const char *text, Integer *integer)
{
    const char *digits = text + (*text == '-');
    size_t length = strspn(digits, "0123456789");
    if (!length || digits[length])
        return false;
    Integer magnitude = 0;
    for (size_t i = 0; i < length && magnitude <= UINT64_MAX; i++)
        magnitude = magnitude * 10 + (digits[i] - '0');
    *integer = digits == text ? magnitude : -magnitude;
    return true;
}

Integer constant_value(const Type *type, const Constant *constant)
{
    return type->is_signed ? (Integer)constant->value : (Integer)(uint64_t)constant->value;
}

double real_load(const Type *type, const void *value)
{
    return type->size == sizeof(float) ? LOAD(float, value) : LOAD(double, value);
}

void real_store(const Type *type, void *value, double real)
{
    if (type->size == sizeof(float))
        STORE(float, value, real);
    else
        STORE(double, value, real);
}

static void store_integer_as(const Type *type, void *to, Integer integer)
{
    if (type->kind == RH_KIND_FLOAT && type->size == sizeof(float))
        STORE(float, to, integer); // By way of a double, it would be rounded twice.
    else if (type->kind == RH_KIND_FLOAT)
        STORE(double, to, integer);
    else if (type->kind == RH_KIND_BOOL)
        STORE(bool, to, integer != 0);
    else if (integer_fits(type, integer))
        integer_store(type, to, integer);
    else
        integer_store(type, to, integer < 0 ? integer_min(type) : integer_max(type));
}

static double clamp(double real, double bound)
{
    return real > bound ? bound : real < -bound ? -bound : real;
}

static void store_real_as(const Type *type, void *to, double real)
{
    if (type->kind == RH_KIND_FLOAT) {
        bool may_overflow = type->size == sizeof(float) && isfinite(real);
        real_store(type, to, may_overflow ? clamp(real, FLT_MAX) : real);
    } else if (isnan(real)) {
        integer_store(type, to, 0);
    } else if (type->kind == RH_KIND_BOOL) {
        integer_store(type, to, real != 0);
    } else {
        store_integer_as(type, to, (Integer)clamp(real, 0x1p64));
    }
}

void number_convert(const Type *from_type, const void *from, const Type *to_type, void *to)
{
    if (from_type->kind == RH_KIND_FLOAT)
        store_real_as(to_type, to, real_load(from_type, from));
    else
        store_integer_as(to_type, to, integer_load(from_type, from));
}

bool number_always_fits(const Type *from, const Type *to)
{
    if (from->kind == RH_KIND_FLOAT)
        return to->kind == RH_KIND_FLOAT && to->size >= from->size;
    // A float's significand is wider than half of it, and narrower than all of it.
    if (to->kind == RH_KIND_FLOAT)
        return from->size < to->size;
    return integer_fits(to, integer_min(from)) && integer_fits(to, integer_max(from));
}
