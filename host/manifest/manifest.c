// Finds the manifest, lists its records in an order that is the same for any toolchain, and reads
// them kind by kind. The plugin's identity, dependencies and data files are read here.
#include "manifest/manifest.h"

#include "base/sort.h"
#include "manifest/elf_linkage.h"
#include "manifest/manifest_callbacks.h"
#include "manifest/manifest_indexes.h"
#include "manifest/manifest_keys.h"
#include "manifest/manifest_renames.h"
#include "manifest/manifest_terms.h"
#include "manifest/manifest_types.h"
#include "manifest/manifest_uses.h"
#include "os/files.h"
#include "plan/keys.h"
#include "plan/versions.h"

#include <unistd.h>

#define MANIFEST_SYMBOL "rh_plugin"

struct Manifest {
    PluginDecl *plugin;
    IdSlots slots;
    Linkage linkage;
};

static bool read_root(Reading *reading, uint64_t address, rh_manifest *root)
{
    // These three members have the same offsets at every ABI level.
    if (!reading_bytes(reading, address, root, offsetof(rh_manifest, flags)))
        return false;
    if (root->magic != RH_ABI_MAGIC)
        return reading_fail(reading, "not a plugin: its " MANIFEST_SYMBOL " is not a manifest");
    reading->level = root->abi_level;
    if (root->abi_level > RH_ABI_LEVEL)
        return reading_fail(reading,
                            "built for a newer ABI: it needs level %u, and this host has level %u; "
                            "update rehull, or rebuild the plugin with this host's SDK",
                            root->abi_level,
                            RH_ABI_LEVEL);
    if (!root->abi_level)
        return reading_fail_unknown(reading, "ABI level", root->abi_level);
    if (!reading_struct(reading, address, root->struct_size, root, sizeof *root))
        return false;
    return !root->flags || reading_fail_unknown(reading, "manifest flags", root->flags);
}

static bool list_record(Reading *reading, uint64_t address)
{
    rh_record head;
    if (!reading_bytes(reading, address, &head, sizeof head))
        return false;
    if (!head.kind || head.kind > RH_RECORD_PREFABS)
        return reading_fail_unknown(reading, "kind of record", head.kind);
    const char *path = head.file ? reading_text(reading, head.file, "a record's file") : "";
    if (!path)
        return false;
    Record record = {address, head.kind, path, path_name(path), head.line, head.sequence};
    return array_push(&reading->records, record) || diag_no_memory(reading->diag);
}

static int by_place(const void *left, const void *right)
{
    const Record *a = left;
    const Record *b = right;
    int order = COMPARE(a->kind, b->kind);
    order = order ? order : strcmp(a->file, b->file);
    order = order ? order : COMPARE(a->line, b->line);
    order = order ? order : COMPARE(a->sequence, b->sequence);
    order = order ? order : strcmp(a->path, b->path);
    return order ? order : COMPARE(a->address, b->address);
}

static void sort_records(Reading *reading)
{
    array_sort(&reading->records, by_place);
    Record *records = reading->records.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < reading->records.count; i++) {
        if (!kept || records[kept - 1].address != records[i].address)
            records[kept++] = records[i];
    }
    reading->records.count = kept;
}

static bool list_records(Reading *reading, const rh_manifest *root)
{
    uint64_t start = ADDRESS(root->records);
    uint64_t end = ADDRESS(root->records_end);
    if (end < start || (end - start) % sizeof start)
        return reading_fail(reading, "the manifest is damaged: its list of records is malformed");
    if ((end - start) / sizeof start > MAX_RECORDS)
        return reading_fail(reading, "it has more than %d records", MAX_RECORDS);
    for (uint64_t at = start; at < end; at += sizeof at) {
        uint64_t address;
        if (!reading_bytes(reading, at, &address, sizeof address) ||
            (address && !list_record(reading, address)))
            return false;
    }
    sort_records(reading);
    return true;
}

static bool read_identity(Reading *reading, const Record *record, DependencyDecl *identity)
{
    rh_identity given;
    if (!reading_record(reading, record->address, record->kind, &given, sizeof given))
        return false;
    identity->soft = record->kind == RH_RECORD_SOFT_DEPENDENCY;
    identity->name = reading_keep(reading, reading_text(reading, given.name, "a plugin's name"));
    if (!identity->name || !plugin_name_check(identity->name, reading->diag))
        return false;
    identity->range = reading_keep(reading, reading_text(reading, given.version, "a version"));
    if (!identity->range)
        return false;
    return record->kind == RH_RECORD_PLUGIN ? version_check(identity->range, reading->diag)
                                            : range_check(identity->range, reading->diag);
}

