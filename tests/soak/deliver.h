// Builds, and the ways in which tools put them into a watched folder.
#ifndef SOAK_DELIVER_H
#define SOAK_DELIVER_H

#include "base/text.h"
#include "soak/herd.h"

// Each number gives a file with other bytes. Free the text.
Text herd_build(unsigned shape, Flaw flaw, uint64_t number);
Text sample_build(const char *name, uint64_t number);

typedef enum Way {
    WAY_RENAME,   // As mold and `mv` do.
    WAY_IN_PLACE, // As `cp` does.
    WAY_DELETE,   // As ld does: deletes the file, and makes another.
    WAY_LINK,     // As cargo does: deletes the file, and links another there.
    WAY_EMPTY,    // As `cmake -E copy` does: closes an empty file first.
    WAY_COUNT,
} Way;

void deliver(const char *path, const void *bytes, size_t size, Way way);
void deliver_more(const char *path, const void *bytes, size_t size);

#endif
