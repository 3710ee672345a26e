// What a scene's text says, as far as that can be checked without a host.
#ifndef PERSIST_OUTLINE_H
#define PERSIST_OUTLINE_H

#include "base/array.h"
#include "base/diag.h"

#include <jansson.h>

typedef struct OutlineEntity {
    json_t *object;
    const char *world; // NULL if the scene names none for it.
    uint32_t position; // In its list.
    const char *name;  // May be NULL.
    rh_entity handle;  // May be zero.
} OutlineEntity;

typedef struct Outline {
    const char *origin;
    const char *bytes;
    size_t length;
    Diag *diag;
    json_t *document;
    const char *root; // The JSON Pointer of the scene in the document.
    bool is_list;     // The scene is just its list of entities.

    bool replace;
    json_t *worlds; // Either may be NULL.
    json_t *layouts;
    ARRAY(OutlineEntity) entities;
} Outline;

// It borrows the text, and `diag` for every later failure. Free it either way.
bool outline_read(Outline *outline,
                  const char *origin,
                  const char *bytes,
                  size_t length,
                  Diag *diag);
void outline_free(Outline *outline);

// The entity's components by key, string tags included, as a new object. NULL if out of memory.
json_t *outline_components(const OutlineEntity *entity);

// These put a place in the text before the message, and are false. The place is a member of the
// scene's member `group`, or the group itself if `key` is NULL; or a JSON Pointer into an entity.
bool outline_blame(const Outline *outline, const char *group, const char *key);
bool outline_blame_entity(const Outline *outline, const OutlineEntity *entity, const char *path);

#endif
