// The spelling of plugins' names, keys, string tags, and the names of entities and worlds.
#ifndef PLAN_KEYS_H
#define PLAN_KEYS_H

#include "base/diag.h"

// A string tag's key is this and its name. No plugin may be called "tag".
#define TAG_PREFIX "tag:"

// Each fails with RH_ERROR_BAD_VALUE and the rule that was broken.
bool plugin_name_check(const char *name, Diag *diag);
// "plugin:name", or a string tag's key.
bool key_check(const char *key, Diag *diag);
// Of an entity or a world: 1 to MAX_NAME bytes of UTF-8 that does not start with '@'.
bool name_check(const char *name, Diag *diag);
// "plugin:system".
bool system_label_check(const char *label, Diag *diag);

bool key_is_string_tag(const char *key);
bool key_is_owned_by(const char *key, const char *plugin);

#endif
