// Every translation unit that sees a declaration has its own copy of it and of its options, and an
// option may stand in one unit alone. So options are gathered by key, and the copies must agree.
#include "plugin/manifest_keys.h"

#include "layout/diff.h"
#include "layout/keys.h"
#include "layout/value.h"
#include "plugin/manifest_types.h"

typedef struct Keyed {
    TypeCopy *copy;
    const Record *record;
} Keyed;

typedef struct Version {
    const Record *record; // NULL if there is none.
    uint32_t value;
} Version;

typedef struct KeyReader {
    Reader *reader;
    Keyed *copies; // By key.
    uint32_t copy_count;
    Version *versions; // As the keys.
} KeyReader;

static bool read_option(Reader *reader, const Record *record, rh_option *option)
{
    if (!reader_record(reader, record->address, RH_RECORD_OPTION, option, sizeof *option))
        return false;
    if (!option->kind || option->kind > RH_OPTION_RENAMED)
        return reader_fail_unknown(reader, "option", option->kind);
    return true;
}

static bool note_renames(Reader *reader)
{
    Records records = reader_records(reader, RH_RECORD_OPTION);
    for (uint32_t i = 0; i < records.count; i++) {
        rh_option option;
        if (!read_option(reader, &records.items[i], &option) ||
            (option.kind == RH_OPTION_RENAMED && !types_note_rename(reader, &option)))
            return reader_blame(reader, &records.items[i]);
    }
    return true;
}

static bool check_keyed(Reader *reader, const TypeCopy *copy)
{
    if (!key_check(copy->key, reader->diag))
        return false;
    if (key_is_string_tag(copy->key))
        return reader_fail(reader, "%s: keys that start so belong to string tags", copy->key);
    bool is_tag = copy->type.kind == RH_KIND_TAG && copy->role == RH_ROLE_COMPONENT;
    if (copy->type.kind != RH_KIND_STRUCT && !is_tag)
        return reader_fail(reader, "%s %s must be a struct", role_name(copy->role), copy->key);
    return true;
}

static int by_key(const void *left, const void *right)
{
    const Keyed *a = left;
    const Keyed *b = right;
    int order = strcmp(a->copy->key, b->copy->key);
    return order ? order : (a->record > b->record) - (a->record < b->record);
}

