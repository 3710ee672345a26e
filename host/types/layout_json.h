// A layout as JSON, for baselines, saves, dumps and the inspector:
//
//     {"name": "Mana", "kind": "struct", "hash": "16 hex digits", "version": 0,
//      "size": 16, "align": 4,
//      "fields": [{"name": "max", "type": "f32", "offset": 0, "count": 1, "size": 4,
//                  "has_default": true, "default": 100},
//                 {"name": "aim", "type": "Vec2", "definition": 0, "offset": 4, ...}, ...],
//      "holes": [{"offset": 13, "size": 3}],
//      "types": [{"name": "Vec2", "kind": "struct", "size", "align", "fields", "holes"},
//                {"name": "School", "kind": "enum", "size", "align", "base": "u8",
//                 "constants": [{"name", "value"}]},
//                {"name": "Path", "kind": "list", "size", "align",
//                 "item": {"type": "Vec2", "definition": 0}}]}
//
// Each nested struct, enum or list is in "types" once, before any that uses it, and a field of one
// has its index as "definition". An array field has "dimensions", and a renamed one "old_names".
// The fields of a nested struct have their "default" only if it is the item of a list.
#ifndef TYPES_LAYOUT_JSON_H
#define TYPES_LAYOUT_JSON_H

#include "types/type.h"

#include <jansson.h>

enum {
    MAX_LAYOUTS_SIZE = 1 << 28 // The sizes of all the layouts in one file.
};

// A new object, to which the caller may add keys. NULL if out of memory.
json_t *layout_to_json(const Layout *layout);

// From JSON that may be anything at all; other keys are ignored. Fails as layout_create does, and
// with RH_ERROR_BAD_VALUE if the stored hash is not that of the description.
Layout *layout_from_json(const json_t *json, Diag *diag);

// A short JSON text can describe a large type, and each Layout allocates a default value. So call
// this on a whole document before reading the layouts in it. Fails with RH_ERROR_LIMIT.
bool layouts_check_size(const json_t *document, Diag *diag);

// A string of 16 hex digits. NULL if out of memory.
json_t *hash_to_json(uint64_t hash);

#endif
