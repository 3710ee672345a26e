// The verdict on each key whose owner changes, as if nobody were bound to it.
#include "base/map.h"
#include "plan/planner.h"
#include "types/diff.h"

typedef struct Judge {
    Planner *planner;
    StringMap orphans; // Their layouts. Made when a key first turns out to be new to its owner.
} Judge;

static const KeyDecl *find_owned(const PluginDecl *plugin, const char *key)
{
    const KeyDecl *found = plugin ? plugin_decl_find_key(plugin, key) : NULL;
    return found && found->owned ? found : NULL;
}

static bool find_orphan(Judge *judge, PlanItem *item)
{
    const PlanInput *input = judge->planner->input;
    if (!judge->orphans.count) {
        for (uint32_t i = 0; i < input->orphan_count; i++) {
            if (!string_map_set(&judge->orphans, input->orphans[i].key, input->orphans[i].layout))
                return false;
        }
    }
    item->old_layout = string_map_get(&judge->orphans, item->key);
    item->was_orphan = item->old_layout != NULL;
    return true;
}

static void refuse_loss(Planner *planner, PlanItem *item, bool migration_loses)
{
    const char *cure = "add RH_MIGRATE to carry its values over";
    if (item->converts)
        cure = "a conversion counts as a loss: load it under --on-layout-change drop or migrate";
    else if (item->old_layout->version != item->new_layout->version)
        cure = "keep its layout version, or load it under --on-layout-change drop";
    else if (migration_loses)
        cure = "undo the changes that lose data, or load it under --on-layout-change migrate";
    Text *refusal = planner_refuse_for_good(planner);
    text_format(refusal,
                "\n  %s changed and would lose data, which --on-layout-change refuse forbids",
                item->key);
    refusal_add_changes(refusal, item->changes, item->change_count);
    text_format(refusal, "\n  %s", cure);
    item->verdict = RH_VERDICT_REFUSE;
}

static void judge_changed_component(Planner *planner, PlanItem *item, bool migration_loses)
{
    const PlanInput *input = planner->input;
    bool is_asked = item->declaration->migrate || input->policy == POLICY_MIGRATE;
    bool means_the_same = item->old_layout->version == item->new_layout->version;
    item->converts = item->declaration->converts && !input->rollback;
    bool migrates = input->rollback || item->converts || (is_asked && means_the_same);
    item->verdict = migrates ? RH_VERDICT_MIGRATE : RH_VERDICT_DROP;
    item->loses = !migrates || item->converts || migration_loses;
    if (item->loses && input->policy == POLICY_REFUSE && !input->rollback)
        refuse_loss(planner, item, migration_loses);
}

static bool judge_layouts(Planner *planner, PlanItem *item)
{
    Diff diff;
    if (!diff_layouts(item->old_layout,
                      item->new_layout,
                      planner->input->rollback,
                      &planner->plan->arena,
                      &diff))
        return false;
    item->changes = diff.lines;
    item->change_count = diff.line_count;
    if (diff.keeps)
        item->verdict = RH_VERDICT_KEEP;
    else if (item->role == RH_ROLE_COMPONENT)
        judge_changed_component(planner, item, diff.loses);
    return true;
}

static PlanItem orphan_item(const KeyDecl *before, rh_role role)
{
    return (PlanItem){.key = before->key,
                      .role = role,
                      .verdict = RH_VERDICT_ORPHAN,
                      .old_layout = before->layout};
}

// `before` may be NULL.
static bool judge_key(Judge *judge, const KeyDecl *before, const KeyDecl *now)
{
    Plan *plan = judge->planner->plan;
    if (before && before->role == RH_ROLE_COMPONENT && now->role != RH_ROLE_COMPONENT)
        return array_push(&plan->items, orphan_item(before, now->role));
    PlanItem item = {
        .key = now->key,
        .role = now->role,
        .verdict = RH_VERDICT_NEW,
        .new_layout = now->layout,
        .declaration = now,
    };
    if (before && before->role == now->role)
        item.old_layout = before->layout;
    else if (now->role == RH_ROLE_COMPONENT && !find_orphan(judge, &item))
        return false;
    if (item.old_layout && !judge_layouts(judge->planner, &item))
        return false;
    return array_push(&plan->items, item);
}

static bool judge_plugin(Judge *judge, const PlannedPlugin *planned)
{
    Plan *plan = judge->planner->plan;
    for (uint32_t i = 0; planned->after && i < planned->after->key_count; i++) {
        const KeyDecl *now = &planned->after->keys[i];
        if (now->owned && !judge_key(judge, find_owned(planned->before, now->key), now))
            return false;
    }
    for (uint32_t i = 0; planned->before && i < planned->before->key_count; i++) {
        const KeyDecl *before = &planned->before->keys[i];
        bool is_gone = before->owned && !find_owned(planned->after, before->key);
        if (is_gone && !array_push(&plan->items, orphan_item(before, before->role)))
            return false;
    }
    return true;
}

bool plan_verdicts(Planner *planner)
{
    Judge judge = {.planner = planner};
    bool judged = true;
    for (uint32_t i = 0; judged && i < planner->plugin_count; i++)
        judged =
            !plugin_changes(&planner->plugins[i]) || judge_plugin(&judge, &planner->plugins[i]);
    map_free(&judge.orphans);
    return judged;
}
