// Scenes: entities as people type them, in JSON. docs/saves.md has the format.
#ifndef PERSIST_SCENE_H
#define PERSIST_SCENE_H

#include "base/diag.h"
#include "ecs/ecs.h"
#include "persist/prefabs.h"

typedef struct SceneCounts {
    uint32_t spawned;
    uint32_t merged;    // Entities that were there already.
    uint32_t destroyed; // By a scene that replaces the worlds, as a dump does.
} SceneCounts;

// Applies the scene, whole or not at all. Entities for which it names no world go to `world`. Call
// it outside any callback, and then schedule_settle. A fault in the text is reported as
// "ORIGIN:LINE:COLUMN: cause". `prefabs` may be NULL.
bool scene_apply(Ecs *ecs,
                 const Prefabs *prefabs,
                 World *world,
                 const char *origin,
                 const char *bytes,
                 size_t length,
                 SceneCounts *counts,
                 Diag *diag);

bool scene_apply_file(Ecs *ecs,
                      const Prefabs *prefabs,
                      World *world,
                      const char *path,
                      SceneCounts *counts,
                      Diag *diag);

#endif
