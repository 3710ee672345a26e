// Every translation unit that sees a declaration has its own copy of it and of its options, and an
// option may stand in one unit alone. So options are gathered by key, and the copies must agree.
#include "manifest/manifest_keys.h"

#include "base/sort.h"
#include "manifest/manifest_types.h"
#include "plan/keys.h"
#include "types/diff.h"
#include "types/value.h"

typedef struct Keyed {
    TypeCopy *copy;
    const Record *record;
} Keyed;

// An option that is part of the layout.
typedef struct LayoutOption {
    const Record *record; // NULL if there is none.
    uint32_t value;
} LayoutOption;

typedef struct KeyReader {
    Reading *reading;
    Keyed *copies; // By key.
    uint32_t copy_count;
    LayoutOption *versions; // These two are as the keys.
    LayoutOption *relations;
} KeyReader;

static bool read_option(Reading *reading, const Record *record, rh_option *option)
{
    if (!reading_record(reading, record->address, RH_RECORD_OPTION, option, sizeof *option))
        return false;
    if (!option->kind || option->kind > LAST_OPTION)
        return reading_fail_unknown(reading, "option", option->kind);
    return true;
}

static bool note_renames(Reading *reading)
{
    Records records = reading_records(reading, RH_RECORD_OPTION);
    for (uint32_t i = 0; i < records.count; i++) {
        rh_option option;
        if (!read_option(reading, &records.items[i], &option) ||
            (option.kind == RH_OPTION_RENAMED && !types_note_rename(reading, &option)))
            return reading_blame(reading, &records.items[i]);
    }
    return true;
}

static bool check_keyed(Reading *reading, const TypeCopy *copy)
{
    if (!key_check(copy->key, reading->diag))
        return false;
    if (key_is_string_tag(copy->key))
        return reading_fail(reading, "%s: keys that start so belong to string tags", copy->key);
    bool is_tag = copy->type.kind == RH_KIND_TAG && copy->role == RH_ROLE_COMPONENT;
    if (copy->type.kind != RH_KIND_STRUCT && !is_tag)
        return reading_fail(reading, "%s %s must be a struct", role_name(copy->role), copy->key);
    return true;
}

static int by_key(const void *left, const void *right)
{
    const Keyed *a = left;
    const Keyed *b = right;
    int order = strcmp(a->copy->key, b->copy->key);
    return order ? order : COMPARE(a->record, b->record);
}

static bool read_copies(KeyReader *keys)
{
    Reading *reading = keys->reading;
    Records records = reading_records(reading, RH_RECORD_TYPE);
    if (!(keys->copies = reading_new(reading, &reading->scratch, Keyed, records.count)))
        return false;
    for (uint32_t i = 0; i < records.count; i++) {
        const Record *record = &records.items[i];
        TypeCopy *copy = types_read(reading, (const rh_type *)(uintptr_t)record->address);
        if (!copy || (copy->key && !check_keyed(reading, copy)))
            return reading_blame(reading, record);
        if (copy->key)
            keys->copies[keys->copy_count++] = (Keyed){copy, record};
    }
    qsort(keys->copies, keys->copy_count, sizeof(Keyed), by_key);
    return true;
}

static bool starts_key(const KeyReader *keys, uint32_t at)
{
    return !at || strcmp(keys->copies[at - 1].copy->key, keys->copies[at].copy->key) != 0;
}

static bool declare_keys(KeyReader *keys)
{
    Reading *reading = keys->reading;
    PluginDecl *plugin = reading->plugin;
    uint32_t count = 0;
    for (uint32_t i = 0; i < keys->copy_count; i++)
        count += starts_key(keys, i);
    if (!(plugin->keys = reading->keys = reading_new(reading, &plugin->arena, KeyDecl, count)) ||
        !(keys->versions = reading_new(reading, &reading->scratch, LayoutOption, count)) ||
        !(keys->relations = reading_new(reading, &reading->scratch, LayoutOption, count)))
        return false;
    for (uint32_t i = 0; i < keys->copy_count; i++) {
        TypeCopy *copy = keys->copies[i].copy;
        if (starts_key(keys, i)) {
            KeyDecl *key = &reading->keys[plugin->key_count++];
            key->role = copy->role;
            key->owned = key_is_owned_by(copy->key, plugin->name);
            if (!(key->key = reading_keep(reading, copy->key)))
                return false;
        }
        copy->declaration = &reading->keys[plugin->key_count - 1];
        if (!reading_add_slot(reading, copy->slot, plugin->key_count)) {
            diag_prefix(reading->diag, "%s: ", copy->key);
            return reading_blame(reading, keys->copies[i].record);
        }
    }
    return true;
}

