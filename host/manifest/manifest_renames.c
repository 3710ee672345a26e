// A former name leads to one present name, and is not itself in use. So a statement may stay in the
// source for good: once the data has moved, there is nothing left for it to move.
#include "manifest/manifest_renames.h"

#include "manifest/manifest_types.h"
#include "plan/keys.h"

typedef struct RenameReader {
    Reading *reading;
    StringMap timers; // Their declarations, by name. Made for the first RH_RENAMED_TIMER.
    StringMap
        successors; // For each former name, the FormerNames that it is in. Only keys have a colon.
} RenameReader;

// A statement in a header gives one record for each translation unit, so repeats are merged.
static bool add_former_name(RenameReader *reader, FormerNames *names, const char *name)
{
    Reading *reading = reader->reading;
    const FormerNames *successor = string_map_get(&reader->successors, name);
    if (successor)
        return successor == names || reading_fail(reading, "%s is given two new names", name);
    if (names->count == MAX_FORMER_NAMES)
        return reading_fail(reading, "there are more than %d former names", MAX_FORMER_NAMES);
    if (!names->items &&
        !(names->items =
              reading_new(reading, &reading->plugin->arena, const char *, MAX_FORMER_NAMES)))
        return false;
    if (!(names->items[names->count++] = reading_keep(reading, name)))
        return false;
    return string_map_set(&reader->successors, name, names) || diag_no_memory(reading->diag);
}

static bool read_former_key(RenameReader *reader, const rh_option *option)
{
    Reading *reading = reader->reading;
    KeyDecl *key = types_read(reading, option->type)->declaration; // keys_read has checked it.
    const char *former = reading_text(reading, option->old_name, "RH_RENAMED_KEY's old key");
    if (!former || !key_check(former, reading->diag))
        return false;
    if (!key->owned)
        return true;
    if (!key_is_owned_by(former, reading->plugin->name))
        return reading_fail(reading,
                            "RH_RENAMED_KEY: %s is not a key of '%s', and a plugin cannot take "
                            "another's values",
                            former,
                            reading->plugin->name);
    if (plugin_decl_find_key(reading->plugin, former))
        return reading_fail(reading, "RH_RENAMED_KEY: %s is still declared", former);
    return add_former_name(reader, &key->former_keys, former);
}

static bool list_timers(RenameReader *reader)
{
    const PluginDecl *plugin = reader->reading->plugin;
    for (uint32_t i = 0; i < plugin->callback_count; i++) {
        const CallbackDecl *callback = &plugin->callbacks[i];
        if (callback->kind == RH_CALLBACK_TIMER &&
            !string_map_set(&reader->timers, callback->name, (void *)callback))
            return diag_no_memory(reader->reading->diag);
    }
    return true;
}

static bool read_former_timer(RenameReader *reader, const rh_option *option)
{
    Reading *reading = reader->reading;
    const char *former = reading_name(reading, option->old_name, "RH_RENAMED_TIMER's old name");
    const char *name =
        former ? reading_name(reading, option->new_name, "RH_RENAMED_TIMER's new name") : NULL;
    if (!name || (!reader->timers.count && !list_timers(reader)))
        return false;
    CallbackDecl *timer = string_map_get(&reader->timers, name);
    if (!timer)
        return reading_fail(reading, "RH_RENAMED_TIMER: '%s' is not declared with RH_TIMER", name);
    if (string_map_get(&reader->timers, former))
        return reading_fail(reading, "RH_RENAMED_TIMER: '%s' is still a timer", former);
    return add_former_name(reader, &timer->former_names, former);
}

static bool read_rename(RenameReader *reader, const Record *record)
{
    rh_option option;
    if (!reading_record(reader->reading, record->address, RH_RECORD_OPTION, &option, sizeof option))
        return false;
    if (option.kind == RH_OPTION_RENAMED_KEY)
        return read_former_key(reader, &option);
    return option.kind != RH_OPTION_RENAMED_TIMER || read_former_timer(reader, &option);
}

bool renames_read(Reading *reading)
{
    RenameReader reader = {.reading = reading};
    Records records = reading_records(reading, RH_RECORD_OPTION);
    bool done = true;
    for (uint32_t i = 0; done && i < records.count; i++)
        done = read_rename(&reader, &records.items[i]) || reading_blame(reading, &records.items[i]);
    map_free(&reader.timers);
    map_free(&reader.successors);
    return done;
}
