// A plugin's declarations as JSON: what `inspect --json` prints, and `check` reads as a baseline.
//
//     {"format": 1, "name", "version", "abi_level",
//      "dependencies": [{"name", "range", "soft"}],
//      "components": [{"key", "owned", "migrate", "converts", "transient", "transient_entity",
//                      "owner_writes", "bound" if not owned, and all that layout_to_json gives}],
//      "events": [{"key", "owned", "bound", and the layout}], "services": [likewise],
//      "systems": [{"name", "file", "line", "phase", "parallel", "query", "terms",
//                   "before": ["plugin:system"], "after": ["plugin"], "replaces":
//                   ["plugin:system"]}],
//      "callbacks": [{"kind", "name", "file", "line", and what its kind uses of "key", "query",
//                     "terms", "priority", "payload_size", "help", "arguments"}],
//      "queries": [{"name", "query", "terms"}],
//      "data": [{"name", "path", "layout"}]}
#ifndef PLAN_DECLARATION_JSON_H
#define PLAN_DECLARATION_JSON_H

#include "plan/declaration.h"

#include <jansson.h>

enum {
    BASELINE_FORMAT = 1
};

// NULL if out of memory.
json_t *plugin_decl_to_json(const PluginDecl *plugin);

// From JSON that may be anything at all. A failure names the place and the cause, but no file. The
// result plans as the original does; its callbacks have no addresses. Free it with
// plugin_decl_free.
PluginDecl *plugin_decl_from_json(const json_t *json, Diag *diag);

#endif
