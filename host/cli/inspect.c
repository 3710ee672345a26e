// rehull inspect: shows what a plugin declares, or what a save holds.
#include "cli/cli.h"
#include "cli/declared.h"
#include "cli/recording_summary.h"
#include "persist/recording.h"
#include "persist/summary.h"
#include "plan/declaration_json.h"
#include "types/layout_print.h"
#include "json/build.h"

enum {
    JSON_INDENT = 2, // A baseline is kept under version control, so it should diff well.
    LAYOUT_INDENT = 2,
};

static void describe_key(const KeyDecl *key, Text *text)
{
    text_format(text, "\n%s %s", role_name(key->role), key->key);
    const char *const notes[] = {
        key->owned    ? NULL
        : key->unused ? "not used, so not bound"
                      : "bound",
        key->migrate ? "migrates" : NULL,
        key->converts ? "converts" : NULL,
        key->transient_entity ? "makes its entity transient"
        : key->transient      ? "transient"
                              : NULL,
        key->owner_writes ? "owner writes" : NULL,
    };
    for (size_t i = 0; i < LENGTH(notes); i++) {
        if (notes[i])
            text_format(text, ", %s", notes[i]);
    }
    text_add(text, "\n");
    layout_print(key->layout, LAYOUT_INDENT, text);
}

static void describe_terms(Terms terms, Text *text)
{
    if (!terms.count)
        return;
    text_add(text, "  matches ");
    terms_describe(terms, text);
    text_add(text, "\n");
}

static void describe_callback(const CallbackDecl *callback, Text *text)
{
    text_format(text, "%s %s", callback_kind_name(callback->kind), callback->name);
    if (callback->key)
        text_format(text, " for %s", callback->key);
    if (callback->kind == RH_CALLBACK_SYSTEM)
        text_format(text, " in %s", phase_name(callback->phase));
    if (callback->parallel)
        text_add(text, ", parallel");
    if (callback->targets_first)
        text_format(text, ", targets of %s first", callback->targets_first);
    if (callback->priority)
        text_format(text, ", priority %d", callback->priority);
    if (callback->kind == RH_CALLBACK_TASK)
        text_format(text, ", %u byte%s", callback->payload_size, plural(callback->payload_size));
    if (*callback->file)
        text_format(text, "  (%s:%u)", callback->file, callback->line);
    text_add(text, "\n");
    describe_terms(callback->terms, text);
    for (uint32_t i = 0; i < callback->order_count; i++) {
        const OrderDecl *order = &callback->orders[i];
        text_format(text, "  %s %s", order->before ? "before" : "after", order->plugin);
        text_format(text, "%s%s\n", order->system ? ":" : "", order->system ? order->system : "");
    }
    for (uint32_t i = 0; i < callback->replaces_count; i++)
        text_format(text, "  replaces %s\n", callback->replaces[i]);
    if (callback->help && *callback->help)
        text_format(text, "  %s\n", callback->help);
    if (callback->arguments)
        layout_print(callback->arguments, LAYOUT_INDENT, text);
}

static void describe_plugin(const PluginDecl *plugin, Text *text)
{
    for (uint32_t i = 0; i < plugin->dependency_count; i++) {
        const DependencyDecl *on = &plugin->dependencies[i];
        text_format(text, "depends on %s %s%s\n", on->name, on->range, on->soft ? ", soft" : "");
    }
    for (uint32_t i = 0; i < plugin->key_count; i++)
        describe_key(&plugin->keys[i], text);
    for (uint32_t i = 0; i < plugin->index_count; i++) {
        const IndexDecl *index = &plugin->indexes[i];
        text_format(text,
                    "%s%s %s by %s\n",
                    i ? "" : "\n",
                    index->is_spatial ? "spatial index of" : "index of",
                    plugin->keys[index->id - 1].key,
                    index->text);
    }
    for (uint32_t i = 0; i < plugin->data_count; i++) {
        if (!plugin->data[i].layout) {
            text_format(text, "\nprefabs from %s\n", plugin->data[i].path);
            continue;
        }
        text_format(text, "\ndata %s from %s\n", plugin->data[i].name, plugin->data[i].path);
        layout_print(plugin->data[i].layout, LAYOUT_INDENT, text);
    }
    if (plugin->callback_count || plugin->query_count)
        text_add(text, "\n");
    for (uint32_t i = 0; i < plugin->callback_count; i++)
        describe_callback(&plugin->callbacks[i], text);
    for (uint32_t i = 0; i < plugin->query_count; i++) {
        text_format(text, "query %s\n", plugin->queries[i].name);
        describe_terms(plugin->queries[i].terms, text);
    }
}