// Any role will do if `role` is zero.
static bool check_role(Reading *reading, const TypeCopy *copy, rh_role role)
{
    if (!copy->key)
        return reading_fail(reading, "%s has no key", copy->type.name);
    if (!copy->declaration)
        return reading_fail(reading, "%s is not among the manifest's records", copy->key);
    if (role && copy->role != role)
        return reading_fail(reading,
                            "%s is no %s: its role is %s",
                            copy->key,
                            role_name(role),
                            role_name(copy->role));
    return true;
}

KeyDecl *keys_find(Reading *reading, const rh_type *pointer, rh_role role)
{
    const TypeCopy *copy = types_read(reading, pointer);
    return copy && check_role(reading, copy, role) ? copy->declaration : NULL;
}

KeyDecl *keys_resolve(Reading *reading, const rh_type *pointer, rh_role role)
{
    KeyDecl *key = keys_find(reading, pointer, role);
    if (key)
        key->unused = false;
    return key;
}

// A header's records all name the header, so only the symbol table tells their units apart.
static void append_place(Reading *reading, const Record *record)
{
    const char *unit = reading->file ? elf_file_unit_of(reading->file, record->address) : NULL;
    if (unit && strcmp(unit, record->path) != 0 && strcmp(unit, record->file) != 0)
        diag_append(reading->diag, "%s (%s:%u)", unit, record->path, record->line);
    else if (*record->path)
        diag_append(reading->diag, "%s:%u", record->path, record->line);
    else
        diag_append(reading->diag, "an unnamed unit");
}

static bool
disagree(Reading *reading, const char *what, const char *key, const Record *a, const Record *b)
{
    (void)reading_fail(reading, "two units disagree about the %s of %s: ", what, key);
    append_place(reading, a);
    diag_append(reading->diag, " and ");
    append_place(reading, b);
    diag_append(reading->diag, "; declare it once, in a header, and rebuild both");
    return false;
}

static void note_ignored(KeyDecl *key, rh_option_kind kind, const Record *record)
{
    const char *extension = strrchr(record->file, '.');
    if (key->owned || !owner_option_name(kind))
        return;
    key->ignored |= option_bit(kind);
    if (!extension || extension[1] != 'h')
        key->ignored_outside_headers |= option_bit(kind);
}

static bool has_member(const Type *type, const char *name)
{
    for (uint32_t i = 0; i < type->field_count + type->constant_count; i++) {
        if (strcmp(type_member_name(type, i), name) == 0)
            return true;
    }
    return false;
}

static bool check_rename(Reading *reading, const rh_option *option, const Record *record)
{
    const TypeCopy *copy = types_read(reading, option->type);
    const char *name =
        copy ? reading_name(reading, option->new_name, "RH_RENAMED's new name") : NULL;
    const char *old =
        name ? reading_name(reading, option->old_name, "RH_RENAMED's old name") : NULL;
    if (!old)
        return false;
    const Type *type = &copy->type;
    if (!reading_charge(reading,
                        (type->field_count + 2 * type->constant_count) * (uint64_t)strlen(name)))
        return false;
    if (copy->declaration)
        note_ignored(copy->declaration, RH_OPTION_RENAMED, record);
    if (type->kind != RH_KIND_ENUM)
        return has_member(type, name) ||
               reading_fail(reading, "RH_RENAMED: %s has no field '%s'", type->name, name);
    if (has_member(type, old))
        return reading_fail(reading, "RH_RENAMED_CONSTANT: %s still has '%s'", type->name, old);
    return has_member(type, name) ||
           reading_fail(reading, "RH_RENAMED_CONSTANT: %s has no constant '%s'", type->name, name);
}

