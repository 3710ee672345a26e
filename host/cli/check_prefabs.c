#include "cli/check_prefabs.h"

#include "persist/prefabs.h"
#include "plugins/data_files.h"

typedef struct Files {
    ARRAY(DataFile) data;
    ARRAY(PrefabFile) prefabs; // As `data`.
} Files;

static const Build *build_in(const Declared *declared, const PluginDecl *plugin)
{
    for (uint32_t i = 0; i < declared->plugins.count; i++) {
        if (declared->plugins.items[i] == plugin)
            return declared->builds.items[i];
    }
    return NULL;
}

// A mod of OLD is taken to be running, so a plugin that it lacks here is no mistake.
static bool add_files(Files *files, const Build *build, bool is_old, Diag *diag)
{
    for (uint32_t i = 0; build && i < build->plugin->data_count; i++) {
        const DataDecl *decl = &build->plugin->data[i];
        if (decl->layout)
            continue;
        if (!array_reserve(&files->data, 1) || !array_reserve(&files->prefabs, 1))
            return diag_no_memory(diag);
        DataFile *data = &files->data.items[files->data.count++];
        if (!data_file_open(data, decl, NULL, build->folder, NULL, NULL, diag))
            return false;
        JsonSource source = json_source(data->path, data->candidate.bytes, data->candidate.length);
        files->prefabs.items[files->prefabs.count++] = (PrefabFile){build->plugin, source, is_old};
    }
    return true;
}

static bool try_prefabs(const Plan *plan, const Declared *old, const Declared *new, Diag *diag)
{
    Files files = {0};
    bool fit = true;
    for (uint32_t i = 0; fit && i < plan->plugins.count; i++)
        fit = add_files(&files, build_in(old, plan->plugins.items[i]), true, diag) &&
              add_files(&files, build_in(new, plan->plugins.items[i]), false, diag);
    PrefabInput input = {plan->plugins.items,
                         plan->plugins.count,
                         files.prefabs.items,
                         files.prefabs.count};
    const PrefabFile *culprit;
    Prefabs *prefabs = fit ? prefabs_make(&input, &culprit, diag) : NULL;
    fit = prefabs != NULL;
    prefabs_free(prefabs);
    for (uint32_t i = 0; i < files.data.count; i++)
        data_file_free(&files.data.items[i]);
    array_free(&files.data);
    array_free(&files.prefabs);
    return fit;
}

bool check_prefabs(Plan *plan, const Declared *old, const Declared *new, Diag *diag)
{
    if (plan->refused || try_prefabs(plan, old, new, diag))
        return true;
    plan->refused = true;
    text_format(&plan->refusal, "  %s", diag->message);
    return (diag->code != RH_ERROR_NO_MEMORY && !plan->refusal.failed) || diag_no_memory(diag);
}
