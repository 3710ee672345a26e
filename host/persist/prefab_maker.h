// Builds prefabs from their templates, for prefabs.c. A template is built when it is first needed,
// after the one that it extends.
#ifndef PERSIST_PREFAB_MAKER_H
#define PERSIST_PREFAB_MAKER_H

#include "persist/prefabs.h"

// A member of a file's outermost object.
typedef struct Template {
    const char *key;
    const char *member;
    const PrefabFile *file;
    json_t *json;
    const Prefab *prefab;   // Once it is built.
    bool is_being_built;    // Meeting it again is then a cycle.
    struct Template *needs; // The one that it is waiting for.
} Template;

typedef struct Maker {
    const PrefabInput *input;
    Prefabs *prefabs;
    ARRAY(Template *) templates;
    StringMap templates_by_key;
    StringMap components; // The owner's KeyDecl, by key.
    uint32_t depth;
    const PrefabFile *culprit;
    Diag *diag;
    size_t size; // Of all that has been made. The arena holds up to three times as much.
} Maker;

// Checks the template's name, and adds it to the maker's. `given` needs no key.
bool maker_list_template(Maker *maker, Template given);

// All templates must have been listed. NULL with the mistake and its place.
const Prefab *maker_build_template(Maker *maker, Template *template);

#endif