static bool read_plugin(Reading *reading)
{
    Records records = reading_records(reading, RH_RECORD_PLUGIN);
    if (records.count != 1)
        return reading_fail(reading,
                            "the manifest must name one plugin, and it names %u",
                            records.count);
    DependencyDecl identity;
    if (!read_identity(reading, records.items, &identity))
        return reading_blame(reading, records.items);
    reading->plugin->name = identity.name;
    reading->plugin->version = identity.range;
    reading->plugin->abi_level = reading->level;
    return true;
}

static bool check_repeat(Reading *reading, const DependencyDecl *a, const DependencyDecl *b)
{
    if (a->soft == b->soft && strcmp(a->range, b->range) == 0)
        return true;
    return reading_fail(reading,
                        "the dependency on %s is declared in two ways: %s \"%s\" and %s \"%s\"",
                        a->name,
                        a->soft ? "soft" : "hard",
                        a->range,
                        b->soft ? "soft" : "hard",
                        b->range);
}

// A statement in a header gives one record for each translation unit, so repeats are merged.
static bool read_dependencies(Reading *reading)
{
    PluginDecl *plugin = reading->plugin;
    Records hard = reading_records(reading, RH_RECORD_DEPENDENCY);
    Records soft = reading_records(reading, RH_RECORD_SOFT_DEPENDENCY);
    uint32_t count = hard.count + soft.count;
    DependencyDecl *all = reading_new(reading, &plugin->arena, DependencyDecl, count);
    if (!all)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const Record *record = i < hard.count ? &hard.items[i] : &soft.items[i - hard.count];
        if (!read_identity(reading, record, &all[i]) ||
            (strcmp(all[i].name, plugin->name) == 0 &&
             !reading_fail(reading, "%s cannot depend on itself", plugin->name)))
            return reading_blame(reading, record);
    }
    sort_by(name, all, count);
    plugin->dependencies = all;
    for (uint32_t i = 0; i < count; i++) {
        if (!i || strcmp(all[i - 1].name, all[i].name) != 0)
            all[plugin->dependency_count++] = all[i];
        else if (!check_repeat(reading, &all[i - 1], &all[i]))
            return false;
    }
    return true;
}

static bool read_data_path(Reading *reading, const char *path, DataDecl *data)
{
    if (!(data->path = reading_keep(reading, reading_text(reading, path, "a data file's path"))))
        return false;
    const char *name = path_name(data->path);
    if (data->path[0] == '/' || !*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return reading_fail(reading,
                            "data file %s: \"%s\" is not a file's path from the plugin's folder",
                            data->name,
                            data->path);
    return true;
}

static bool read_data_file(Reading *reading, const Record *record, DataDecl *data)
{
    rh_data_file given;
    return reading_record(reading, record->address, RH_RECORD_DATA, &given, sizeof given) &&
           (data->name =
                reading_keep(reading, reading_name(reading, given.name, "a data file's name"))) &&
           read_data_path(reading, given.path, data) &&
           (data->layout = types_read_struct(reading, given.type, "a data file's type"));
}

static bool read_prefab_file(Reading *reading, const Record *record, DataDecl *data)
{
    rh_prefab_file given;
    data->name = "of prefabs";
    if (!reading_record(reading, record->address, RH_RECORD_PREFABS, &given, sizeof given) ||
        !read_data_path(reading, given.path, data))
        return false;
    char *name = reading_new(reading, &reading->plugin->arena, char, strlen(data->path) + 3);
    if (name)
        stpcpy(stpcpy(name, "./"), data->path);
    return (data->name = name) != NULL;
}

static uint64_t hash_of(const Layout *layout)
{
    return layout ? layout->hash : 0;
}

// A statement in a header gives one record for each translation unit, so repeats are merged.
static bool merge_data_files(Reading *reading, DataDecl *data)
{
    uint32_t count = reading->plugin->data_count;
    sort_by(name, data, count);
    for (uint32_t i = 1; i < count; i++) {
        if (strcmp(data[i - 1].name, data[i].name) == 0 &&
            (strcmp(data[i - 1].path, data[i].path) != 0 ||
             hash_of(data[i - 1].layout) != hash_of(data[i].layout)))
            return reading_fail(reading, "two different data files are named %s", data[i].name);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!kept || strcmp(data[kept - 1].name, data[i].name) != 0)
            data[kept++] = data[i];
        else
            layout_release(data[i].layout);
    }
    reading->plugin->data_count = kept;
    return true;
}

static bool read_data_files(Reading *reading)
{
    PluginDecl *plugin = reading->plugin;
    Records records = reading_records(reading, RH_RECORD_DATA);
    Records prefabs = reading_records(reading, RH_RECORD_PREFABS);
    DataDecl *data = reading_new(reading, &plugin->arena, DataDecl, records.count + prefabs.count);
    if (!data)
        return false;
    plugin->data = data;
    for (uint32_t i = 0; i < records.count; i++) {
        if (!read_data_file(reading, &records.items[i], &data[plugin->data_count++]))
            return reading_blame(reading, &records.items[i]);
    }
    for (uint32_t i = 0; i < prefabs.count; i++) {
        if (!read_prefab_file(reading, &prefabs.items[i], &data[plugin->data_count++]))
            return reading_blame(reading, &prefabs.items[i]);
    }
    return merge_data_files(reading, data);
}

