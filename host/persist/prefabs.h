// Prefabs: the templates of all the plugins' files, checked against the layouts and ready to be
// instantiated. docs/prefabs.md has the format. A set is immutable, and refers to no Ecs.
#ifndef PERSIST_PREFABS_H
#define PERSIST_PREFABS_H

#include "base/array.h"
#include "base/map.h"
#include "plan/declaration.h"
#include "json/source.h"

#include <jansson.h>

enum {
    MAX_PREFAB_DEPTH = 256,        // Of `extends` and children together.
    MAX_PREFAB_ENTITIES = 1 << 20, // In one instance.
    MAX_PREFAB_MIB = 256,          // Of all templates, once what they inherit is filled in.
};

// In a child, this names the entity that the child was made for.
#define PREFAB_PARENT "@parent"

// What one template says about a component, on top of what the one that it extends says.
typedef struct PrefabLayer {
    const json_t *json;
    const struct PrefabLayer *base;
} PrefabLayer;

typedef struct PrefabPart {
    const char *key;
    const Layout *layout; // NULL for a string tag.
    const void *value;    // NULL for the defaults.
    const PrefabLayer *layers;
    // It names an entity, or has a text or a list. The layers are then read for each instance.
    bool is_variable;
} PrefabPart;

typedef struct PrefabChild {
    const char *relation; // The key that links it to its parent.
    const struct Prefab *prefab;
} PrefabChild;

typedef struct Prefab {
    const char *key;  // "plugin:name". NULL for a child.
    const char *name; // For the entity. May be NULL.
    const PrefabPart *parts;
    uint32_t part_count;
    const PrefabChild *children;
    uint32_t child_count;
    uint32_t entity_count; // In an instance.
    uint32_t depth;
    const char *lacks; // A component or a prefab that it needs, whose plugin is absent; or NULL.
} Prefab;

typedef struct Prefabs {
    ARRAY(const Prefab *) list; // By key.
    StringMap by_key;
    ARRAY(json_t *) documents;
    ARRAY(Layout *) layouts;
    Arena arena;
} Prefabs;

typedef struct PrefabFile {
    const PluginDecl *plugin;
    JsonSource source;
    // It has been accepted before. A plugin that has gone since is then not a mistake in it.
    bool was_good;
} PrefabFile;

typedef struct PrefabInput {
    const PluginDecl *const *plugins; // All that there are, with or without files.
    uint32_t plugin_count;
    const PrefabFile *files;
    uint32_t file_count;
} PrefabInput;

// NULL with the first mistake, its place and the nearest known name. *culprit is then its file.
Prefabs *prefabs_make(const PrefabInput *input, const PrefabFile **culprit, Diag *diag);
// NULL does nothing.
void prefabs_free(Prefabs *prefabs);

// One that can be instantiated, or NULL with the reason. `prefabs` may be NULL, for none.
const Prefab *prefabs_find(const Prefabs *prefabs, const char *key, Diag *diag);

#endif
