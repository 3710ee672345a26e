// Turns a manifest's rh_type records into Types and Layouts.
#ifndef MANIFEST_MANIFEST_TYPES_H
#define MANIFEST_MANIFEST_TYPES_H

#include "manifest/manifest_reading.h"

// One translation unit's copy of a type. It lasts as long as the reading.
typedef struct TypeCopy {
    Type type;
    const char *key; // Or NULL.
    rh_role role;
    uint64_t slot;
    uint64_t weight;      // What making a layout of it costs.
    KeyDecl *declaration; // Of a type with a key, once keys_read has met it.
    bool is_unused;       // An rh_uses record says so.
} TypeCopy;

// Notes an RH_RENAMED, for every unit's copy of its struct. Call it before any type is read.
bool types_note_rename(Reading *reading, const rh_option *option);

TypeCopy *types_read(Reading *reading, const rh_type *pointer);

// Fails if a task's payload is a type that the plugin describes, and holds a text or a list.
bool types_check_payload(Reading *reading, const char *name, uint32_t size);

// Of a struct or a tag. The caller releases it.
Layout *types_make_layout(Reading *reading,
                          const TypeCopy *copy,
                          uint32_t version,
                          rh_relation_rule relation);
// The same for a type that must be a struct. `what` names its use.
Layout *types_read_struct(Reading *reading, const rh_type *pointer, const char *what);

#endif
