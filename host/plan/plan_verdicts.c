// The verdict on each key whose owner changes, as if nobody were bound to it.
#include "base/map.h"
#include "plan/planner.h"
#include "types/diff.h"

typedef struct Judge {
    Planner *planner;
    StringMap orphans;    // Their layouts.
    StringMap successors; // In a rollback: by former key, the rejected builds' declarations.
    StringMap moved;      // The keys whose values move to another.
} Judge;

static const KeyDecl *find_owned(const PluginDecl *plugin, const char *key)
{
    const KeyDecl *found = plugin ? plugin_decl_find_key(plugin, key) : NULL;
    return found && found->owned ? found : NULL;
}

// ---- Where a component's values come from ----

typedef struct Source {
    const char *key;
    Layout *layout; // NULL if the world knows no such component.
    bool is_orphan;
} Source;

static Source find_source(const Judge *judge, const PlannedPlugin *planned, const char *key)
{
    const KeyDecl *before = find_owned(planned->before, key);
    if (before && before->role == RH_ROLE_COMPONENT)
        return (Source){key, .layout = before->layout};
    Layout *layout = string_map_get(&judge->orphans, key);
    return (Source){key, layout, layout != NULL};
}

static bool has_values(const Judge *judge, Source source)
{
    const PlanInput *input = judge->planner->input;
    return source.layout && (!input->has_values || input->has_values(input->user, source.key));
}

// Values move only to a key that has none, since two sets of them cannot be merged.
static Source
follow_former_keys(Judge *judge, const PlannedPlugin *planned, const KeyDecl *now, Source source)
{
    for (uint32_t i = 0; i < now->former_keys.count; i++) {
        Source former = find_source(judge, planned, now->former_keys.items[i]);
        if (has_values(judge, former) && has_values(judge, source))
            strings_format(&judge->planner->plan->warnings,
                           "the values of %s do not move to %s, because %s has values too"
                           "\n  rewind to before it had any, or rename it to a key that has none",
                           former.key,
                           now->key,
                           source.key);
        else if (has_values(judge, former) || (former.layout && !source.layout))
            source = former;
    }
    return source;
}

// A key whose values have moved is unknown afterwards, which is how a rollback recognises it.
static Source choose_source(Judge *judge, const PlannedPlugin *planned, const KeyDecl *now)
{
    Source source = find_source(judge, planned, now->key);
    const KeyDecl *successor = source.layout ? NULL : string_map_get(&judge->successors, now->key);
    if (successor && !find_owned(planned->after, successor->key) &&
        !string_map_get(&judge->moved, successor->key))
        return find_source(judge, planned, successor->key);
    source = follow_former_keys(judge, planned, now, source);
    // No save will hold a transient component, so the layout that one recorded for it is no loss.
    if (now->transient && source.is_orphan && !has_values(judge, source))
        return (Source){.key = now->key};
    return source;
}

static bool note_move(Judge *judge, PlanItem *item)
{
    Arena *arena = &judge->planner->plan->arena;
    Text line = {0};
    text_format(&line, "~ key renamed from %s", item->former_key);
    const char **changes =
        line.failed ? NULL : arena_new(arena, const char *, item->change_count + 1);
    bool done = changes && (changes[0] = arena_string(arena, line.bytes));
    text_free(&line);
    for (uint32_t i = 0; done && i < item->change_count; i++)
        changes[i + 1] = item->changes[i];
    if (done) {
        item->changes = changes;
        item->change_count++;
    }
    return done && string_map_set(&judge->moved, item->former_key, (void *)item->key);
}

// ---- Verdicts ----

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

static bool find_conversion(Planner *planner, const PlanItem *item)
{
    uint32_t version = item->old_layout->version;
    const CallbackDecl *conversion =
        plugin_decl_find_conversion(planner_find(planner, item->key)->after, item->key, version);
    if (conversion && !conversion->has_from_version && version &&
        version == item->new_layout->version)
        strings_format(&planner->plan->warnings,
                       "%s: RH_CONVERT runs '%s' on values that have version %u already"
                       "\n  if it is for an earlier version, name that with RH_CONVERT_FROM",
                       item->key,
                       conversion->name,
                       version);
    return conversion || item->declaration->converts;
}

static void judge_changed_component(Planner *planner, PlanItem *item, bool migration_loses)
{
    const PlanInput *input = planner->input;
    bool is_asked = item->declaration->migrate || input->policy == POLICY_MIGRATE;
    bool means_the_same = item->old_layout->version == item->new_layout->version;
    item->converts = !input->rollback && find_conversion(planner, item);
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

static bool judge_key(Judge *judge, const PlannedPlugin *planned, const KeyDecl *now)
{
    const KeyDecl *before = find_owned(planned->before, now->key);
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
    if (now->role == RH_ROLE_COMPONENT) {
        Source source = choose_source(judge, planned, now);
        item.former_key = source.key == now->key ? NULL : source.key;
        item.old_layout = source.layout;
        item.was_orphan = source.is_orphan;
    } else if (before && before->role == now->role) {
        item.old_layout = before->layout;
    }
    return (!item.old_layout || judge_layouts(judge->planner, &item)) &&
           (!item.former_key || note_move(judge, &item)) && array_push(&plan->items, item);
}

static bool list_successors(Judge *judge, const PluginDecl *rejected)
{
    for (const KeyDecl *key = rejected->keys; key < rejected->keys + rejected->key_count; key++) {
        for (uint32_t i = 0; i < key->former_keys.count; i++) {
            if (!string_map_set(&judge->successors, key->former_keys.items[i], (void *)key))
                return false;
        }
    }
    return true;
}

static bool judge_plugin(Judge *judge, const PlannedPlugin *planned)
{
    Plan *plan = judge->planner->plan;
    if (judge->planner->input->rollback && planned->before &&
        !list_successors(judge, planned->before))
        return false;
    for (uint32_t i = 0; planned->after && i < planned->after->key_count; i++) {
        const KeyDecl *now = &planned->after->keys[i];
        if (now->owned && !judge_key(judge, planned, now))
            return false;
    }
    for (uint32_t i = 0; planned->before && i < planned->before->key_count; i++) {
        const KeyDecl *before = &planned->before->keys[i];
        bool is_gone = before->owned && !find_owned(planned->after, before->key) &&
                       !string_map_get(&judge->moved, before->key);
        if (is_gone && !array_push(&plan->items, orphan_item(before, before->role)))
            return false;
    }
    return true;
}

bool plan_verdicts(Planner *planner)
{
    Judge judge = {.planner = planner};
    const PlanInput *input = planner->input;
    bool judged = true;
    for (uint32_t i = 0; judged && i < input->orphan_count; i++)
        judged = string_map_set(&judge.orphans, input->orphans[i].key, input->orphans[i].layout);
    for (uint32_t i = 0; judged && i < planner->plugin_count; i++)
        judged =
            !plugin_changes(&planner->plugins[i]) || judge_plugin(&judge, &planner->plugins[i]);
    map_free(&judge.orphans);
    map_free(&judge.successors);
    map_free(&judge.moved);
    return judged;
}