static bool print_text(Text *text, Diag *diag)
{
    bool done = !text->failed || diag_no_memory(diag);
    if (done)
        output_text("%s", text_string(text));
    text_free(text);
    return done;
}

static bool print_plugins(const Declared *declared, Diag *diag)
{
    for (uint32_t i = 0; i < declared->plugins.count; i++) {
        const PluginDecl *plugin = declared->plugins.items[i];
        const Build *build = declared->builds.items[i];
        output_styled(stdout, STYLE_BOLD, "%s%s %s", i ? "\n" : "", plugin->name, plugin->version);
        output_text("  (%s, ABI level %u", declared->paths.items[i], plugin->abi_level);
        output_text("%s%s)\n", build ? ", build " : "", build ? build->label : "");
        Text text = {0};
        describe_plugin(plugin, &text);
        if (!print_text(&text, diag))
            return false;
    }
    return true;
}

static json_t *plugins_to_json(const Declared *declared, InputKind kind)
{
    if (declared->plugins.count == 1 && (kind == INPUT_FILE || kind == INPUT_BASELINE))
        return plugin_decl_to_json(declared->plugins.items[0]);
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < declared->plugins.count; i++)
        json_push(&list, plugin_decl_to_json(declared->plugins.items[i]));
    return json_pack("{s:i, s:o}", "format", BASELINE_FORMAT, "plugins", list);
}

static int print_json(json_t *json)
{
    return output_json(json, JSON_INDENT) ? STATUS_OK : STATUS_FAILED;
}

static int inspect_plugins(const CommandLine *command, const char *path, InputKind kind)
{
    Declared declared = {0};
    Diag diag;
    int status = STATUS_OK;
    if (!declared_add(&declared, path, &diag))
        status = command_fail(command, STATUS_USAGE, &diag);
    else if (declared.is_save)
        status = command_misused(command, "%s is a summary of a save; give the save", path);
    else if (command->json)
        status = print_json(plugins_to_json(&declared, kind));
    else if (!print_plugins(&declared, &diag))
        status = command_fail(command, STATUS_FAILED, &diag);
    declared_free(&declared);
    return status;
}

static int inspect_save(const CommandLine *command, const char *path)
{
    SaveSummary summary;
    Diag diag;
    int status = STATUS_OK;
    if (!summary_read(&summary, path, &diag)) {
        status = command_fail(command, STATUS_USAGE, &diag);
    } else if (command->json) {
        status = print_json(summary_to_json(&summary));
    } else {
        Text text = {0};
        summary_describe(&summary, &text);
        if (!print_text(&text, &diag))
            status = command_fail(command, STATUS_FAILED, &diag);
    }
    summary_free(&summary);
    return status;
}

static int inspect_recording(const CommandLine *command, const char *path)
{
    Diag diag;
    json_t *summary = recording_summarise(path, &diag);
    if (!summary)
        return command_fail(command, STATUS_USAGE, &diag);
    if (command->json)
        return print_json(summary);
    Text text = {0};
    recording_describe(summary, &text);
    json_decref(summary);
    return print_text(&text, &diag) ? STATUS_OK : command_fail(command, STATUS_FAILED, &diag);
}

int verb_inspect(int count, char **words)
{
    CommandLine command = {
        .usage = "FILE",
        .description =
            "Shows a plugin's layouts, with offsets, holes and hashes, its systems and other\n"
            "callbacks, and its dependencies; or what a save or a recording holds. FILE is a\n"
            "shared object, a source, a folder of these, a save, a recording or a running\n"
            "host's socket. No plugin code runs. The output of --json is a baseline for\n"
            "`check`.",
        .epilogue = "Example:\n"
                    "  rehull inspect --json mana.so > mana.baseline.json",
        .least = 1,
        .most = 1,
    };
    if (!command_parse(&command, count, words))
        return command.status;
    const char *path = command.arguments[0];
    InputKind kind = input_kind(path);
    if (kind != INPUT_SAVE && file_is_recording(path))
        return inspect_recording(&command, path);
    return kind == INPUT_SAVE ? inspect_save(&command, path)
                              : inspect_plugins(&command, path, kind);
}