static int by_slot_address(const void *a, const void *b)
{
    return COMPARE(((const IdSlot *)a)->address, ((const IdSlot *)b)->address);
}

static bool check_slots(Reading *reading)
{
    array_sort(&reading->slots, by_slot_address);
    const IdSlot *slots = reading->slots.items;
    for (uint32_t i = 1; i < reading->slots.count; i++) {
        if (slots[i - 1].address == slots[i].address && slots[i - 1].id != slots[i].id)
            return reading_fail(reading, "two different declarations share one id slot");
    }
    return true;
}

static bool start_plugin(Reading *reading)
{
    Arena arena = {0};
    if (!(reading->plugin = arena_new(&arena, PluginDecl, 1)))
        return diag_no_memory(reading->diag);
    reading->plugin->arena = arena;
    return true;
}

// Whether or not it fails, `manifest` takes what was made.
static bool read_declarations(Reading *reading, uint64_t address, Manifest *manifest)
{
    rh_manifest root;
    bool done = read_root(reading, address, &root) && list_records(reading, &root) &&
                start_plugin(reading) && read_plugin(reading) && read_dependencies(reading) &&
                keys_read(reading) && uses_read(reading) && callbacks_read(reading) &&
                renames_read(reading) && queries_read(reading) && read_data_files(reading) &&
                indexes_read(reading) && check_slots(reading);
    manifest->plugin = reading->plugin;
    manifest->slots = reading->slots;
    array_free(&reading->records);
    map_free(&reading->types);
    map_free(&reading->renames);
    heap_free(&reading->literals);
    arena_free(&reading->scratch);
    return done;
}

static bool read_library(ElfFile *file, Manifest *manifest, Diag *diag)
{
    uint64_t address = elf_file_export(file, MANIFEST_SYMBOL);
    if (!address)
        return diag_fail(diag,
                         RH_ERROR_BAD_PLUGIN,
                         "not a plugin: it does not export " MANIFEST_SYMBOL
                         "; is RH_PLUGIN(name, version) missing?");
    Relocations relocations = {0};
    Reading reading = {.file = file, .relocations = &relocations, .diag = diag};
    bool done = relocations_read(file, &relocations, diag) &&
                read_declarations(&reading, address, manifest) &&
                (linkage_read(file, &relocations, &manifest->linkage) || diag_no_memory(diag));
    array_free(&relocations);
    return done;
}

static Manifest *finish(Manifest *manifest, bool done, Diag *diag)
{
    if (done)
        return manifest;
    if (!manifest || diag->code == RH_ERROR_NO_MEMORY)
        (void)diag_no_memory(diag);
    else
        diag->code = RH_ERROR_BAD_PLUGIN;
    manifest_free(manifest);
    return NULL;
}

Manifest *manifest_read(const void *bytes, size_t size, Diag *diag)
{
    Manifest *manifest = calloc(1, sizeof *manifest);
    ElfFile file = {0};
    bool done =
        manifest && elf_file_open(&file, bytes, size, diag) && read_library(&file, manifest, diag);
    elf_file_close(&file);
    return finish(manifest, done, diag);
}

Manifest *manifest_read_own(const rh_manifest *manifest, Diag *diag)
{
    Manifest *own = calloc(1, sizeof *own);
    Reading reading = {.diag = diag};
    return finish(own, own && read_declarations(&reading, ADDRESS(manifest), own), diag);
}

void manifest_free(Manifest *manifest)
{
    if (!manifest)
        return;
    plugin_decl_free(manifest->plugin);
    array_free(&manifest->slots);
    linkage_free(&manifest->linkage);
    free(manifest);
}

const PluginDecl *manifest_plugin(const Manifest *manifest)
{
    return manifest->plugin;
}

const IdSlot *manifest_slots(const Manifest *manifest, uint32_t *count)
{
    *count = manifest->slots.count;
    return manifest->slots.items;
}

const Linkage *manifest_linkage(const Manifest *manifest)
{
    return &manifest->linkage;
}

Probe manifest_probe(const char *path)
{
    int descriptor = file_open(path);
    if (descriptor < 0)
        return PROBE_BROKEN;
    ElfFile file;
    Diag diag;
    Probe kind;
    if (elf_file_open_descriptor(&file, descriptor, &diag))
        kind = elf_file_export(&file, MANIFEST_SYMBOL) ? PROBE_PLUGIN : PROBE_LIBRARY;
    else
        kind = file.is_program ? PROBE_LIBRARY : PROBE_BROKEN;
    elf_file_close(&file);
    close(descriptor);
    return kind;
}
