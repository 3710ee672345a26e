// Remembers which sources had RH_PLUGIN, so that one caught half-saved does not regroup its folder,
// and spares reading those that have not changed.
#ifndef COMPILE_SOURCE_MEMORY_H
#define COMPILE_SOURCE_MEMORY_H

#include "base/diag.h"

enum {
    MAX_SOURCE_SIZE = 64 << 20 // Bytes of a source that is searched for RH_PLUGIN.
};

typedef struct SourceMemory SourceMemory;

typedef enum SourceRole {
    SOURCE_PLAIN,
    SOURCE_PLUGIN, // It has RH_PLUGIN, or had it a moment ago.
    SOURCE_UNREADABLE,
} SourceRole;

SourceMemory *source_memory_create(void);
// NULL does nothing.
void source_memory_destroy(SourceMemory *memory);

// Looks at all the sources that the folder has now. `plugin_count` includes those that have just
// vanished.
bool source_memory_review(SourceMemory *memory,
                          const char *folder_path,
                          const char *const *paths,
                          uint32_t count,
                          uint32_t *plugin_count,
                          Diag *diag);
// Of a source that was in the folder's last review.
SourceRole
source_memory_role(const SourceMemory *memory, const char *folder_path, const char *path);

// Forgets the sources that no review has met for a while.
void source_memory_prune(SourceMemory *memory);

#endif
