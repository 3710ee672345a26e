// Each build is two pieces: a record that describes it, and its file. Both are named by the build's
// id, so the file is copied to the store once, and later checkpoints share it.
#include "rewind/saved_plugins.h"

#include "checkpoints/messages.h"

#include <unistd.h>
#include <xxhash.h>

void data_texts_write(Text *to, const Plugin *plugin)
{
    uint32_t count = plugin ? plugin->module->plugin->data_count : 0;
    put_u32(to, count);
    for (uint32_t i = 0; i < count; i++) {
        put_string(to, plugin->data[i].decl->name);
        // The text that a load has chosen for a prefab file is accepted only as the plugin starts.
        const DataFile *file = &plugin->data[i];
        const Text *text = file->is_chosen && !plugin->started ? &file->candidate : &file->good;
        put_block(to, text->bytes, text->length);
    }
}

bool data_texts_read(ByteReader *in, const char *plugin, DataTexts *texts)
{
    for (uint32_t left = take_u32(in); left && !in->overrun; left--) {
        DataText text = {.plugin = plugin, .name = take_string(in)};
        text.text = take_block(in);
        if (!array_push(texts, text))
            return false;
    }
    return true;
}

static void write_standing(Text *to, const Plugin *plugin)
{
    const Module *module = plugin ? plugin->module : NULL;
    put_u32(to, module && !module_is_running(module));
    put_u64(to, module ? module->probation_end : 0);
}

void saved_plugins_restore_standing(const SavedPlugins *saved, PluginSet *plugin_set)
{
    for (uint32_t i = 0; i < saved->builds.count; i++) {
        const SavedBuild *build = &saved->builds.items[i];
        Plugin *plugin = plugin_set_find(plugin_set, build->plugin);
        if (!plugin)
            continue;
        plugin->module->suspended = build->suspended;
        plugin->module->probation_end = build->probation_end;
    }
}

// `plugin` is NULL for an incoming build.
static bool
write_build(Snapshot *snapshot, const Build *build, const Plugin *plugin, CheckpointBuilds *builds)
{
    CheckpointBuild listed = {build->id, .incoming = !plugin};
    memccpy(listed.plugin, build->plugin->name, '\0', MAX_PLUGIN_NAME);
    Text *record = &snapshot->scratch;
    text_clear(record);
    put_u64(record, build->id);
    put_string(record, build->plugin->name);
    put_string(record, build->origin);
    put_string(record, build->folder);
    data_texts_write(record, plugin);
    write_standing(record, plugin);
    put_u64(record, build->size);
    Bytes copy = {record->failed ? NULL
                                 : arena_copy(&snapshot->arena, record->bytes, record->length),
                  record->length};
    return copy.data && array_push(builds, listed) &&
           snapshot_add(snapshot,
                        version_mix(build->id, listed.incoming),
                        XXH3_64bits(copy.data, copy.size),
                        copy) &&
           snapshot_add(snapshot, build->id, build->id, (Bytes){build->bytes, build->size});
}

bool saved_plugins_write(Snapshot *snapshot,
                         const PluginSet *plugin_set,
                         Build *const *incoming,
                         uint32_t incoming_count,
                         CheckpointBuilds *builds)
{
    bool done = true;
    for (uint32_t i = 0; done && i < plugin_set->plugins.count; i++) {
        const Plugin *plugin = plugin_set->plugins.items[i];
        done = write_build(snapshot, plugin->image->build, plugin, builds);
    }
    uint32_t first_incoming = snapshot->pieces.count;
    for (uint32_t i = 0; done && i < incoming_count; i++)
        done = write_build(snapshot, incoming[i], NULL, builds);
    // They keep the ids that they will have once they run.
    for (uint32_t i = first_incoming; i < snapshot->pieces.count; i++)
        snapshot->pieces.items[i].section = INCOMING_SECTION;
    return done;
}

bool saved_plugins_read(SavedPlugins *saved, Bytes section, Diag *diag)
{
    *saved = (SavedPlugins){0};
    ByteReader in = byte_reader(section.data, section.size);
    while (in.left && !in.overrun) {
        SavedBuild build = {.id = take_u64(&in)};
        build.plugin = take_string(&in);
        build.origin = take_string(&in);
        build.folder = take_string(&in);
        if (!data_texts_read(&in, build.plugin, &saved->data))
            return diag_no_memory(diag);
        build.suspended = take_u32(&in);
        build.probation_end = take_u64(&in);
        build.file = take_block(&in);
        if (!array_push(&saved->builds, build))
            return diag_no_memory(diag);
    }
    return !in.overrun || diag_fail(diag, RH_ERROR_BAD_SAVE, "the list of builds is cut short");
}

void saved_plugins_free(SavedPlugins *saved)
{
    array_free(&saved->builds);
    array_free(&saved->data);
}

static Build *find_loaded(const PluginSet *plugin_set, const SavedBuild *saved)
{
    const Plugin *plugin = plugin_set_find(plugin_set, saved->plugin);
    Build *candidates[] = {plugin ? plugin->image->build : NULL, plugin ? plugin->previous : NULL};
    for (size_t i = 0; i < LENGTH(candidates); i++) {
        if (candidates[i] && candidates[i]->id == saved->id &&
            !strcmp(candidates[i]->origin, saved->origin))
            return candidates[i];
    }
    return NULL;
}

static Build *make_build(const SavedBuild *saved, Copies **copies, Diag *diag)
{
    if (XXH3_64bits(saved->file.data, saved->file.size) != saved->id) {
        diag_set(diag, RH_ERROR_BAD_SAVE, "the saved build of '%s' is damaged", saved->plugin);
        return NULL;
    }
    if (!*copies && !(*copies = copies_create(diag)))
        return NULL;
    BuildSource source = {
        .contents = saved->file,
        .origin = saved->origin,
        // It may have been removed, or be another machine's.
        .folder = access(saved->folder, F_OK) == 0 ? saved->folder : ".",
    };
    return build_create(*copies, source, diag);
}

bool saved_build_make(const SavedBuild *saved,
                      const PluginSet *plugin_set,
                      Copies **copies,
                      BuildList *builds,
                      Diag *diag)
{
    if (!array_reserve(builds, 1))
        return diag_no_memory(diag);
    Build *build = find_loaded(plugin_set, saved);
    build = build ? build_retain(build) : make_build(saved, copies, diag);
    if (build)
        builds->items[builds->count++] = build;
    return build != NULL;
}

bool saved_plugins_make_builds(const SavedPlugins *saved,
                               const PluginSet *plugin_set,
                               Copies **copies,
                               BuildList *builds,
                               Diag *diag)
{
    for (uint32_t i = 0; i < saved->builds.count; i++) {
        const SavedBuild *wanted = &saved->builds.items[i];
        if (wanted->file.size && !saved_build_make(wanted, plugin_set, copies, builds, diag))
            return false;
    }
    return true;
}

void build_list_free(BuildList *builds)
{
    for (uint32_t i = 0; i < builds->count; i++)
        build_release(builds->items[i]);
    array_free(builds);
}
