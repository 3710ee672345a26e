#include "plan/declaration.h"

#include "base/array.h"
#include "base/sort.h"

void plugin_decl_free(PluginDecl *plugin)
{
    if (!plugin)
        return;
    for (uint32_t i = 0; plugin->keys && i < plugin->key_count; i++)
        layout_release(plugin->keys[i].layout);
    for (uint32_t i = 0; plugin->callbacks && i < plugin->callback_count; i++)
        layout_release(plugin->callbacks[i].arguments);
    for (uint32_t i = 0; plugin->data && i < plugin->data_count; i++)
        layout_release(plugin->data[i].layout);
    Arena arena = plugin->arena; // It holds the plugin itself.
    arena_free(&arena);
}

const KeyDecl *plugin_decl_find_key(const PluginDecl *plugin, const char *key)
{
    return find_by(key, plugin->keys, plugin->key_count, key);
}

const CallbackDecl *plugin_decl_find_timer(const PluginDecl *plugin, const char *name)
{
    for (uint32_t i = 0; i < plugin->callback_count; i++) {
        const CallbackDecl *timer = &plugin->callbacks[i];
        bool is_named = timer->kind == RH_CALLBACK_TIMER && strcmp(timer->name, name) == 0;
        for (uint32_t k = 0; k < timer->former_names.count; k++)
            is_named |= strcmp(timer->former_names.items[k], name) == 0;
        if (is_named)
            return timer;
    }
    return NULL;
}

const CallbackDecl *
plugin_decl_find_conversion(const PluginDecl *plugin, const char *key, uint32_t version)
{
    const CallbackDecl *for_any = NULL;
    for (uint32_t i = 0; i < plugin->callback_count; i++) {
        const CallbackDecl *callback = &plugin->callbacks[i];
        if (callback->kind != RH_CALLBACK_CONVERT || !callback->key ||
            strcmp(callback->key, key) != 0)
            continue;
        if (!callback->has_from_version)
            for_any = callback;
        else if (callback->from_version == version)
            return callback;
    }
    return for_any;
}

const char *owner_option_name(rh_option_kind kind)
{
    static const char *const names[LAST_OPTION + 1] = {
        [RH_OPTION_MIGRATE] = "RH_MIGRATE",
        [RH_OPTION_TRANSIENT] = "RH_TRANSIENT",
        [RH_OPTION_OWNER_WRITES] = "RH_OWNER_WRITES",
        [RH_OPTION_RENAMED] = "RH_RENAMED",
        [RH_OPTION_TRANSIENT_ENTITY] = "RH_TRANSIENT_ENTITY",
        [RH_OPTION_RENAMED_KEY] = "RH_RENAMED_KEY",
    };
    return names[kind];
}

#define WORD(words, index) ((index) < LENGTH(words) && words[index] ? words[index] : "unknown")

const char *callback_kind_name(rh_callback_kind kind)
{
    static const char *const words[] = {
        [RH_CALLBACK_LOAD] = "load hook",
        [RH_CALLBACK_UNLOAD] = "unload hook",
        [RH_CALLBACK_WORLD] = "world hook",
        [RH_CALLBACK_SYSTEM] = "system",
        [RH_CALLBACK_ENTER] = "enter observer",
        [RH_CALLBACK_LEAVE] = "leave observer",
        [RH_CALLBACK_CHANGE] = "change observer",
        [RH_CALLBACK_HANDLER] = "handler",
        [RH_CALLBACK_TIMER] = "timer",
        [RH_CALLBACK_TASK] = "task",
        [RH_CALLBACK_SERVICE] = "service",
        [RH_CALLBACK_COMMAND] = "command",
        [RH_CALLBACK_CONVERT] = "conversion",
        [RH_CALLBACK_READY] = "readiness callback",
    };
    return WORD(words, kind);
}

const char *phase_name(rh_phase phase)
{
    static const char *const words[] = {
        [RH_PHASE_PRE_TICK] = "pre_tick",
        [RH_PHASE_TICK] = "tick",
        [RH_PHASE_POST_TICK] = "post_tick",
        [RH_PHASE_DRAW] = "draw",
    };
    return WORD(words, phase);
}

const char *term_kind_name(rh_term_kind kind)
{
    static const char *const words[] = {
        [RH_TERM_READ] = "read",
        [RH_TERM_WRITE] = "write",
        [RH_TERM_NONE] = "none",
        [RH_TERM_OPTIONAL_READ] = "optional_read",
        [RH_TERM_OPTIONAL_WRITE] = "optional_write",
        [RH_TERM_ALL] = "all",
        [RH_TERM_ANY] = "any",
        [RH_TERM_NOT] = "not",
        [RH_TERM_END] = "end",
    };
    return WORD(words, kind);
}

const char *role_name(rh_role role)
{
    static const char *const words[] = {
        [RH_ROLE_COMPONENT] = "component",
        [RH_ROLE_EVENT] = "event",
        [RH_ROLE_SERVICE] = "service",
    };
    return WORD(words, role);
}

const char *verdict_name(rh_verdict verdict)
{
    static const char *const words[] = {
        [RH_VERDICT_NEW] = "new",
        [RH_VERDICT_KEEP] = "keep",
        [RH_VERDICT_DROP] = "drop",
        [RH_VERDICT_MIGRATE] = "migrate",
        [RH_VERDICT_REFUSE] = "refuse",
        [RH_VERDICT_ORPHAN] = "orphan",
    };
    return WORD(words, verdict);
}

bool plugin_decl_has_prefabs(const PluginDecl *plugin)
{
    for (uint32_t i = 0; i < plugin->data_count; i++) {
        if (!plugin->data[i].layout)
            return true;
    }
    return false;
}

bool index_decls_match(const IndexDecl *a, const IndexDecl *b)
{
    bool same = a->field_count == b->field_count;
    for (uint32_t i = 0; same && i < a->field_count; i++)
        same = a->fields[i].offset == b->fields[i].offset;
    return same;
}
