// A baseline, a save's summary and a host's answer are all JSON, and one reader takes them all.
#include "cli/declared.h"

#include "cli/cli.h"
#include "control/client.h"
#include "os/files.h"
#include "persist/summary.h"
#include "plan/declaration_json.h"
#include "plan/keys.h"
#include "types/layout_json.h"
#include "json/parse.h"

#include <sys/stat.h>
#include <unistd.h>

static bool starts_as_json(const char *path)
{
    char start[256] = {0};
    int descriptor = file_open(path);
    if (descriptor < 0)
        return false;
    bool is_read = read(descriptor, start, sizeof start - 1) > 0;
    close(descriptor);
    // Past white space and byte-order marks, so that the parser can name UTF-16 as the cause.
    char first = start[strspn(start, " \t\r\n\xef\xbb\xbf\xff\xfe")];
    return is_read && (first == '{' || first == '[');
}

InputKind input_kind(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return INPUT_FILE;
    if (S_ISDIR(status.st_mode))
        return INPUT_FOLDER;
    if (S_ISSOCK(status.st_mode))
        return INPUT_SOCKET;
    if (!S_ISREG(status.st_mode) || source_language(path) != LANGUAGE_NONE)
        return INPUT_FILE;
    if (file_is_save(path))
        return INPUT_SAVE;
    return has_suffix(path, ".json") || starts_as_json(path) ? INPUT_BASELINE : INPUT_FILE;
}

// Makes room first, so that nothing can fail between making a plugin and keeping it.
static bool reserve_plugin(Declared *declared, Diag *diag)
{
    return (array_reserve(&declared->plugins, 1) && array_reserve(&declared->builds, 1) &&
            array_reserve(&declared->paths, 1)) ||
           diag_no_memory(diag);
}

static void
keep_plugin(Declared *declared, const PluginDecl *plugin, Build *build, const char *path)
{
    declared->plugins.items[declared->plugins.count++] = plugin;
    declared->builds.items[declared->builds.count++] = build;
    declared->paths.items[declared->paths.count++] = path;
}

static bool add_build(Declared *declared, BuildSource source, Diag *diag)
{
    Build *build =
        reserve_plugin(declared, diag) ? build_create(declared->copies, source, diag) : NULL;
    if (build)
        keep_plugin(declared, build->plugin, build, build->origin);
    return build != NULL;
}

static bool prepare_compiler(Declared *declared, Diag *diag)
{
    if (declared->compiler)
        return true;
    char *sdk = paths_find_sdk(diag);
    if (!sdk)
        return false;
    // With the flags of `run`, since a layout may depend on them.
    declared->compiler = compiler_create(&(CompilerOptions){.include_folder = sdk, .native = true});
    free(sdk);
    if (!declared->compiler)
        return diag_no_memory(diag);
    return (declared->scratch = copies_create(diag)) != NULL;
}

static bool add_compiled(Declared *declared, const Recipe *recipe, Diag *diag)
{
    if (!prepare_compiler(declared, diag))
        return false;
    char *output = path_join(copies_folder(declared->scratch), "compiled.so");
    if (!output)
        return diag_no_memory(diag);
    Compilation compilation = {0};
    bool done = compiler_build(declared->compiler, recipe, output, NO_CANCEL, &compilation, diag);
    if (!done)
        output_styled(stderr, STYLE_PLAIN, "%s", text_string(&compilation.messages));
    done =
        done &&
        add_build(declared,
                  (BuildSource){.file = output, .origin = recipe->origin, .folder = recipe->folder},
                  diag);
    compilation_free(&compilation);
    free(output);
    return done;
}

static bool add_recipe(Declared *declared, const Recipe *recipe, const char *path, Diag *diag)
{
    if (recipe->source_count)
        return add_compiled(declared, recipe, diag);
    if (recipe->found && manifest_probe(recipe->origin) == PROBE_LIBRARY)
        return true;
    return add_build(declared, (BuildSource){.file = recipe->found ? recipe->origin : path}, diag);
}

static bool add_plugins(Declared *declared, const char *path, Diag *diag)
{
    uint32_t before = declared->plugins.count;
    Recipes recipes = {0};
    bool done = sources_find(path, NULL, &recipes, diag);
    for (uint32_t i = 0; done && i < recipes.list.count; i++)
        done = add_recipe(declared, &recipes.list.items[i], path, diag);
    recipes_free(&recipes);
    if (done && declared->plugins.count == before)
        return diag_fail(diag, RH_ERROR_NOT_FOUND, "%s: there is no plugin in this folder", path);
    return done;
}

bool declared_add_runnable(Declared *declared, const char *path, Diag *diag)
{
    return (declared->copies || (declared->copies = copies_create(diag))) &&
           add_plugins(declared, path, diag);
}

#define malformed(diag, ...) diag_fail(diag, RH_ERROR_BAD_VALUE, __VA_ARGS__)

static bool add_baseline(Declared *declared, const json_t *json, const char *path, Diag *diag)
{
    PluginDecl *plugin = reserve_plugin(declared, diag) ? plugin_decl_from_json(json, diag) : NULL;
    if (plugin)
        keep_plugin(declared, plugin, NULL, path);
    return plugin != NULL;
}

static bool add_baselines(Declared *declared, const json_t *list, const char *path, Diag *diag)
{
    if (!json_is_array(list))
        return malformed(diag, "\"plugins\" must be an array");
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!add_baseline(declared, json_array_get(list, i), path, diag)) {
            diag_prefix(diag, "plugin %zu: ", i + 1);
            return false;
        }
    }
    return true;
}

