// The description of plain data, and a Layout: one such description that owns its memory.
#ifndef LAYOUT_TYPE_H
#define LAYOUT_TYPE_H

#include "base/arena.h"
#include "base/diag.h"

#include <stdatomic.h>

enum {
    MAX_DIMENSIONS = 8
};

typedef struct Field {
    const char *name;
    const struct Type *type; // Of one element.
    uint32_t offset;
    uint32_t count;           // Elements in all: one unless it is an array.
    uint32_t dimension_count; // Zero unless it is an array.
    uint32_t dimensions[MAX_DIMENSIONS];
    bool has_default;             // The declaration gave one.
    const char *const *old_names; // From RH_RENAMED.
    uint32_t old_name_count;
} Field;

typedef struct Constant {
    const char *name;
    int64_t value;
} Constant;

// Types form a graph without cycles; several fields may share one.
typedef struct Type {
    rh_kind kind;
    const char *name; // As the source spells it. It is for messages, and is not hashed.
    uint32_t size;
    uint32_t align;
    bool is_signed;      // Of an enum's storage.
    const Field *fields; // By offset.
    uint32_t field_count;
    const Constant *constants;
    uint32_t constant_count;
    const void *defaults; // `size` bytes, or NULL for zeroes.
} Type;

// Immutable and shared. Any thread may retain, read and release one.
typedef struct Layout {
    const Type *type;
    uint32_t version; // RH_LAYOUT_VERSION, or zero.
    uint64_t hash;
    const void *defaults; // Never NULL, aligned for the type, with zero padding.
    atomic_uint references;
    Arena arena;
} Layout;

// Checks a description that may come from any file, copies it, and hashes it. Fails with
// RH_ERROR_BAD_VALUE or RH_ERROR_LIMIT, naming the field. Every walk of a Layout is bounded.
Layout *layout_create(const Type *type, uint32_t version, Diag *diag);
// The layout of a tag. NULL if out of memory.
Layout *layout_create_tag(void);
Layout *layout_retain(Layout *layout);
// NULL does nothing.
void layout_release(Layout *layout);

#endif
