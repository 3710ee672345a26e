// Chooses the builds that a group loads: its members, with the waiting builds that the plan asks
// for as partners. Failing that, it is as many of the members as the plan accepts.
#include "loader/parts.h"

typedef struct Choice {
    Loader *loader;
    Group *group;
    Units units;
    Build **builds; // Their candidates, when they were last planned.
    Plan plan;
    bool failed; // For want of memory.
} Choice;

Build **candidates_of(const Units *units)
{
    Build **builds = (Build **)calloc(units->count + 1, sizeof *builds);
    for (uint32_t i = 0; builds && i < units->count; i++)
        builds[i] = units->items[i]->candidate;
    return builds;
}

static bool has_name(const Choice *choice, const char *name)
{
    for (uint32_t i = 0; i < choice->units.count; i++)
        if (strcmp(choice->units.items[i]->name, name) == 0)
            return true;
    return false;
}

static bool is_partner(const Choice *choice, const Unit *unit)
{
    for (uint32_t i = 0; i < choice->plan.partners.count; i++)
        if (strcmp(choice->plan.partners.items[i], unit->name) == 0)
            return !has_name(choice, unit->name);
    return false;
}

// A request loads only what it names.
static bool add_partners(Choice *choice)
{
    uint32_t before = choice->units.count;
    for (uint32_t i = 0; i < choice->loader->units.count; i++) {
        Unit *unit = choice->loader->units.items[i];
        if (unit->candidate && is_partner(choice, unit) &&
            (unit->group == choice->group ||
             (group_is_waiting(unit->group) && !unit->group->request && !choice->group->request)))
            choice->failed |= !array_push(&choice->units, unit);
    }
    return choice->units.count > before;
}

// Plans the chosen units and `count` more, with their partners. True if the plan accepts them.
static bool try_adding(Choice *choice, Unit *const *units, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        choice->failed |= !array_push(&choice->units, units[i]);
    do {
        plan_free(&choice->plan);
        free((void *)choice->builds);
        choice->builds = candidates_of(&choice->units);
        choice->failed |= !choice->builds || !plugin_set_plan(choice->loader->plugin_set,
                                                              choice->builds,
                                                              choice->units.count,
                                                              &choice->plan);
    } while (!choice->failed && choice->plan.refused && add_partners(choice));
    return !choice->failed && !choice->plan.refused;
}

static bool choose(Choice *choice)
{
    const Units *members = &choice->group->members;
    const LoadRequest *request = choice->group->request;
    if (try_adding(choice, members->items, members->count))
        return true;
    if (members->count == 1 || (request && !(request->how & LOAD_WHAT_CAN)))
        return false;
    choice->units.count = 0;
    for (uint32_t i = 0; !choice->failed && i < members->count; i++) {
        uint32_t accepted = choice->units.count;
        if (!has_name(choice, members->items[i]->name) &&
            !try_adding(choice, &members->items[i], 1))
            choice->units.count = accepted;
    }
    // If none can load, the refusal to report is that of them all.
    return choice->units.count || try_adding(choice, members->items, members->count);
}

// Until its first build ends, we do not know which plugin a source declares.
static bool is_partner_coming(const Choice *choice)
{
    const Units *units = &choice->loader->units;
    for (uint32_t i = 0; choice->plan.partners.count && i < units->count; i++) {
        const Unit *unit = units->items[i];
        if (unit->group && unit->group != choice->group && !group_is_waiting(unit->group) &&
            unit->state != UNIT_FAILED && (!unit->name[0] || is_partner(choice, unit)))
            return true;
    }
    return false;
}

static GroupState refuse(Choice *choice)
{
    LoadRequest *request = choice->group->request;
    bool is_news = false;
    for (uint32_t i = 0; i < choice->units.count; i++)
        is_news |= choice->units.items[i]->state != UNIT_REFUSED;
    if (!is_news)
        return GROUP_REFUSED;
    if (!request && is_partner_coming(choice))
        return GROUP_EXPECTING;
    Diag diag;
    plugin_set_report_refusal(choice->loader->plugin_set,
                              choice->builds,
                              choice->units.count,
                              &choice->plan,
                              &diag);
    for (uint32_t i = 0; i < choice->units.count; i++) {
        choice->units.items[i]->state = UNIT_REFUSED;
        if (request)
            load_request_note_failure(request, &diag);
    }
    return GROUP_REFUSED;
}

GroupState choose_builds(Loader *loader, Group *group)
{
    Choice choice = {.loader = loader, .group = group};
    bool accepted = choose(&choice);
    for (uint32_t i = 0; accepted && !choice.failed && i < choice.units.count; i++)
        choice.failed = !group_add(group, choice.units.items[i]);
    GroupState state = choice.failed ? GROUP_BUILDING : accepted ? GROUP_TRYING : refuse(&choice);
    plan_free(&choice.plan);
    free((void *)choice.builds);
    if (state == GROUP_TRYING) {
        array_free(&group->chosen);
        group->chosen = choice.units;
    } else {
        array_free(&choice.units);
    }
    if (choice.failed)
        unit_fail_for_memory(loader, group->members.items[0]);
    return state;
}
