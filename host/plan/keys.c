#include "plan/keys.h"

#include "base/limits.h"
#include "base/text.h"

#include <string.h>

#define PLUGIN_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
#define KEY_CHARACTERS PLUGIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ./"

#define malformed(diag, ...) diag_fail(diag, RH_ERROR_BAD_VALUE, __VA_ARGS__)

static bool check_plugin_part(const char *name, size_t length, Diag *diag)
{
    if (!length || length > MAX_PLUGIN_NAME)
        return malformed(diag, "a plugin's name has 1 to %d bytes", MAX_PLUGIN_NAME);
    if (strspn(name, PLUGIN_CHARACTERS) < length)
        return malformed(diag, "a plugin's name has only lower-case letters, digits, '_' and '-'");
    if (name[0] == '-')
        return malformed(diag, "a plugin's name does not start with '-'");
    return true;
}

static bool check_text(const char *what, const char *text, int limit, Diag *diag)
{
    size_t length = strnlen(text, (size_t)limit + 1);
    if (!length || length > (size_t)limit)
        return malformed(diag, "%s has 1 to %d bytes", what, limit);
    return utf8_is_valid(text, length) || malformed(diag, "%s must be UTF-8", what);
}

static bool check_key_parts(const char *key, Diag *diag)
{
    if (key_is_string_tag(key))
        return check_text("a tag's name", key + strlen(TAG_PREFIX), MAX_TAG_NAME, diag);
    if (strnlen(key, MAX_KEY + 1) > MAX_KEY)
        return malformed(diag, "a key has at most %d bytes", MAX_KEY);
    const char *colon = strchr(key, ':');
    if (!colon || colon == key || !colon[1])
        return malformed(diag, "a key is spelt plugin:name");
    if (colon[1 + strspn(colon + 1, KEY_CHARACTERS)])
        return malformed(diag,
                         "after its colon a key has only letters, digits, '_', '-', '.' and '/'");
    return check_plugin_part(key, (size_t)(colon - key), diag);
}

// Quotes the text before the rule that it broke.
static bool reject(const char *what, const char *text, Diag *diag)
{
    enum {
        SHOWN = 80
    };
    bool is_cut = strnlen(text, SHOWN + 1) > SHOWN;
    diag_prefix(diag, "malformed %s '%.*s%s': ", what, SHOWN, text, is_cut ? "..." : "");
    return false;
}

bool plugin_name_check(const char *name, Diag *diag)
{
    if (strcmp(name, "tag") == 0)
        return malformed(diag, "no plugin may be called 'tag': string tags have that prefix");
    return check_plugin_part(name, strlen(name), diag) || reject("plugin name", name, diag);
}

bool key_check(const char *key, Diag *diag)
{
    return check_key_parts(key, diag) || reject("key", key, diag);
}

bool name_check(const char *name, Diag *diag)
{
    bool is_good = name[0] == '@' ? malformed(diag, "only a handle starts with '@'")
                                  : check_text("a name", name, MAX_NAME, diag);
    return is_good || reject("name", name, diag);
}

bool system_label_check(const char *label, Diag *diag)
{
    const char *colon = strchr(label, ':');
    bool is_good = colon ? check_plugin_part(label, (size_t)(colon - label), diag) &&
                               check_text("a system's name", colon + 1, MAX_NAME, diag)
                         : malformed(diag, "a system is spelt plugin:system");
    return is_good || reject("name of a system", label, diag);
}

bool key_is_string_tag(const char *key)
{
    return has_prefix(key, TAG_PREFIX);
}

bool key_is_owned_by(const char *key, const char *plugin)
{
    size_t length = strlen(plugin);
    return strncmp(key, plugin, length) == 0 && key[length] == ':';
}