// A host gives the layout under its own key; a save's summary gives it, and a count, in place.
static bool add_orphan(Declared *declared, const json_t *json, Diag *diag)
{
    const char *key = json_string_value(json_object_get(json, "key"));
    if (!key)
        return malformed(diag, "a stored component has no \"key\"");
    if (!key_check(key, diag))
        return false;
    json_t *count = json_object_get(json, "values");
    if (!(key = arena_string(&declared->arena, key)) || !array_reserve(&declared->orphans, 1) ||
        (count && declared->values && json_object_set(declared->values, key, count) != 0))
        return diag_no_memory(diag);
    const json_t *nested = json_object_get(json, "layout");
    Layout *layout = layout_from_json(nested ? nested : json, diag);
    if (!layout) {
        diag_prefix(diag, "%s: ", key);
        return false;
    }
    declared->orphans.items[declared->orphans.count++] = (StoredKey){key, layout};
    return true;
}

static bool add_orphans(Declared *declared, const json_t *list, Diag *diag)
{
    if (!json_is_array(list))
        return malformed(diag, "its stored components must be an array");
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!add_orphan(declared, json_array_get(list, i), diag))
            return false;
    }
    return true;
}

static void keep_timers(Declared *declared, const json_t *json)
{
    json_decref(declared->timers);
    declared->timers = json_incref(json_object_get(json, "timers"));
}

static bool add_host(Declared *declared, const json_t *json, const char *path, Diag *diag)
{
    const char *name = json_string_value(json_object_get(json, "policy"));
    for (LayoutPolicy policy = POLICY_DROP; name && policy <= POLICY_REFUSE; policy++) {
        if (strcmp(name, policy_name(policy)) == 0) {
            declared->policy = policy;
            declared->has_policy = true;
        }
    }
    if (!declared->has_policy)
        return malformed(diag, "\"policy\" must be drop, migrate or refuse");
    keep_timers(declared, json);
    json_decref(declared->values);
    declared->values = json_incref(json_object_get(json, "values"));
    return add_baselines(declared, json_object_get(json, "plugins"), path, diag) &&
           add_orphans(declared, json_object_get(json, "orphans"), diag);
}

static bool add_summary(Declared *declared, const json_t *json, Diag *diag)
{
    declared->is_save = true;
    keep_timers(declared, json);
    if (!declared->values && !(declared->values = json_object()))
        return diag_no_memory(diag);
    return add_orphans(declared, json_object_get(json, "components"), diag);
}

static bool add_by_shape(Declared *declared, const json_t *json, const char *path, Diag *diag)
{
    if (json_object_get(json, "save_format"))
        return add_summary(declared, json, diag);
    if (json_object_get(json, "policy"))
        return add_host(declared, json, path, diag);
    const json_t *list = json_object_get(json, "plugins");
    if (!list)
        return add_baseline(declared, json, path, diag);
    if (json_integer_value(json_object_get(json, "format")) != BASELINE_FORMAT)
        return malformed(diag, "not a baseline of \"format\" %d", BASELINE_FORMAT);
    return add_baselines(declared, list, path, diag);
}

// Takes the JSON. If that is NULL, `diag` has the failure already.
static bool add_json(Declared *declared, json_t *json, const char *path, Diag *diag)
{
    bool done = json && add_by_shape(declared, json, path, diag);
    if (json && !done)
        diag_prefix(diag, "%s: ", path);
    json_decref(json);
    return done;
}

static json_t *read_baseline(const char *path, Diag *diag)
{
    Text text = {0};
    json_t *json = file_read(path, MAX_BASELINE_SIZE, &text, diag)
                       ? json_text_parse(path, text_string(&text), text.length, diag)
                       : NULL;
    text_free(&text);
    if (!json || layouts_check_size(json, diag))
        return json;
    diag_prefix(diag, "%s: ", path);
    json_decref(json);
    return NULL;
}

static json_t *read_save(const char *path, Diag *diag)
{
    SaveSummary summary;
    json_t *json = NULL;
    if (summary_read(&summary, path, diag) && !(json = summary_to_json(&summary)))
        (void)diag_no_memory(diag);
    summary_free(&summary);
    return json;
}

static json_t *ask_host(const char *path, Diag *diag)
{
    Client *client = client_connect(path, diag);
    if (!client)
        return NULL;
    json_t *json = client_result(client, "declarations", diag);
    client_close(client);
    return json;
}

bool declared_add(Declared *declared, const char *path, Diag *diag)
{
    switch (input_kind(path)) {
    case INPUT_BASELINE:
        return add_json(declared, read_baseline(path, diag), path, diag);
    case INPUT_SAVE:
        return add_json(declared, read_save(path, diag), path, diag);
    case INPUT_SOCKET:
        return add_json(declared, ask_host(path, diag), path, diag);
    default:
        return add_plugins(declared, path, diag);
    }
}

void declared_free(Declared *declared)
{
    for (uint32_t i = 0; i < declared->plugins.count; i++) {
        if (declared->builds.items[i])
            build_release(declared->builds.items[i]);
        else
            plugin_decl_free((PluginDecl *)declared->plugins.items[i]);
    }
    for (uint32_t i = 0; i < declared->orphans.count; i++)
        layout_release(declared->orphans.items[i].layout);
    array_free(&declared->plugins);
    array_free(&declared->builds);
    array_free(&declared->paths);
    array_free(&declared->orphans);
    json_decref(declared->values);
    json_decref(declared->timers);
    if (declared->compiler)
        compiler_destroy(declared->compiler);
    copies_release(declared->scratch);
    copies_release(declared->copies);
    arena_free(&declared->arena);
}
