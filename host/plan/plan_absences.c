// Writes the refusals for required plugins that will be missing after the load. Each plugin that
// requires one gets a single line, however many of its keys it binds. The advice is given once.
#include "plan/planner.h"

static int name_length(const Need *need)
{
    return (int)strcspn(need->what, ":");
}

static int compare_missing_plugins(const Need *a, const Need *b)
{
    int order = name_length(a) - name_length(b);
    return order ? order : strncmp(a->what, b->what, (size_t)name_length(a));
}

// A plugin's dependency comes before its keys, since a name sorts before the keys that it starts.
static int compare_needs(const void *left, const void *right)
{
    const Need *a = left;
    const Need *b = right;
    int order = compare_missing_plugins(a, b);
    if (!order)
        order = strcmp(a->planned->name, b->planned->name);
    return order ? order : strcmp(a->what, b->what);
}

// Keeps the first of each plugin's needs for one missing plugin.
static void drop_repeats(Needs *needs)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < needs->count; i++) {
        const Need *need = &needs->items[i];
        const Need *last = kept ? &needs->items[kept - 1] : NULL;
        if (!last || last->planned != need->planned || compare_missing_plugins(last, need) != 0)
            needs->items[kept++] = *need;
    }
    needs->count = kept;
}

static void describe_need(const Need *need, bool is_leaving, Text *text)
{
    text_format(text, "\n  plugin '%s' ", need->planned->name);
    if (need->range)
        text_format(text, "depends on '%s' %s", need->what, need->range);
    else
        text_format(text, "is bound to %s", need->what);
    if (is_leaving)
        return;
    if (need->range)
        text_add(text, ", which is not loaded");
    else
        text_format(text, ", but its owner '%.*s' is not loaded", name_length(need), need->what);
}

static void refuse_missing_plugin(Planner *planner, const Need *needs, uint32_t count)
{
    bool is_leaving = planner_find(planner, needs->what) != NULL;
    Text *text = planner_refuse(planner);
    describe_need(needs, is_leaving, text);
    for (uint32_t i = 1; i < count; i++)
        describe_need(&needs[i], is_leaving, planner_refuse(planner));
    if (!is_leaving) {
        text_format(text,
                    "\n  load %.*s too, or make it optional with RH_SOFT_DEPENDS",
                    name_length(needs),
                    needs->what);
        return;
    }
    text_add(text, "\n  unload ");
    for (uint32_t i = 0; i < count; i++)
        text_format(text, "%s%s", list_separator(i, count), needs[i].planned->name);
    text_add(text, " first");
}

void plan_absences(Planner *planner)
{
    Needs *needs = &planner->needs;
    array_sort(needs, compare_needs);
    drop_repeats(needs);
    for (uint32_t start = 0, end = 0; start < needs->count; start = end) {
        const Need *first = &needs->items[start];
        while (end < needs->count && compare_missing_plugins(first, &needs->items[end]) == 0)
            end++;
        refuse_missing_plugin(planner, first, end - start);
    }
}
