// Sorts the plugins by name, and runs the stages of planner.h. A stage goes on after a refusal,
// so that one message gives every cause.
#include "base/sort.h"
#include "plan/planner.h"
#include "types/layout_json.h"
#include "json/build.h"
#include "json/write.h"

enum {
    MAX_SHOWN_CAUSES = 32
};

static int compare_text_to_plugin(const void *text, const void *planned)
{
    const unsigned char *a = text;
    const unsigned char *b = (const unsigned char *)((const PlannedPlugin *)planned)->name;
    while (*b && *a == *b) {
        a++;
        b++;
    }
    return (*a == ':' ? 0 : *a) - *b;
}

PlannedPlugin *planner_find(const Planner *planner, const char *text)
{
    return bsearch(text,
                   planner->plugins,
                   planner->plugin_count,
                   sizeof(PlannedPlugin),
                   compare_text_to_plugin);
}

Text *planner_refuse(Planner *planner)
{
    planner->plan->refused = true;
    if (++planner->cause_count <= MAX_SHOWN_CAUSES)
        return &planner->plan->refusal;
    planner->overflow.failed = true; // So that it takes no memory.
    return &planner->overflow;
}

Text *planner_refuse_for_good(Planner *planner)
{
    planner->is_final = true;
    return planner_refuse(planner);
}

void refusal_add_changes(Text *refusal, const char *const *changes, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        text_format(refusal, "\n    %s", changes[i]);
}

static const char *copy_name(Planner *planner, const char *text)
{
    return arena_substring(&planner->plan->arena, text, strcspn(text, ":"));
}

bool planner_add_partner(Planner *planner, const char *text)
{
    const char *name = copy_name(planner, text);
    return name && array_push(&planner->plan->partners, name);
}

bool planner_add_unchecked(Planner *planner, const char *text)
{
    const char *name = copy_name(planner, text);
    return name && array_push(&planner->plan->unchecked, name);
}

static int compare_plugins(const void *left, const void *right)
{
    const PlannedPlugin *a = left;
    const PlannedPlugin *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : a->is_incoming - b->is_incoming;
}

// Merges neighbouring entries that have the same name.
static void merge_same_names(Planner *planner, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        PlannedPlugin next = planner->plugins[i];
        PlannedPlugin *last =
            planner->plugin_count ? &planner->plugins[planner->plugin_count - 1] : NULL;
        if (!last || strcmp(last->name, next.name) != 0) {
            planner->plugins[planner->plugin_count++] = next;
            continue;
        }
        if (last->is_incoming == next.is_incoming)
            text_format(planner_refuse_for_good(planner),
                        "\n  two plugins are named '%s'"
                        "\n  load only one of them, or give the other another name in RH_PLUGIN",
                        next.name);
        last->after = next.after;
        last->is_incoming = next.is_incoming;
    }
}

static bool list_plugins(Planner *planner)
{
    const PlanInput *input = planner->input;
    uint32_t count = input->loaded_count + input->incoming_count;
    PlannedPlugin *plugins = planner->plugins =
        arena_new(&planner->plan->arena, PlannedPlugin, count);
    if (!plugins)
        return false;
    for (uint32_t i = 0; i < input->loaded_count; i++) {
        const PluginDecl *plugin = input->loaded[i];
        *plugins++ = (PlannedPlugin){.name = plugin->name, .before = plugin, .after = plugin};
    }
    for (uint32_t i = 0; i < input->incoming_count; i++) {
        const PluginDecl *plugin = input->incoming[i];
        *plugins++ = (PlannedPlugin){.name = plugin->name, .after = plugin, .is_incoming = true};
    }
    qsort(planner->plugins, count, sizeof(PlannedPlugin), compare_plugins);
    merge_same_names(planner, count);
    for (uint32_t i = 0; i < input->leaving_count; i++) {
        PlannedPlugin *planned = planner_find(planner, input->leaving[i]);
        if (!planned || strcmp(planned->name, input->leaving[i]) != 0)
            text_format(planner_refuse_for_good(planner),
                        "\n  no plugin '%s' is loaded",
                        input->leaving[i]);
        else if (!planned->is_incoming)
            planned->after = NULL;
    }
    return true;
}

