// How two layouts differ, and what that means for values.
#ifndef TYPES_DIFF_H
#define TYPES_DIFF_H

#include "types/type.h"

enum {
    MAX_DIFF_LINES = 100 // One more line then counts the rest.
};

typedef struct Diff {
    // The old bytes mean the same in the new layout: the hashes are equal, or fields were only
    // renamed in place and constants only added.
    bool keeps;
    bool loses;               // Migrating by name can lose information.
    const char *const *lines; // Such as "+ regen  f32 at offset 8".
    uint32_t line_count;
} Diff;

// `backwards` is as for migration_create. The lines go into the arena. False if out of memory.
bool diff_layouts(const Layout *from, const Layout *to, bool backwards, Arena *arena, Diff *diff);

// What Diff.keeps would be. False if out of memory.
bool diff_keeps(const Layout *from, const Layout *to, bool *keeps);

#endif
