// The two readers of a plugin's declarations: from its shared object, and from a baseline.
#include "fuzz/fuzz.h"
#include "manifest/manifest.h"
#include "plan/declaration_json.h"
#include "plan/plan.h"
#include "types/layout_print.h"
#include "json/parse.h"

static const char *const zoo_files[] = {ZOO_PLAIN, ZOO_PACKED};

static const PluginDecl *zoo(void)
{
    static Manifest *manifest;
    Diag diag;
    if (!manifest)
        require_with(manifest = manifest_read_own(&rh_plugin, &diag), diag.message);
    return manifest_plugin(manifest);
}

// Gives whether the load would lose data.
static bool plan_over(const PluginDecl *loaded, const PluginDecl *incoming)
{
    PlanInput input = {
        .loaded = &loaded,
        .loaded_count = 1,
        .incoming = &incoming,
        .incoming_count = 1,
        .policy = POLICY_MIGRATE,
        .partial = true,
    };
    Plan plan;
    require(plan_make(&input, &plan));
    require(plan.refused == (plan.refusal.length > 0));
    bool loses = plan.loses;
    plan_free(&plan);
    return loses;
}

// Does all that `inspect` and `check` would.
static void use(const PluginDecl *plugin)
{
    Text text = {0};
    for (uint32_t i = 0; i < plugin->key_count; i++)
        layout_print(plugin->keys[i].layout, 0, &text);
    text_free(&text);
    plan_over(zoo(), plugin);
    plan_over(plugin, zoo());

    Diag diag;
    json_t *baseline = plugin_decl_to_json(plugin);
    require(baseline);
    PluginDecl *copy = plugin_decl_from_json(baseline, &diag);
    require_with(copy, diag.message);
    require(!plan_over(copy, plugin));
    plugin_decl_free(copy);
    json_decref(baseline);
}

static bool run_manifest(const char *bytes, size_t size)
{
    Diag diag = {0};
    Manifest *manifest = manifest_read(bytes, size, &diag);
    if (!manifest) {
        require_explained(&diag);
        return false;
    }
    use(manifest_plugin(manifest));
    manifest_free(manifest);
    return true;
}

static void add_manifests(Seeds *seeds)
{
    for (size_t i = 0; i < LENGTH(zoo_files); i++)
        seeds_add_file(seeds, zoo_files[i]);
}

const Target manifest_target = {"manifest", run_manifest, add_manifests};

static bool parse_baseline(char *bytes, size_t size, Diag *diag)
{
    json_t *json = json_text_parse("baseline", bytes, size, diag);
    PluginDecl *plugin = json ? plugin_decl_from_json(json, diag) : NULL;
    json_decref(json);
    if (!plugin)
        return false;
    use(plugin);
    plugin_decl_free(plugin);
    return true;
}

static bool run_baseline(const char *bytes, size_t size)
{
    return parse_mending_hashes(parse_baseline, bytes, size);
}

static void add_baselines(Seeds *seeds)
{
    json_t *baseline = plugin_decl_to_json(zoo());
    seeds_add_json(seeds, baseline);
    json_decref(baseline);
    seeds_add_parts(seeds, SEEDS "baselines.txt", "\n\n");
}

const Target baseline_target = {"baseline", run_baseline, add_baselines};
