// Reads the text of a scene, in two passes, and never has more than one entity's values in memory.
// The first pass checks the syntax and finds what must be known before any value is read: the
// layouts, the worlds, and each entity's name and handle. The second hands over the values.
#ifndef PERSIST_SCENE_FILE_H
#define PERSIST_SCENE_FILE_H

#include "base/arena.h"
#include "json/parse.h"

typedef ARRAY(rh_entity) HandleList;

typedef struct SceneEntity {
    const char *name; // May be NULL.
    rh_entity handle; // May be zero.
} SceneEntity;

// An array of entities.
typedef struct SceneList {
    const char *world; // NULL if the scene names none for it.
    size_t offset;     // In the text.
    uint32_t first;    // In SceneFile.entities.
    uint32_t count;
} SceneList;

typedef struct SceneFile {
    const JsonSource *source;
    Diag *diag;
    json_t *document; // Without its entities.
    const char *root; // The JSON Pointer of the scene in the document.
    Arena names;

    bool replace;
    json_t *worlds; // Either may be NULL.
    json_t *layouts;
    ARRAY(SceneList) lists; // In the order in which they apply.
    ARRAY(SceneEntity) entities;
    HandleList references; // Every string among the values that reads as a handle.
} SceneFile;

// The first pass. It borrows the source, and `diag` for every later failure. Free it either way.
bool scene_file_read(SceneFile *file, const JsonSource *source, Diag *diag);
void scene_file_free(SceneFile *file);

// Is given the object of SceneFile.entities[index], without its name and handle, and may change it.
// If it fails, it adds the JSON Pointer of the culprit within the object to `pointer`.
typedef bool SceneValues(void *user, uint32_t index, json_t *object, Text *pointer);

// The second pass, over every list in turn.
bool scene_file_read_values(const SceneFile *file, SceneValues *take, void *user);

// These put a place in the text before the message, and are false. The place is a member of the
// scene's member `group`, or the group itself if `key` is NULL; or a JSON Pointer into an entity.
bool scene_file_blame(const SceneFile *file, const char *group, const char *key);
bool scene_file_blame_entity(const SceneFile *file, uint32_t index, const char *pointer);

// Replaces an entity's member "tags" by a component for each. A failure adds to `pointer`.
bool scene_expand_tags(json_t *object, Text *pointer, Diag *diag);

// Whether the member's name is one of `known`, which end in NULL. If not, the message has the rule
// and the nearest.
bool scene_check_member(const char *name, const char *const *known, const char *rule, Diag *diag);

#endif
