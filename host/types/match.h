// Which part of an old type each part of a new one comes from. The diff and the migration both go
// by this, so what one reports is what the other does.
#ifndef TYPES_MATCH_H
#define TYPES_MATCH_H

#include "types/type.h"

#define NO_FIELD UINT32_MAX

typedef struct FieldMatch {
    uint32_t *sources; // For each new field, the index of its old one, or NO_FIELD.
    uint32_t *targets; // The other way round.
} FieldMatch;

// With `backwards`, the old names of `from` are undone. False if out of memory.
bool match_fields(const Type *from, const Type *to, bool backwards, FieldMatch *match);
void field_match_free(FieldMatch *match);

// The constant of `other` that has the same name, or else the one that RH_RENAMED_CONSTANT pairs it
// with. Only the newer enum's old names count. NULL if there is none.
const Constant *match_constant(const Constant *constant, const Type *other, bool other_is_newer);

// How the elements of one field become those of another.
typedef enum Carry {
    CARRY_NOTHING, // Their kinds have nothing in common.
    CARRY_BYTES,
    CARRY_NUMBER,
    CARRY_CONSTANT,
    CARRY_STRING,
    CARRY_FIELDS,
    CARRY_TEXT,  // From a string to a text, or back.
    CARRY_ITEMS, // One or both are lists; see Sequence.
} Carry;

Carry match_elements(const Field *from, const Field *to);

// One side of a CARRY_ITEMS. The field is an array of sequences, or just one, and the items of each
// are carried by index. A sequence is a list or, opposite a list, the next dimension of an array. A
// field that has no further dimension is a sequence of one item.
typedef struct Sequence {
    Field outer; // The field, with only the bounds that lead to a sequence.
    Field item;
    bool is_list;
    uint32_t count; // Of its items, unless it is a list.
} Sequence;

Sequence match_sequence(const Field *field, const Field *other);

// A field's bound in a dimension, or one if it has no such. The length of a string is not a bound.
uint32_t element_bound(const Field *field, uint32_t dimension);
bool bounds_equal(const Field *a, const Field *b);

#endif
