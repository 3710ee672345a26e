// After a load, each plugin that uses another's key must agree with that owner. Only pairs of
// which one side changes are looked at. Binders that are refused for the same cause share one
// message.
#include "base/sort.h"
#include "plan/keys.h"
#include "plan/planner.h"
#include "types/diff.h"

typedef enum Trouble {
    TROUBLE_NO_OWNER,
    TROUBLE_NO_KEY,
    TROUBLE_ROLE,
    TROUBLE_LAYOUT,
} Trouble;

typedef struct Conflict {
    Trouble trouble;
    const PlannedPlugin *binder;
    const KeyDecl *bound;
    const PlannedPlugin *owner; // NULL if there is no plugin of that name.
    const KeyDecl *owned;       // NULL if the owner will not declare it.
} Conflict;

typedef ARRAY(Conflict) Conflicts;

static int compare_dependency(const void *key, const void *dependency)
{
    const char *name = ((const DependencyDecl *)dependency)->name;
    size_t length = strcspn(key, ":");
    int order = strncmp(key, name, length);
    return order ? order : -(name[length] != '\0');
}

static bool is_bound_softly(const PluginDecl *binder, const char *key)
{
    if (!binder->dependency_count)
        return false;
    const DependencyDecl *dependency = bsearch(key,
                                               binder->dependencies,
                                               binder->dependency_count,
                                               sizeof *dependency,
                                               compare_dependency);
    return dependency && dependency->soft;
}

static bool check_binding(Planner *planner,
                          const PlannedPlugin *binder,
                          const KeyDecl *bound,
                          Conflicts *conflicts)
{
    const PlannedPlugin *owner = planner_find(planner, bound->key);
    if (!owner && planner->input->partial)
        return planner_add_unchecked(planner, bound->key);
    if (!binder->is_incoming && !(owner && plugin_changes(owner)))
        return true;
    bool is_there = owner && owner->after;
    const KeyDecl *owned = is_there ? plugin_decl_find_key(owner->after, bound->key) : NULL;
    Conflict conflict = {TROUBLE_LAYOUT, binder, bound, owner, owned};
    bool agrees = false;
    if (!owned) {
        conflict.trouble = is_there ? TROUBLE_NO_KEY : TROUBLE_NO_OWNER;
        agrees = is_bound_softly(binder->after, bound->key);
    } else if (owned->role != bound->role) {
        conflict.trouble = TROUBLE_ROLE;
    } else if (!diff_keeps(bound->layout, owned->layout, &agrees)) {
        return false;
    }
    return agrees || array_push(conflicts, conflict);
}

static bool find_conflicts(Planner *planner, Conflicts *conflicts)
{
    for (const PlannedPlugin *planned = planner->plugins;
         planned < planner->plugins + planner->plugin_count;
         planned++) {
        for (uint32_t i = 0; planned->after && i < planned->after->key_count; i++) {
            const KeyDecl *bound = &planned->after->keys[i];
            if (bound->owned || bound->unused ||
                (key_is_string_tag(bound->key) && !bound->layout->type->size))
                continue;
            if (!check_binding(planner, planned, bound, conflicts))
                return false;
        }
    }
    return true;
}

// Zero if the two conflicts can share a message.
static int compare_causes(const Conflict *a, const Conflict *b)
{
    int order = strcmp(a->bound->key, b->bound->key);
    if (!order)
        order = a->binder->is_incoming - b->binder->is_incoming;
    if (!order)
        order = (int)a->bound->role - (int)b->bound->role;
    if (order || a->trouble != TROUBLE_LAYOUT)
        return order;
    return COMPARE(a->bound->layout->hash, b->bound->layout->hash);
}

static int compare_conflicts(const void *left, const void *right)
{
    const Conflict *a = left;
    const Conflict *b = right;
    int order = compare_causes(a, b);
    return order ? order : strcmp(a->binder->name, b->binder->name);
}

// Conflicts that share a message, and the words for their binders.
typedef struct Report {
    const Conflict *first;
    const char *key;
    int owner_length;    // The owner's name starts the key.
    const char *subject; // "plugin 'a' is" or "plugins 'a' and 'b' are"
    const char *names;   // "a and b"
    bool is_single;
    Diff diff; // From the layout that stays loaded to the incoming one.
} Report;

static const char *article(rh_role role)
{
    return role == RH_ROLE_EVENT ? "an" : "a";
}

static void describe_missing_key(const Report *report, Text *text)
{
    const Conflict *conflict = report->first;
    int length = report->owner_length;
    text_format(text, "\n  %s bound to %s, ", report->subject, report->key);
    if (!conflict->binder->is_incoming)
        text_format(text,
                    "which the new build of '%.*s' no longer declares"
                    "\n  keep declaring it, or rebuild %s without it",
                    length,
                    report->key,
                    report->names);
    else
        text_format(text,
                    "which its owner '%.*s' does not declare"
                    "\n  check the key's spelling, or load a build of %.*s that declares it",
                    length,
                    report->key,
                    length,
                    report->key);
}

