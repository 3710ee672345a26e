// A host's data without the host, for tests of saves and scenes. A step that fails, fails the test.
#ifndef SUPPORT_STAGE_H
#define SUPPORT_STAGE_H

#include "base/log.h"
#include "ecs/component.h"
#include "ecs/entity.h"
#include "ecs/names.h"
#include "ecs/world.h"
#include "ecs/world_hash.h"
#include "persist/container.h"
#include "persist/scene.h"
#include "state/state.h"
#include "support/dumps.h"
#include "support/scratch.h"

#include <jansson.h>

typedef struct Stage {
    State *state;
    Ecs *ecs; // The state's.
    Log log;
    Text logged;
    Diag diag;
    SceneCounts counts; // Of the latest scene.
} Stage;

Stage *stage_empty(void);
// With the components below defined, as if their owner were loaded.
Stage *stage_defined(void);
// With entities, names, tags, worlds, timers and free slots from `steps` random changes.
Stage *stage_random(uint64_t seed, uint32_t steps);
void stage_free(Stage *stage);

// Makes random changes, which depend only on the seed and on what a save holds.
void stage_stir(Stage *stage, uint64_t seed, uint32_t steps);

// The components are these two, the tag game:frozen, and game:cache, which is a transient Position.
typedef struct Position { // game:position
    float x;
    float y;
} Position;

typedef struct Pet { // game:pet. It has holes, also inside its collars.
    uint8_t mood;
    rh_entity owner;
    char title[5];
    struct {
        uint8_t size;
        int32_t price;
    } collars[2];
} Pet;

Component *stage_component(Stage *stage, const char *key);
// The value that the main world's entity of that name has, or NULL.
const void *stage_get(Stage *stage, const char *name, const char *key);

// Adds the bytes of a save of the stage.
void stage_save(const Stage *stage, Text *bytes);
// Checks that the index, the tables, the free list and the names agree with each other.
void stage_check(const Stage *stage);
// The hash of the worlds in a save.
uint64_t saved_hash(const char *path);

// In `text`, ' stands for ".
bool stage_try_scene(Stage *stage, const char *text);
#define stage_scene(stage, text) \
    cr_assert(stage_try_scene(stage, text), "%s", (stage)->diag.message)

// The names in the working folder, sorted, each followed by a space.
const char *folder_listing(void);

#endif
