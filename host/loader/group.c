// Once its members are built, a group goes through four steps, and back to the first whenever its
// members or the loaded plugins change:
//
//   check   leave out what is running already, and what would take another file's plugin
//   choose  find a set of builds that the plan accepts (choice.c)
//   try     load each chosen build in another process
//   load    hand the set to the plugin set
#include "loader/parts.h"

// ---- Members ----

Group *group_create(Loader *loader)
{
    Group *group = array_reserve(&loader->groups, 1) ? calloc(1, sizeof *group) : NULL;
    if (group)
        loader->groups.items[loader->groups.count++] = group;
    return group;
}

void group_free(Group *group)
{
    array_free(&group->members);
    array_free(&group->chosen);
    free(group);
}

void group_reopen(Group *group)
{
    group->state = GROUP_BUILDING;
    group->chosen.count = 0;
}

bool group_is_waiting(const Group *group)
{
    return group->state != GROUP_BUILDING && group->state != GROUP_TRYING;
}

bool group_add(Group *group, Unit *unit)
{
    if (unit->group == group)
        return true;
    if (!array_push(&group->members, unit))
        return false;
    group_leave(unit);
    unit->group = group;
    group_reopen(group);
    return true;
}

void group_leave(Unit *unit)
{
    Group *group = unit->group;
    if (!group)
        return;
    uint32_t at = 0;
    while (group->members.items[at] != unit)
        at++;
    array_remove(&group->members, at);
    unit->group = NULL;
    if (group->state == GROUP_TRYING)
        group_reopen(group);
}

void group_dissolve(Group *group)
{
    while (group->members.count) {
        Unit *unit = group->members.items[group->members.count - 1];
        if (unit->state == UNIT_FAILED)
            group_leave(unit);
        else
            unit_rest(unit);
    }
    group->state = GROUP_DONE;
}

static Unit *find_member(const Group *group, UnitState state)
{
    for (uint32_t i = 0; i < group->members.count; i++)
        if (group->members.items[i]->state == state)
            return group->members.items[i];
    return NULL;
}

// ---- Checking ----

static bool is_same_file(const Loader *loader, const char *a, const char *b)
{
    const FileState *first = file_set_find(&loader->scan->files, a);
    const FileState *second = file_set_find(&loader->scan->files, b);
    return strcmp(a, b) == 0 ||
           (first && second && first->stamp.mode && first->stamp.device == second->stamp.device &&
            first->stamp.inode == second->stamp.inode);
}

// Its running namesake, if that came from another file. A plugin's source is the origin of its
// running build, so an explicit load moves it to another file, and a rollback moves it back.
static const Build *find_rival(const Loader *loader, const Unit *unit)
{
    const Plugin *running = unit_running(loader, unit);
    const Build *build = running ? running->image->build : NULL;
    return build && !is_same_file(loader, build->origin, unit->origin) ? build : NULL;
}

static bool is_kept_out(const Loader *loader, const Unit *unit)
{
    const LoadRequest *request = unit_request(unit);
    for (uint32_t i = 0; request && i < request->kept_out.count; i++) {
        if (request->kept_out.items[i] != unit->candidate->id)
            continue;
        const Plugin *running = unit_running(loader, unit);
        if (!running || running->image->build->id != unit->candidate->id)
            log_write(loader->plugin_set->log,
                      RH_LOG_INFO,
                      "%s: build %s stays out until %s changes",
                      unit->name,
                      unit->candidate->label,
                      unit->origin);
        return true;
    }
    return false;
}

// A file that has been renamed takes its plugin along.
static void check_against_running(Loader *loader, Unit *unit)
{
    const Build *rival = find_rival(loader, unit);
    const FileState *file = rival ? file_set_find(&loader->scan->files, rival->origin) : NULL;
    if (rival && (!file || file->stamp.mode)) {
        Diag diag;
        diag_set(&diag,
                 RH_ERROR_REFUSED,
                 "%s: also declares the plugin '%s', which was loaded from %s\n"
                 "  rename one of the two, or `load` this file to make it the plugin's source",
                 unit->origin,
                 unit->name,
                 rival->origin);
        unit->optional = true;
        unit_fail(loader, unit, &diag, "");
        return;
    }
    const Plugin *running = unit_running(loader, unit);
    if (!running || running->image->build->id != unit->candidate->id || running->module->suspended)
        return;
    if (unit->has_failed) {
        Diag news;
        diag_set(&news,
                 RH_OK,
                 "%s: back to build %s, which is running",
                 unit->name,
                 unit->candidate->label);
        loader_report(loader, unit, HISTORY_UNCHANGED, news.message);
    }
    unit->has_failed = false;
    unit_rest(unit);
}

static void check_against_earlier(Loader *loader, Unit *unit)
{
    Unit **earlier = unit->group->members.items;
    while (!(*earlier)->candidate || strcmp((*earlier)->name, unit->name) != 0)
        earlier++;
    if (*earlier == unit)
        return;
    if (is_same_file(loader, (*earlier)->origin, unit->origin)) {
        unit_rest(unit);
        return;
    }
    Diag diag;
    diag_set(&diag,
             RH_ERROR_REFUSED,
             "%s: declares the plugin '%s', and so does %s\n"
             "  two plugins cannot have one name; rename or remove one",
             unit->origin,
             unit->name,
             (*earlier)->origin);
    unit_fail(loader, unit, &diag, "");
}

