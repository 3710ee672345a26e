// Carries values from one layout to another, by field name.
#ifndef TYPES_MIGRATE_H
#define TYPES_MIGRATE_H

#include "types/type.h"

typedef struct Migration Migration;

// With `backwards`, the RH_RENAMED of `from` are undone; otherwise those of `to` are followed.
// Both layouts must outlast the result. NULL if out of memory.
Migration *migration_create(const Layout *from, const Layout *to, bool backwards);
void migration_free(Migration *migration);

// Writes every byte of `count` new values. The arrays do not overlap.
void migration_run(const Migration *migration, const void *from, void *to, size_t count);

// What rh_api.old_field does. False, with *out untouched, if the path names no scalar or string,
// or if that cannot become the kind.
bool value_read_path(const Layout *layout,
                     const void *value,
                     const char *path,
                     rh_kind kind,
                     uint32_t size,
                     void *out);

#endif
