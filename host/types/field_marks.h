// For `rollback PLUGIN keep`: compares two values field by field, and copies the fields that
// differ. A field here is one number, string, text or list, however deep in structs and arrays it
// lies.
#ifndef TYPES_FIELD_MARKS_H
#define TYPES_FIELD_MARKS_H

#include "types/type.h"

// `marks` has a byte for each byte of a value. This sets those of each field in which the two
// values differ, and leaves the others as they are.
void fields_mark_different(const Heap *heap,
                           const Type *type,
                           const void *a,
                           const void *b,
                           unsigned char *marks);

void fields_copy_marked(const Type *type, const unsigned char *marks, const void *from, void *to);

#endif
