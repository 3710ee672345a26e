// Every file is parsed and its templates are listed first, so that `extends` may point anywhere.
#include "persist/prefabs.h"

#include "base/nearest.h"
#include "persist/prefab_maker.h"
#include "json/parse.h"

static bool list_file(Maker *maker, const PrefabFile *file)
{
    const JsonSource *source = &file->source;
    maker->culprit = file;
    if (!array_reserve(&maker->prefabs->documents, 1))
        return diag_no_memory(maker->diag);
    json_t *document = json_text_parse(source->origin, source->bytes, source->length, maker->diag);
    maker->prefabs->documents.items[maker->prefabs->documents.count++] = document;
    if (!document)
        return false;
    if (!json_is_object(document))
        return diag_fail(maker->diag,
                         RH_ERROR_BAD_VALUE,
                         "expected an object of templates by name") ||
               json_blame(source, json_source_start(source), "", maker->diag);
    const char *member;
    json_t *json;
    json_object_foreach (document, member, json) {
        if (!maker_list_template(maker, (Template){.member = member, .file = file, .json = json}))
            return false;
    }
    return true;
}

static bool list_components(Maker *maker, const PluginDecl *plugin)
{
    for (const KeyDecl *key = plugin->keys; key < plugin->keys + plugin->key_count; key++) {
        if (!key->owned || key->role != RH_ROLE_COMPONENT)
            continue;
        if (!string_map_set(&maker->components, key->key, (void *)key) ||
            !array_push(&maker->prefabs->layouts, key->layout))
            return diag_no_memory(maker->diag);
        layout_retain(key->layout);
    }
    return true;
}

static int compare_prefab_keys(const void *a, const void *b)
{
    return strcmp((*(const Prefab *const *)a)->key, (*(const Prefab *const *)b)->key);
}

static bool make_all(Maker *maker)
{
    Prefabs *prefabs = maker->prefabs;
    for (uint32_t i = 0; i < maker->input->plugin_count; i++) {
        if (!list_components(maker, maker->input->plugins[i]))
            return false;
    }
    for (uint32_t i = 0; i < maker->input->file_count; i++) {
        if (!list_file(maker, &maker->input->files[i]))
            return false;
    }
    for (uint32_t i = 0; i < maker->templates.count; i++) {
        const Prefab *prefab = maker_build_template(maker, maker->templates.items[i]);
        if (!prefab)
            return false;
        if (!array_push(&prefabs->list, prefab) ||
            !string_map_set(&prefabs->by_key, prefab->key, (void *)prefab))
            return diag_no_memory(maker->diag);
    }
    array_sort(&prefabs->list, compare_prefab_keys);
    return true;
}

Prefabs *prefabs_make(const PrefabInput *input, const PrefabFile **culprit, Diag *diag)
{
    Maker maker = {.input = input, .prefabs = calloc(1, sizeof(Prefabs)), .diag = diag};
    bool done = maker.prefabs ? make_all(&maker) : diag_no_memory(diag);
    array_free(&maker.templates);
    map_free(&maker.templates_by_key);
    map_free(&maker.components);
    *culprit = maker.culprit;
    if (done)
        return maker.prefabs;
    prefabs_free(maker.prefabs);
    return NULL;
}

void prefabs_free(Prefabs *prefabs)
{
    if (!prefabs)
        return;
    for (uint32_t i = 0; i < prefabs->documents.count; i++)
        json_decref(prefabs->documents.items[i]);
    for (uint32_t i = 0; i < prefabs->layouts.count; i++)
        layout_release(prefabs->layouts.items[i]);
    array_free(&prefabs->documents);
    array_free(&prefabs->layouts);
    array_free(&prefabs->list);
    map_free(&prefabs->by_key);
    arena_free(&prefabs->arena);
    free(prefabs);
}

const Prefab *prefabs_find(const Prefabs *prefabs, const char *key, Diag *diag)
{
    const Prefab *prefab = prefabs ? string_map_get(&prefabs->by_key, key) : NULL;
    if (prefab && !prefab->lacks)
        return prefab;
    if (prefab) {
        diag_set(diag,
                 RH_ERROR_NO_OWNER,
                 "%s needs %s, whose plugin is not loaded",
                 key,
                 prefab->lacks);
        return NULL;
    }
    Nearest nearest = {.typed = key};
    for (uint32_t i = 0; prefabs && i < prefabs->list.count; i++) {
        const char *known = prefabs->list.items[i]->key;
        if (strcmp(strchr(known, ':') + 1, key) == 0)
            nearest = (Nearest){.typed = key, .best = known};
        nearest_offer(&nearest, known);
    }
    diag_set(diag, RH_ERROR_NOT_FOUND, "unknown prefab '%.300s'", key);
    nearest_suggest(&nearest, diag);
    return NULL;
}