static bool apply_option(KeyReader *keys, const Record *record)
{
    Reading *reading = keys->reading;
    rh_option option;
    if (!read_option(reading, record, &option))
        return false;
    if (option.kind == RH_OPTION_RENAMED)
        return check_rename(reading, &option, record);
    if (option.kind == RH_OPTION_RENAMED_TIMER)
        return true; // See manifest_renames.h.
    bool is_version = option.kind == RH_OPTION_VERSION;
    KeyDecl *key = keys_find(reading, option.type, is_version ? 0 : RH_ROLE_COMPONENT);
    if (!key)
        return false;
    if (option.kind == RH_OPTION_RELATION && !relation_rule_name(option.value))
        return reading_fail_unknown(reading, "rule of a relation", option.value);
    if (is_version || option.kind == RH_OPTION_RELATION) {
        LayoutOption *known = &(is_version ? keys->versions : keys->relations)[key - reading->keys];
        if (known->record && known->value != option.value)
            return disagree(reading,
                            is_version ? "layout version" : "rule",
                            key->key,
                            known->record,
                            record);
        *known = (LayoutOption){record, option.value};
    } else if (key->owned) {
        key->migrate |= option.kind == RH_OPTION_MIGRATE;
        key->transient_entity |= option.kind == RH_OPTION_TRANSIENT_ENTITY;
        key->transient |= option.kind == RH_OPTION_TRANSIENT || key->transient_entity;
        key->owner_writes |= option.kind == RH_OPTION_OWNER_WRITES;
    }
    note_ignored(key, option.kind, record);
    return true;
}

static bool apply_options(KeyReader *keys)
{
    Records records = reading_records(keys->reading, RH_RECORD_OPTION);
    for (uint32_t i = 0; i < records.count; i++) {
        if (!apply_option(keys, &records.items[i]))
            return reading_blame(keys->reading, &records.items[i]);
    }
    return true;
}

static bool append_diff(Reading *reading, const Layout *first, const Layout *other)
{
    Diff diff;
    if (!diff_layouts(first, other, false, &reading->scratch, &diff))
        return diag_no_memory(reading->diag);
    for (uint32_t i = 0; i < diff.line_count; i++)
        diag_append(reading->diag, "\n  %s", diff.lines[i]);
    return false;
}

static bool
check_copy(Reading *reading, const Keyed *first, const Keyed *other, const Layout *layout)
{
    const KeyDecl *key = first->copy->declaration;
    if (other->copy->role != key->role)
        return disagree(reading, "role", key->key, first->record, other->record);
    if (layout->hash != key->layout->hash) {
        disagree(reading, "layout", key->key, first->record, other->record);
        return append_diff(reading, key->layout, layout);
    }
    if (key->owned &&
        !value_equal(&reading->literals, layout, layout->defaults, key->layout->defaults))
        return disagree(reading, "defaults", key->key, first->record, other->record);
    return true;
}

static bool make_layouts(KeyReader *keys)
{
    Reading *reading = keys->reading;
    uint32_t first = 0;
    for (uint32_t i = 0; i < keys->copy_count; i++) {
        const Keyed *keyed = &keys->copies[i];
        KeyDecl *key = keyed->copy->declaration;
        uint32_t version = keys->versions[key - reading->keys].value;
        Layout *layout = types_make_layout(reading,
                                           keyed->copy,
                                           version,
                                           keys->relations[key - reading->keys].value);
        if (!layout) {
            diag_prefix(reading->diag, "%s: ", key->key);
            return reading_blame(reading, keyed->record);
        }
        if (!key->layout) {
            key->layout = layout;
            first = i;
            continue;
        }
        bool agrees = check_copy(reading, &keys->copies[first], keyed, layout);
        layout_release(layout);
        if (!agrees)
            return false;
    }
    return true;
}

bool keys_read(Reading *reading)
{
    KeyReader keys = {.reading = reading};
    return note_renames(reading) && read_copies(&keys) && declare_keys(&keys) &&
           apply_options(&keys) && make_layouts(&keys);
}
