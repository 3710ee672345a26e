#include "plugins/prefab_files.h"

typedef struct Choice {
    ARRAY(const PluginDecl *) plugins;
    ARRAY(DataFile *) data;
    ARRAY(PrefabFile) files; // As `data`.
} Choice;

static PrefabFile file_of(const PluginDecl *plugin, const DataFile *data)
{
    const Text *text = data->is_chosen ? &data->candidate : &data->good;
    return (
        PrefabFile){plugin, json_source(data->path, text->bytes, text->length), !data->is_chosen};
}

static bool list_files(Choice *choice, Plugin *const *plugins, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const PluginDecl *decl = plugins[i]->module->plugin;
        if (!array_push(&choice->plugins, decl))
            return false;
        for (DataFile *data = plugins[i]->data; data < plugins[i]->data + decl->data_count;
             data++) {
            data->is_chosen = data->has_candidate;
            if (!data->decl->layout && !(array_push(&choice->data, data) &&
                                         array_push(&choice->files, file_of(decl, data))))
                return false;
        }
    }
    return true;
}

// Goes back to the file's last good text, if it has one and has not done so yet.
static bool fall_back(Choice *choice, uint32_t at)
{
    DataFile *data = choice->data.items[at];
    if (!data->is_chosen || !data->good.length)
        return false;
    data->is_chosen = false;
    choice->files.items[at] = file_of(choice->files.items[at].plugin, data);
    return true;
}

// A mistake may show in one file and come from an edit of another, which it extends.
static bool fall_back_for(Choice *choice, const PrefabFile *culprit)
{
    if (fall_back(choice, (uint32_t)(culprit - choice->files.items)))
        return true;
    bool any = false;
    for (uint32_t i = 0; i < choice->files.count; i++)
        any |= fall_back(choice, i);
    return any;
}

static Prefabs *choose(Choice *choice, const DataFile *edited, Diag *diag)
{
    PrefabInput input = {choice->plugins.items,
                         choice->plugins.count,
                         choice->files.items,
                         choice->files.count};
    Diag later;
    for (Diag *mistake = diag;; mistake = &later) {
        const PrefabFile *culprit;
        Prefabs *prefabs = prefabs_make(&input, &culprit, mistake);
        if (prefabs)
            return prefabs;
        if (mistake->code == RH_ERROR_NO_MEMORY)
            return diag_allocated(diag, NULL);
        bool had_edit = edited && edited->is_chosen;
        if (!fall_back_for(choice, culprit))
            return NULL;
        if (had_edit && !edited->is_chosen && mistake != diag)
            *diag = *mistake;
    }
}

bool prefab_files_choose(Plugin *const *plugins,
                         uint32_t count,
                         const DataFile *edited,
                         Prefabs **prefabs,
                         Diag *diag)
{
    *prefabs = NULL;
    diag->code = RH_OK;
    Choice choice = {0};
    bool done = list_files(&choice, plugins, count) || diag_no_memory(diag);
    if (done && choice.files.count)
        done = (*prefabs = choose(&choice, edited, diag)) != NULL;
    array_free(&choice.plugins);
    array_free(&choice.data);
    array_free(&choice.files);
    return done;
}

void prefab_files_accept(Plugin *const *plugins, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t k = 0; k < plugins[i]->module->plugin->data_count; k++) {
            DataFile *data = &plugins[i]->data[k];
            if (!data->is_chosen)
                continue;
            text_free(&data->good);
            data->good = data->candidate;
            data->candidate = (Text){0};
            data->has_candidate = data->is_chosen = false;
        }
    }
}