static void describe_mismatch(const Report *report, bool is_rollback, Text *text)
{
    const Conflict *conflict = report->first;
    const PlannedPlugin *owner = conflict->owner;
    rh_role bound = conflict->bound->role;
    rh_role owned = conflict->owned->role;
    bool binder_stays = !conflict->binder->is_incoming;
    if (conflict->trouble == TROUBLE_ROLE)
        text_format(text,
                    "\n  %s bound to %s as %s %s, but its owner '%s' declares %s %s",
                    report->subject,
                    report->key,
                    article(bound),
                    role_name(bound),
                    owner->name,
                    article(owned),
                    role_name(owned));
    else if (binder_stays && owner->before)
        text_format(text,
                    "\n  %s changed, and %s bound to the %s layout",
                    report->key,
                    report->subject,
                    is_rollback ? "newer" : "old");
    else
        text_format(text,
                    "\n  %s bound to a layout of %s that differs from that of its owner '%s'",
                    report->subject,
                    report->key,
                    owner->name);
    refusal_add_changes(text, report->diff.lines, report->diff.line_count);
    if (binder_stays && is_rollback)
        text_format(text, "\n  roll back or unload %s first", report->names);
    else if (binder_stays)
        text_format(text,
                    "\n  rebuild %s too: %s will be loaded together",
                    report->names,
                    report->is_single ? "the two" : "all");
    else
        text_format(text,
                    "\n  rebuild %s and %s from the same header: they will be loaded together",
                    owner->name,
                    report->names);
}

// The first `sorted` items are the owners'. Any after them were added here, in order of key.
static bool refuse_item(Plan *plan, uint32_t sorted, const Report *report)
{
    PlanItem *item = find_by(key, plan->items.items, sorted, report->key);
    if (item) {
        item->verdict = RH_VERDICT_REFUSE;
        if (!item->change_count) {
            item->changes = report->diff.lines;
            item->change_count = report->diff.line_count;
        }
        return true;
    }
    if (plan->items.count > sorted &&
        strcmp(plan->items.items[plan->items.count - 1].key, report->key) == 0)
        return true;
    const Conflict *conflict = report->first;
    return array_push(&plan->items,
                      (PlanItem){
                          .key = report->key,
                          .role = conflict->bound->role,
                          .verdict = RH_VERDICT_REFUSE,
                          .old_layout = conflict->owned ? conflict->owned->layout : NULL,
                          .new_layout = conflict->bound->layout,
                          .changes = report->diff.lines,
                          .change_count = report->diff.line_count,
                      });
}

// NULL if out of memory.
static const char *
list_binders(const Conflict *conflicts, uint32_t count, bool as_subject, Arena *arena)
{
    Text text = {0};
    const char *quote = as_subject ? "'" : "";
    if (as_subject)
        text_format(&text, "plugin%s ", plural(count));
    for (uint32_t i = 0; i < count; i++)
        text_format(&text,
                    "%s%s%s%s",
                    list_separator(i, count),
                    quote,
                    conflicts[i].binder->name,
                    quote);
    if (as_subject)
        text_add(&text, count == 1 ? " is" : " are");
    const char *list = text.failed ? NULL : arena_string(arena, text_string(&text));
    text_free(&text);
    return list;
}

static bool add_partners(Planner *planner, const Conflict *conflicts, uint32_t count)
{
    const PlannedPlugin *owner = conflicts->owner;
    if (conflicts->binder->is_incoming && owner && plugin_changes(owner)) {
        planner->is_final = true;
        return true;
    }
    if (conflicts->binder->is_incoming)
        return planner_add_partner(planner, conflicts->bound->key);
    for (uint32_t i = 0; i < count; i++) {
        if (!planner_add_partner(planner, conflicts[i].binder->name))
            return false;
    }
    return true;
}

static bool add_needs(Planner *planner, const Conflict *conflicts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        Need need = {.planned = conflicts[i].binder, .what = conflicts[i].bound->key};
        if (!array_push(&planner->needs, need))
            return false;
    }
    return true;
}

static bool
report_conflicts(Planner *planner, uint32_t sorted, const Conflict *first, uint32_t count)
{
    Arena *arena = &planner->plan->arena;
    Report report = {
        .first = first,
        .key = first->bound->key,
        .owner_length = (int)strcspn(first->bound->key, ":"),
        .subject = list_binders(first, count, true, arena),
        .names = list_binders(first, count, false, arena),
        .is_single = count == 1,
    };
    if (!report.subject || !report.names)
        return false;
    if (first->trouble == TROUBLE_LAYOUT) {
        const KeyDecl *from = first->owner->is_incoming ? first->bound : first->owned;
        const KeyDecl *to = first->owner->is_incoming ? first->owned : first->bound;
        if (!diff_layouts(from->layout, to->layout, false, arena, &report.diff))
            return false;
    }
    if (first->owned)
        describe_mismatch(&report, planner->input->rollback, planner_refuse(planner));
    else if (first->trouble == TROUBLE_NO_KEY)
        describe_missing_key(&report, planner_refuse(planner));
    else if (!add_needs(planner, first, count))
        return false;
    return refuse_item(planner->plan, sorted, &report) && add_partners(planner, first, count);
}

bool plan_bindings(Planner *planner)
{
    Conflicts conflicts = {0};
    bool checked = find_conflicts(planner, &conflicts);
    array_sort(&conflicts, compare_conflicts);
    uint32_t sorted = planner->plan->items.count;
    for (uint32_t start = 0, end = 0; checked && start < conflicts.count; start = end) {
        const Conflict *first = &conflicts.items[start];
        while (end < conflicts.count && compare_causes(first, &conflicts.items[end]) == 0)
            end++;
        checked = report_conflicts(planner, sorted, first, end - start);
    }
    array_free(&conflicts);
    return checked;
}
