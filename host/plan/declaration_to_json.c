#include "plan/declaration_json.h"
#include "types/layout_json.h"
#include "json/build.h"
#include "json/write.h"

static json_t *describe_dependencies(const PluginDecl *plugin)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < plugin->dependency_count; i++) {
        const DependencyDecl *dependency = &plugin->dependencies[i];
        json_t *json = json_object();
        json_put(&json, "name", json_printable(dependency->name));
        json_put(&json, "range", json_printable(dependency->range));
        json_put(&json, "soft", json_boolean(dependency->soft));
        json_push(&list, json);
    }
    return list;
}

static void put_former_names(json_t **json, const char *name, FormerNames former)
{
    if (!former.count)
        return;
    json_t *list = json_array();
    for (uint32_t i = 0; i < former.count; i++)
        json_push(&list, json_printable(former.items[i]));
    json_put(json, name, list);
}

static void put_ignored_options(json_t **json, OptionSet ignored)
{
    if (!ignored)
        return;
    json_t *list = json_array();
    for (rh_option_kind kind = 1; kind <= LAST_OPTION; kind++) {
        if (ignored & option_bit(kind))
            json_push(&list, json_string(owner_option_name(kind)));
    }
    json_put(json, "ignored_options", list);
}

static json_t *describe_key(const KeyDecl *key)
{
    json_t *json = json_object();
    json_put(&json, "key", json_string(key->key));
    json_put(&json, "owned", json_boolean(key->owned));
    if (!key->owned)
        json_put(&json, "bound", json_boolean(!key->unused));
    if (key->role == RH_ROLE_COMPONENT) {
        json_put(&json, "migrate", json_boolean(key->migrate));
        json_put(&json, "converts", json_boolean(key->converts));
        json_put(&json, "transient", json_boolean(key->transient));
        json_put(&json, "transient_entity", json_boolean(key->transient_entity));
        json_put(&json, "owner_writes", json_boolean(key->owner_writes));
    }
    put_former_names(&json, "former_keys", key->former_keys);
    put_ignored_options(&json, key->ignored);
    json_merge(&json, layout_to_json(key->layout));
    return json;
}

static json_t *describe_keys(const PluginDecl *plugin, rh_role role)
{
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < plugin->key_count; i++) {
        if (plugin->keys[i].role == role)
            json_push(&list, describe_key(&plugin->keys[i]));
    }
    return list;
}

static void put_terms(json_t **json, Terms terms)
{
    Text text = {0};
    terms_describe(terms, &text);
    json_put(json, "query", json_take_text(&text));
    json_t *list = json_array();
    for (uint32_t i = 0; i < terms.count; i++) {
        json_t *term = json_object();
        json_put(&term, "kind", json_string(term_kind_name(terms.items[i].kind)));
        if (terms.items[i].key)
            json_put(&term, "key", json_string(terms.items[i].key));
        json_push(&list, term);
    }
    json_put(json, "terms", list);
}

static json_t *describe_orders(const CallbackDecl *system, bool before)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < system->order_count; i++) {
        const OrderDecl *order = &system->orders[i];
        if (order->before != before)
            continue;
        Text text = {0};
        text_add(&text, order->plugin);
        if (order->system)
            text_format(&text, ":%s", order->system);
        json_push(&list, json_take_text(&text));
    }
    return list;
}

static json_t *describe_callback(const CallbackDecl *callback)
{
    rh_callback_kind kind = callback->kind;
    json_t *json = json_object();
    json_put(&json, "kind", json_string(callback_kind_name(kind)));
    json_put(&json, "name", json_printable(callback->name));
    json_put(&json, "file", json_printable(callback->file));
    json_put(&json, "line", json_integer(callback->line));
    if (callback->key)
        json_put(&json, "key", json_string(callback->key));
    if (callback->terms.count || kind == RH_CALLBACK_SYSTEM)
        put_terms(&json, callback->terms);
    if (kind == RH_CALLBACK_SYSTEM) {
        json_put(&json, "phase", json_string(phase_name(callback->phase)));
        json_put(&json, "parallel", json_boolean(callback->parallel));
        if (callback->targets_first)
            json_put(&json, "targets_first", json_printable(callback->targets_first));
        json_put(&json, "before", describe_orders(callback, true));
        json_put(&json, "after", describe_orders(callback, false));
        json_t *replaces = json_array();
        for (uint32_t i = 0; i < callback->replaces_count; i++)
            json_push(&replaces, json_printable(callback->replaces[i]));
        json_put(&json, "replaces", replaces);
    }
    if (kind == RH_CALLBACK_HANDLER)
        json_put(&json, "priority", json_integer(callback->priority));
    if (kind == RH_CALLBACK_TASK)
        json_put(&json, "payload_size", json_integer(callback->payload_size));
    put_former_names(&json, "former_names", callback->former_names);
    if (callback->has_from_version)
        json_put(&json, "from_version", json_integer(callback->from_version));
    if (callback->help)
        json_put(&json, "help", json_printable(callback->help));
    if (callback->arguments)
        json_put(&json, "arguments", layout_to_json(callback->arguments));
    return json;
}

static json_t *describe_callbacks(const PluginDecl *plugin, bool systems)
{
    json_t *list = json_array();
    for (uint32_t i = 0; list && i < plugin->callback_count; i++) {
        if ((plugin->callbacks[i].kind == RH_CALLBACK_SYSTEM) == systems)
            json_push(&list, describe_callback(&plugin->callbacks[i]));
    }
    return list;
}

static json_t *describe_queries(const PluginDecl *plugin)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < plugin->query_count; i++) {
        json_t *json = json_object();
        json_put(&json, "name", json_printable(plugin->queries[i].name));
        put_terms(&json, plugin->queries[i].terms);
        json_push(&list, json);
    }
    return list;
}

static json_t *describe_data(const PluginDecl *plugin)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < plugin->data_count; i++) {
        json_t *json = json_object();
        json_put(&json, "name", json_printable(plugin->data[i].name));
        json_put(&json, "path", json_printable(plugin->data[i].path));
        if (plugin->data[i].layout)
            json_put(&json, "layout", layout_to_json(plugin->data[i].layout));
        else
            json_put(&json, "prefabs", json_true());
        json_push(&list, json);
    }
    return list;
}

json_t *plugin_decl_to_json(const PluginDecl *plugin)
{
    json_t *json = json_object();
    json_put(&json, "format", json_integer(BASELINE_FORMAT));
    json_put(&json, "name", json_printable(plugin->name));
    json_put(&json, "version", json_printable(plugin->version));
    json_put(&json, "abi_level", json_integer(plugin->abi_level));
    json_put(&json, "dependencies", describe_dependencies(plugin));
    json_put(&json, "components", describe_keys(plugin, RH_ROLE_COMPONENT));
    json_put(&json, "events", describe_keys(plugin, RH_ROLE_EVENT));
    json_put(&json, "services", describe_keys(plugin, RH_ROLE_SERVICE));
    json_put(&json, "systems", describe_callbacks(plugin, true));
    json_put(&json, "callbacks", describe_callbacks(plugin, false));
    json_put(&json, "queries", describe_queries(plugin));
    json_put(&json, "data", describe_data(plugin));
    return json;
}
