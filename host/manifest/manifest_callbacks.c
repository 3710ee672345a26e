#include "manifest/manifest_callbacks.h"

#include "base/limits.h"
#include "manifest/manifest_keys.h"
#include "manifest/manifest_terms.h"
#include "manifest/manifest_types.h"

#include <stdio.h>

// The part, such as the name or the key, that must be unique among callbacks of one kind.
typedef enum Uniqueness {
    ANY_NUMBER_OF,
    ONE_IN_ALL,
    ONE_PER_NAME,
    ONE_PER_OWN_KEY,
} Uniqueness;

static const struct {
    rh_role role; // Of its type, if that has a key.
    bool has_terms;
    Uniqueness uniqueness;
} kinds[] = {
    [RH_CALLBACK_LOAD] = {.uniqueness = ONE_IN_ALL},
    [RH_CALLBACK_UNLOAD] = {.uniqueness = ONE_IN_ALL},
    [RH_CALLBACK_WORLD] = {.uniqueness = ONE_IN_ALL},
    [RH_CALLBACK_SYSTEM] = {.has_terms = true},
    [RH_CALLBACK_ENTER] = {.has_terms = true, .uniqueness = ONE_PER_NAME},
    [RH_CALLBACK_LEAVE] = {.has_terms = true},
    [RH_CALLBACK_CHANGE] = {.role = RH_ROLE_COMPONENT},
    [RH_CALLBACK_HANDLER] = {.role = RH_ROLE_EVENT, .has_terms = true},
    [RH_CALLBACK_TIMER] = {.uniqueness = ONE_PER_NAME},
    [RH_CALLBACK_READY] = {.uniqueness = ONE_PER_NAME},
    [RH_CALLBACK_TASK] = {.uniqueness = ONE_PER_NAME},
    [RH_CALLBACK_SERVICE] = {.role = RH_ROLE_SERVICE, .uniqueness = ONE_PER_OWN_KEY},
    [RH_CALLBACK_COMMAND] = {.uniqueness = ONE_PER_NAME},
    [RH_CALLBACK_CONVERT] = {.role = RH_ROLE_COMPONENT, .uniqueness = ONE_PER_OWN_KEY},
};

static bool
read_conversion(Reading *reading, const rh_callback *record, CallbackDecl *callback, KeyDecl *key)
{
    callback->has_from_version = reading->level >= 2 && record->value;
    key->converts |= !callback->has_from_version;
    if (!callback->has_from_version)
        return true;
    callback->from_version = record->value - 1;
    return callback->from_version != key->layout->version ||
           reading_fail(reading,
                        "it converts from version %u, which %s still has; raise its "
                        "RH_LAYOUT_VERSION",
                        callback->from_version,
                        key->key);
}

static bool read_key(Reading *reading, const rh_callback *record, CallbackDecl *callback)
{
    KeyDecl *key = keys_resolve(reading, record->type, kinds[callback->kind].role);
    if (!key)
        return false;
    callback->key = key->key;
    if (kinds[callback->kind].uniqueness == ONE_PER_OWN_KEY && !key->owned)
        return reading_fail(reading, "only the plugin that owns %s may have one", key->key);
    if (callback->kind == RH_CALLBACK_CHANGE && key->layout->type->kind == RH_KIND_TAG)
        return reading_fail(reading,
                            "%s is a tag, with no value to change; use RH_ON_ENTER",
                            key->key);
    return callback->kind != RH_CALLBACK_CONVERT || read_conversion(reading, record, callback, key);
}

static bool read_command(Reading *reading, const rh_callback *record, CallbackDecl *callback)
{
    if (strpbrk(callback->name, " #\"{}[]"))
        return reading_fail(reading,
                            "its name must be one console word: no space, '#', quote or bracket");
    const char *help = record->text ? reading_text(reading, record->text, "its help") : "";
    if (!(callback->help = reading_keep(reading, help)))
        return false;
    return !record->type ||
           (callback->arguments = types_read_struct(reading, record->type, "its arguments"));
}

static bool read_task(Reading *reading, const rh_callback *record, CallbackDecl *callback)
{
    callback->payload_size = record->value;
    if (record->value > MAX_TASK_PAYLOAD)
        return reading_fail(reading,
                            "its payload has %u bytes, and the limit is %d",
                            record->value,
                            MAX_TASK_PAYLOAD);
    if (reading->level < 2 || !record->text)
        return true;
    const char *name = reading_text(reading, record->text, "its payload's type");
    return name && types_check_payload(reading, name, record->value);
}

