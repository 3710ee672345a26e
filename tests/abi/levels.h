// The frozen levels of the ABI, each a folder with a release's headers and programs that use them.
#ifndef ABI_LEVELS_H
#define ABI_LEVELS_H

#include "support/search.h"

#define LEVEL1 SOURCE_DIR "/tests/abi/level1"
#define LEVEL2 SOURCE_DIR "/tests/abi/level2"

// Each step replaces its first text with its second.
typedef struct Edit {
    const char *header;
    const char *steps[3][2];
    const char *pin; // That the compiler names.
} Edit;

// Each list ends in an entry that is all zero.
typedef struct Level {
    const char *folder;
    const char *headers;
    const char *builds[8][3]; // A source, its shared object and a flag.
    const char *files[4];     // That the plugins need beside them.
    Edit breaks[8];           // Of the headers, which the pins and the plugins must both notice.
    Edit subtle_breaks[5];    // Only the pins can tell that these would hurt somebody.
} Level;

enum {
    LEVEL_COUNT = 2
};

extern const Level levels[LEVEL_COUNT];

#define EACH_LEVEL(level) for (const Level *level = levels; level < levels + LEVEL_COUNT; level++)

// Builds its plugins into the working folder, and copies its files there.
void level_build(const Level *level, const char *headers, const char *flag);

// Builds its embed.c against its headers and today's library, as ./embed.
void level_build_program(const Level *level);

// Gives a folder with the edited headers.
const char *edited_copy(const char *headers, const Edit *edit);

#endif
