// Carries values from one layout to another, by field name.
#ifndef TYPES_MIGRATE_H
#define TYPES_MIGRATE_H

#include "types/type.h"

typedef struct Migration Migration;

// With `backwards`, the RH_RENAMED of `from` are undone; otherwise those of `to` are followed.
// Both layouts must outlast the result. NULL if out of memory.
Migration *migration_create(const Layout *from, const Layout *to, bool backwards);
void migration_free(Migration *migration);

// Writes every byte of `count` new values. The arrays do not overlap. It can fail only in making
// texts and lists, and then sets Heap.error. Use one heap for all runs, with no collection between.
bool migration_run(Migration *migration, Heap *heap, const void *from, void *to, size_t count);

// A value to read by path.
typedef struct StoredValue {
    Heap *heap;
    const Layout *layout;
    const void *bytes;
} StoredValue;

// What rh_api.old_field does. False, with *out untouched, if the path names no scalar or string,
// or if that cannot become the kind. Only RH_KIND_TEXT may change the heap.
bool value_read_path(StoredValue value, const char *path, rh_kind kind, uint32_t size, void *out);
// What rh_api.old_length does. False if the path names no text, string, list or array.
bool value_path_length(StoredValue value, const char *path, uint32_t *length);

#endif