// A caller's request loads what it names, whatever is running.
static void check_members(Loader *loader, Group *group)
{
    for (uint32_t i = 0; i < group->members.count;) {
        Unit *unit = group->members.items[i];
        if (unit->candidate && is_kept_out(loader, unit))
            unit_rest(unit);
        if (unit->candidate && (!group->request || group->request->resumes))
            check_against_running(loader, unit);
        if (unit->candidate)
            check_against_earlier(loader, unit);
        i += unit->group == group;
    }
}

// ---- Waiting ----

static uint64_t running_id(const Loader *loader, const Unit *unit)
{
    const Plugin *running = unit_running(loader, unit);
    return running ? running->image->build->id : 0;
}

static void hold(const Loader *loader, Group *group, const Unit *culprit)
{
    group->state = GROUP_HELD;
    for (uint32_t i = 0; !group->request && i < group->members.count; i++)
        if (group->members.items[i]->candidate)
            log_write(loader->plugin_set->log,
                      RH_LOG_INFO,
                      "%s: its new build waits for %s, which changed with it",
                      group->members.items[i]->name,
                      culprit->origin);
}

// If a waiting build's plugin has been unloaded, rolled back or replaced, that is the user's last
// word, and the build is dropped.
void groups_note_plugin_change(Loader *loader)
{
    for (uint32_t i = 0; i < loader->groups.count; i++) {
        Group *group = loader->groups.items[i];
        for (uint32_t k = group->members.count; group_is_waiting(group) && k-- > 0;) {
            Unit *unit = group->members.items[k];
            if (unit->candidate && unit->replaces != running_id(loader, unit))
                unit_rest(unit);
        }
        if (group->state == GROUP_REFUSED || group->state == GROUP_TRYING)
            group_reopen(group);
    }
}

// ---- Trying and loading ----

static void start_trials(Loader *loader, const Group *group)
{
    const char *program = loader->context.trial_program;
    if (!program && !loader->said_no_trial)
        log_warning(loader->plugin_set->log,
                    "no trial program is set, so a plugin whose constructor crashes or hangs takes "
                    "this process with it");
    loader->said_no_trial = true;
    for (uint32_t i = 0; program && i < group->chosen.count; i++)
        if (group->chosen.items[i]->state != UNIT_TRIED)
            group->chosen.items[i]->state = UNIT_TRYING;
}

static void mention_move(const Loader *loader, const Unit *unit)
{
    const Build *rival = unit_request(unit) ? NULL : find_rival(loader, unit);
    if (rival)
        log_write(loader->plugin_set->log,
                  RH_LOG_INFO,
                  "%s: %s is gone, and %s takes its place",
                  unit->name,
                  rival->origin,
                  unit->origin);
}

// If one build is to blame for a failure, the group goes on as it does after any member's failure.
static void load(Loader *loader, Group *group)
{
    Units chosen = group->chosen;
    Build **builds = candidates_of(&chosen);
    if (!builds) {
        unit_fail_for_memory(loader, chosen.items[0]);
        return;
    }
    for (uint32_t i = 0; i < chosen.count; i++)
        mention_move(loader, chosen.items[i]);
    LoadRequest *request = group->request;
    json_t *report = NULL;
    Diag diag;
    bool loaded =
        plugin_set_load(loader->plugin_set, builds, chosen.count, request ? &report : NULL, &diag);
    if (loaded && request) {
        json_decref(request->report);
        request->report = report;
        request->loaded_count += chosen.count;
    }
    const Build *culprit = NULL;
    for (uint32_t i = 0; !loaded && i < chosen.count; i++)
        culprit = builds[i] == loader->plugin_set->blamed ? builds[i] : culprit;
    for (uint32_t i = 0; i < chosen.count; i++) {
        chosen.items[i]->has_failed &= !loaded;
        if (loaded)
            unit_rest(chosen.items[i]);
        else if (!culprit || builds[i] == culprit)
            unit_give_up(chosen.items[i], &diag);
    }
    free((void *)builds);
}

// ---- The steps ----

static bool has_candidates(const Group *group)
{
    for (uint32_t i = 0; i < group->members.count; i++)
        if (group->members.items[i]->candidate)
            return true;
    return false;
}

static void plan(Loader *loader, Group *group)
{
    check_members(loader, group);
    const Unit *culprit = find_member(group, UNIT_FAILED);
    if (!has_candidates(group))
        group_dissolve(group);
    else if (culprit)
        hold(loader, group, culprit);
    else
        group->state = choose_builds(loader, group);
    if (group->state == GROUP_TRYING)
        start_trials(loader, group);
    for (uint32_t i = 0; group_is_waiting(group) && i < group->members.count; i++)
        group->members.items[i]->replaces = running_id(loader, group->members.items[i]);
}

// True if the group has moved on.
static bool take_step(Loader *loader, Group *group)
{
    GroupState before = group->state;
    if (before == GROUP_DONE || find_member(group, UNIT_BUILDING) ||
        find_member(group, UNIT_TRYING))
        return false;
    if (!has_candidates(group))
        group_dissolve(group);
    else if (loader->scan_state != SCAN_CURRENT ||
             loader->plugin_set->changes != loader->changes_seen)
        return false;
    else if (before == GROUP_BUILDING || before == GROUP_EXPECTING)
        plan(loader, group);
    else if (before == GROUP_TRYING)
        load(loader, group);
    return group->state != before || before == GROUP_BUILDING;
}

void groups_advance(Loader *loader)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (uint32_t i = 0; i < loader->groups.count; i++)
            moved |= take_step(loader, loader->groups.items[i]);
    }
    for (uint32_t i = loader->groups.count; i-- > 0;) {
        Group *group = loader->groups.items[i];
        if (group->state == GROUP_DONE && !group->request) {
            group_free(group);
            array_remove(&loader->groups, i);
        }
    }
}