static bool read_copies(KeyReader *keys)
{
    Reader *reader = keys->reader;
    Records records = reader_records(reader, RH_RECORD_TYPE);
    if (!(keys->copies = reader_new(reader, &reader->scratch, Keyed, records.count)))
        return false;
    for (uint32_t i = 0; i < records.count; i++) {
        const Record *record = &records.items[i];
        TypeCopy *copy = types_read(reader, (const rh_type *)(uintptr_t)record->address);
        if (!copy || (copy->key && !check_keyed(reader, copy)))
            return reader_blame(reader, record);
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
    Reader *reader = keys->reader;
    PluginDecl *plugin = reader->plugin;
    uint32_t count = 0;
    for (uint32_t i = 0; i < keys->copy_count; i++)
        count += starts_key(keys, i);
    if (!(plugin->keys = reader->keys = reader_new(reader, &plugin->arena, KeyDecl, count)) ||
        !(keys->versions = reader_new(reader, &reader->scratch, Version, count)))
        return false;
    for (uint32_t i = 0; i < keys->copy_count; i++) {
        TypeCopy *copy = keys->copies[i].copy;
        if (starts_key(keys, i)) {
            KeyDecl *key = &reader->keys[plugin->key_count++];
            key->role = copy->role;
            key->owned = key_is_owned_by(copy->key, plugin->name);
            if (!(key->key = reader_keep(reader, copy->key)))
                return false;
        }
        copy->declaration = &reader->keys[plugin->key_count - 1];
        if (!reader_add_slot(reader, copy->slot, plugin->key_count)) {
            diag_prefix(reader->diag, "%s: ", copy->key);
            return reader_blame(reader, keys->copies[i].record);
        }
    }
    return true;
}

// Any role will do if `role` is zero.
static bool check_role(Reader *reader, const TypeCopy *copy, rh_role role)
{
    if (!copy->key)
        return reader_fail(reader, "%s has no key", copy->type.name);
    if (!copy->declaration)
        return reader_fail(reader, "%s is not among the manifest's records", copy->key);
    if (role && copy->role != role)
        return reader_fail(reader,
                           "%s is no %s: its role is %s",
                           copy->key,
                           role_name(role),
                           role_name(copy->role));
    return true;
}

KeyDecl *keys_resolve(Reader *reader, const rh_type *pointer, rh_role role)
{
    const TypeCopy *copy = types_read(reader, pointer);
    return copy && check_role(reader, copy, role) ? copy->declaration : NULL;
}

// A header's records all name the header, so only the symbol table tells their units apart.
static void append_place(Reader *reader, const Record *record)
{
    const char *unit = reader->file ? elf_file_unit_of(reader->file, record->address) : NULL;
    if (unit && strcmp(unit, record->path) != 0 && strcmp(unit, record->file) != 0)
        diag_append(reader->diag, "%s (%s:%u)", unit, record->path, record->line);
    else if (*record->path)
        diag_append(reader->diag, "%s:%u", record->path, record->line);
    else
        diag_append(reader->diag, "an unnamed unit");
}

static bool
disagree(Reader *reader, const char *what, const char *key, const Record *a, const Record *b)
{
    (void)reader_fail(reader, "two units disagree about the %s of %s: ", what, key);
    append_place(reader, a);
    diag_append(reader->diag, " and ");
    append_place(reader, b);
    diag_append(reader->diag, "; declare it once, in a header, and rebuild both");
    return false;
}

static bool check_rename(Reader *reader, const rh_option *option)
{
    const TypeCopy *copy = types_read(reader, option->type);
    const char *name = copy ? reader_name(reader, option->new_name, "RH_RENAMED's new name") : NULL;
    if (!name || !reader_charge(reader, copy->type.field_count * (uint64_t)strlen(name)))
        return false;
    for (uint32_t i = 0; i < copy->type.field_count; i++) {
        if (strcmp(copy->type.fields[i].name, name) == 0)
            return true;
    }
    return reader_fail(reader, "RH_RENAMED: %s has no field '%s'", copy->type.name, name);
}

static bool apply_option(KeyReader *keys, const Record *record)
{
    Reader *reader = keys->reader;
    rh_option option;
    if (!read_option(reader, record, &option))
        return false;
    if (option.kind == RH_OPTION_RENAMED)
        return check_rename(reader, &option);
    bool is_version = option.kind == RH_OPTION_VERSION;
    KeyDecl *key = keys_resolve(reader, option.type, is_version ? 0 : RH_ROLE_COMPONENT);
    if (!key)
        return false;
    if (is_version) {
        Version *version = &keys->versions[key - reader->keys];
        if (version->record && version->value != option.value)
            return disagree(reader, "layout version", key->key, version->record, record);
        *version = (Version){record, option.value};
    } else if (key->owned) {
        key->migrate |= option.kind == RH_OPTION_MIGRATE;
        key->transient |= option.kind == RH_OPTION_TRANSIENT;
        key->owner_writes |= option.kind == RH_OPTION_OWNER_WRITES;
    }
    return true;
}

static bool apply_options(KeyReader *keys)
{
    Records records = reader_records(keys->reader, RH_RECORD_OPTION);
    for (uint32_t i = 0; i < records.count; i++) {
        if (!apply_option(keys, &records.items[i]))
            return reader_blame(keys->reader, &records.items[i]);
    }
    return true;
}

static bool append_diff(Reader *reader, const Layout *first, const Layout *other)
{
    Diff diff;
    if (!diff_layouts(first, other, false, &reader->scratch, &diff))
        return diag_no_memory(reader->diag);
    for (uint32_t i = 0; i < diff.line_count; i++)
        diag_append(reader->diag, "\n  %s", diff.lines[i]);
    return false;
}

static bool check_copy(Reader *reader, const Keyed *first, const Keyed *other, const Layout *layout)
{
    const KeyDecl *key = first->copy->declaration;
    if (other->copy->role != key->role)
        return disagree(reader, "role", key->key, first->record, other->record);
    if (layout->hash != key->layout->hash) {
        disagree(reader, "layout", key->key, first->record, other->record);
        return append_diff(reader, key->layout, layout);
    }
    if (key->owned && !value_equal(layout, layout->defaults, key->layout->defaults))
        return disagree(reader, "defaults", key->key, first->record, other->record);
    return true;
}

static bool make_layouts(KeyReader *keys)
{
    Reader *reader = keys->reader;
    uint32_t first = 0;
    for (uint32_t i = 0; i < keys->copy_count; i++) {
        const Keyed *keyed = &keys->copies[i];
        KeyDecl *key = keyed->copy->declaration;
        uint32_t version = keys->versions[key - reader->keys].value;
        Layout *layout = types_make_layout(reader, keyed->copy, version);
        if (!layout) {
            diag_prefix(reader->diag, "%s: ", key->key);
            return reader_blame(reader, keyed->record);
        }
        if (!key->layout) {
            key->layout = layout;
            first = i;
            continue;
        }
        bool agrees = check_copy(reader, &keys->copies[first], keyed, layout);
        layout_release(layout);
        if (!agrees)
            return false;
    }
    return true;
}

bool keys_read(Reader *reader)
{
    KeyReader keys = {.reader = reader};
    return note_renames(reader) && read_copies(&keys) && declare_keys(&keys) &&
           apply_options(&keys) && make_layouts(&keys);
}