static void finish_refusal(Planner *planner)
{
    Plan *plan = planner->plan;
    Text *refusal = &plan->refusal;
    if (planner->cause_count > MAX_SHOWN_CAUSES)
        text_format(refusal, "\n  and %u more", planner->cause_count - MAX_SHOWN_CAUSES);
    // The first line needs no newline before it.
    if (refusal->length)
        memmove(refusal->bytes, refusal->bytes + 1, refusal->length--);
    if (planner->is_final)
        plan->partners.count = 0;
    plan->partners.count = sort_without_repeats(plan->partners.items, plan->partners.count);
    plan->plugins.count = 0;
    plan->systems.count = 0;
    plan->replacements.count = 0;
    sort_by(key, plan->items.items, plan->items.count);
}

bool plan_make(const PlanInput *input, Plan *plan)
{
    *plan = (Plan){0};
    Planner planner = {.input = input, .plan = plan};
    if (!list_plugins(&planner) || !plan_verdicts(&planner))
        return false;
    sort_by(key, plan->items.items, plan->items.count);
    bool checked = plan_bindings(&planner) && plan_dependencies(&planner);
    plan_absences(&planner);
    array_free(&planner.needs);
    if (!checked || !plan_replacements(&planner) || !plan_systems(&planner))
        return false;
    plan_warnings(&planner);
    if (plan->refused)
        finish_refusal(&planner);
    plan->unchecked.count = sort_without_repeats(plan->unchecked.items, plan->unchecked.count);
    for (uint32_t i = 0; i < plan->items.count; i++)
        plan->loses |= plan->items.items[i].loses;
    return !plan->refusal.failed && !plan->warnings.failed;
}

void plan_free(Plan *plan)
{
    array_free(&plan->items);
    text_free(&plan->refusal);
    array_free(&plan->partners);
    array_free(&plan->unchecked);
    array_free(&plan->plugins);
    array_free(&plan->systems);
    array_free(&plan->replacements);
    strings_free(&plan->warnings);
    arena_free(&plan->arena);
}

const PlanItem *plan_find_successor(const Plan *plan, const char *former_key)
{
    for (const PlanItem *item = plan->items.items; item < plan->items.items + plan->items.count;
         item++) {
        if (item->former_key && strcmp(item->former_key, former_key) == 0)
            return item;
    }
    return NULL;
}

bool plan_item_may_hide_rename(const PlanItem *item)
{
    bool removes = false;
    bool adds = false;
    for (uint32_t i = 0; i < item->change_count; i++) {
        removes |= item->changes[i][0] == '-';
        adds |= item->changes[i][0] == '+';
    }
    return item->verdict == RH_VERDICT_MIGRATE && !item->converts && removes && adds;
}

json_t *plan_item_to_json(const PlanItem *item)
{
    json_t *changes = json_array();
    for (uint32_t i = 0; i < item->change_count; i++)
        json_push(&changes, json_printable(item->changes[i]));
    json_t *json = json_object();
    json_put(&json, "key", json_printable(item->key));
    if (item->former_key)
        json_put(&json, "former_key", json_printable(item->former_key));
    json_put(&json, "role", json_string(role_name(item->role)));
    json_put(&json, "verdict", json_string(verdict_name(item->verdict)));
    json_put(&json,
             "old_hash",
             item->old_layout ? hash_to_json(item->old_layout->hash) : json_null());
    json_put(&json,
             "new_hash",
             item->new_layout ? hash_to_json(item->new_layout->hash) : json_null());
    json_put(&json, "loss", json_boolean(item->loses));
    json_put(&json, "changes", changes);
    return json;
}

const char *policy_name(LayoutPolicy policy)
{
    static const char *const names[] = {
        [POLICY_DROP] = "drop",
        [POLICY_MIGRATE] = "migrate",
        [POLICY_REFUSE] = "refuse",
    };
    return names[policy];
}