static bool read_kind_members(Reading *reading, const rh_callback *record, CallbackDecl *callback)
{
    switch (callback->kind) {
    case RH_CALLBACK_SYSTEM:
        callback->phase = record->value;
        return (record->value >= RH_PHASE_PRE_TICK && record->value <= RH_PHASE_DRAW) ||
               reading_fail_unknown(reading, "phase", record->value);
    case RH_CALLBACK_ENTER:
    case RH_CALLBACK_LEAVE:
        return callback->terms.count || reading_fail(reading, "it needs terms to match");
    case RH_CALLBACK_TASK:
        return read_task(reading, record, callback);
    case RH_CALLBACK_COMMAND:
        return read_command(reading, record, callback);
    default:
        return true;
    }
}

static bool read_body(Reading *reading, const rh_callback *record, CallbackDecl *callback)
{
    if (record->term_count && !kinds[callback->kind].has_terms)
        return reading_fail(reading, "it takes no terms");
    return reading_check_function(reading, callback->address) &&
           term_list_read(reading,
                          record->terms,
                          record->term_count,
                          record->term_stride,
                          callback) &&
           (!kinds[callback->kind].role || read_key(reading, record, callback)) &&
           read_kind_members(reading, record, callback);
}

static bool read_callback(Reading *reading, const Record *place, CallbackDecl *callback)
{
    rh_callback record;
    if (!reading_record(reading, place->address, RH_RECORD_CALLBACK, &record, sizeof record))
        return false;
    if (!record.kind || record.kind >= LENGTH(kinds))
        return reading_fail_unknown(reading, "kind of callback", record.kind);
    callback->kind = record.kind;
    callback->line = place->line;
    callback->address = ADDRESS(record.run);
    callback->name = reading_keep(reading, reading_name(reading, record.name, "a callback's name"));
    if (!callback->name || !(callback->file = reading_keep(reading, place->file)))
        return false;
    callback->function = callback->name;
    if (record.function &&
        !(callback->function =
              reading_keep(reading, reading_text(reading, record.function, "a name"))))
        return false;
    if (read_body(reading, &record, callback))
        return true;
    diag_prefix(reading->diag, "%s %s: ", callback_kind_name(callback->kind), callback->name);
    return false;
}

// NULL if out of memory.
static const char *unique_part(Reading *reading, const CallbackDecl *callback)
{
    if (callback->has_from_version) {
        char part[MAX_KEY + sizeof " from version 4294967295"];
        snprintf(part, sizeof part, "%s from version %u", callback->key, callback->from_version);
        return arena_string(&reading->scratch, part);
    }
    switch (kinds[callback->kind].uniqueness) {
    case ONE_PER_NAME:
        return callback->name;
    case ONE_PER_OWN_KEY:
        return callback->key;
    default:
        return "";
    }
}

// `seen` holds those of its kind that came before it.
static bool check_unique(Reading *reading, StringMap *seen, const CallbackDecl *callback)
{
    if (kinds[callback->kind].uniqueness == ANY_NUMBER_OF)
        return true;
    const char *part = unique_part(reading, callback);
    if (!part)
        return diag_no_memory(reading->diag);
    const CallbackDecl *first = string_map_get(seen, part);
    if (!first)
        return string_map_set(seen, part, (void *)callback) || diag_no_memory(reading->diag);
    return reading_fail(reading,
                        "a second %s%s%s; the first is at %s:%u",
                        callback_kind_name(callback->kind),
                        !*part                   ? ""
                        : part != callback->name ? " for "
                                                 : " named ",
                        part,
                        first->file,
                        first->line);
}

bool callbacks_read(Reading *reading)
{
    PluginDecl *plugin = reading->plugin;
    Records records = reading_records(reading, RH_RECORD_CALLBACK);
    CallbackDecl *callbacks = reading_new(reading, &plugin->arena, CallbackDecl, records.count);
    if (!callbacks)
        return false;
    plugin->callbacks = callbacks;
    StringMap seen[LENGTH(kinds)] = {0};
    bool done = true;
    for (uint32_t i = 0; done && i < records.count; i++) {
        CallbackDecl *callback = &callbacks[plugin->callback_count++];
        if (!read_callback(reading, &records.items[i], callback) ||
            !check_unique(reading, &seen[callback->kind], callback))
            done = reading_blame(reading, &records.items[i]);
    }
    for (size_t i = 0; i < LENGTH(seen); i++)
        map_free(&seen[i]);
    return done;
}
