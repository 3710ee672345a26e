// A group goes through four steps, and back to the first whenever its members change:
//
//   screen  leave out what is running already, and what would take another file's name
//   plan    choose a set that the plan accepts, with waiting builds as partners where it asks
//   try     load each chosen build in another process
//   load    hand the set to the plugin set
#include "loader/groups.h"

#include "loader/choice.h"
#include "loader/screen.h"

// A load on its way to the host's thread, and its outcome.
typedef struct Load {
    Pipeline *pipeline;
    LoadRequest *request; // That it is for, or NULL.
    bool done;
    const Build *blamed;
    Diag diag;
} Load;

// ---- Trying and loading ----

static bool start_trials(Pipeline *pipeline, uint64_t group)
{
    if (!pipeline->workshop.trial_program) {
        if (!pipeline->said_no_trial)
            pipeline_note(pipeline,
                          RH_LOG_WARNING,
                          "",
                          "no trial program is set, so a plugin whose constructor crashes or hangs "
                          "takes this process with it");
        pipeline->said_no_trial = true;
        return false;
    }
    bool started = false;
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit_is_ready_in(unit, group) && unit->planned && !unit->tested) {
            unit->state = UNIT_TRYING;
            started = true;
        }
    }
    return started;
}

static void load_on_host(Rendezvous *rendezvous, void *argument)
{
    Load *load = argument;
    Pipeline *pipeline = load->pipeline;
    json_t *report = NULL;
    load->done = plugin_set_load(rendezvous->plugin_set,
                                 pipeline->builds.items,
                                 pipeline->builds.count,
                                 load->request ? &report : NULL,
                                 &load->diag);
    if (!load->done) {
        load->blamed = rendezvous->plugin_set->blamed;
    } else if (load->request) {
        json_decref(load->request->report);
        load->request->report = report;
        load->request->loaded_count += pipeline->builds.count;
    }
}

static void conclude_load(Pipeline *pipeline, const Load *load)
{
    if (!load->done && load->diag.code == RH_ERROR_REFUSED) {
        choice_make_wait(pipeline, &load->diag);
        return;
    }
    bool has_culprit = false;
    for (uint32_t i = 0; i < pipeline->builds.count; i++)
        has_culprit |= pipeline->builds.items[i] == load->blamed;
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit->choice == CHOICE_NO)
            continue;
        if (load->done)
            pipeline_rest(pipeline, unit);
        else if (!has_culprit || unit->candidate == load->blamed)
            pipeline_give_up(pipeline, unit, &load->diag);
    }
}

static void load_group(Pipeline *pipeline, const Unit *leader)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (!unit_is_ready_in(unit, leader->group) || !unit->planned)
            continue;
        unit->choice = CHOICE_YES;
        screen_mention_move(pipeline, unit);
    }
    choice_gather(pipeline);
    Load load = {.pipeline = pipeline, .request = leader->requested ? pipeline->request : NULL};
    if (pipeline_ask(pipeline, load_on_host, &load))
        conclude_load(pipeline, &load);
    choice_change(pipeline, CHOICE_YES, CHOICE_NO);
}

// ---- The steps ----

static bool hold_if_spoiled(Pipeline *pipeline, uint64_t group)
{
    const Unit *culprit = NULL;
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        if (pipeline->units.items[i]->group == group && pipeline->units.items[i]->spoils)
            culprit = pipeline->units.items[i];
    for (uint32_t i = 0; culprit && i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (!unit_is_ready_in(unit, group))
            continue;
        pipeline_park(pipeline, unit, UNIT_HELD);
        if (!unit->requested)
            pipeline_note(pipeline,
                          RH_LOG_INFO,
                          "",
                          "%s: its new build waits for %s, which changed with it",
                          unit->name,
                          culprit->origin);
    }
    return culprit != NULL;
}

static bool is_planned(const Pipeline *pipeline, uint64_t group)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        if (unit_is_ready_in(pipeline->units.items[i], group) && pipeline->units.items[i]->planned)
            return true;
    return false;
}

static void take_step(Pipeline *pipeline, Unit *leader)
{
    if (!screen_group(pipeline, leader->group) || hold_if_spoiled(pipeline, leader->group))
        return;
    if (!is_planned(pipeline, leader->group))
        choice_plan_group(pipeline, leader);
    else if (!start_trials(pipeline, leader->group))
        load_group(pipeline, leader);
}

static bool has_jobs(const Pipeline *pipeline, uint64_t group)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        const Unit *unit = pipeline->units.items[i];
        if (unit->group == group && (unit->state == UNIT_PREPARING || unit->state == UNIT_TRYING))
            return true;
    }
    return false;
}

static Unit *find_leader(const Pipeline *pipeline)
{
    uint64_t busy_group = 0;
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit->state != UNIT_READY || unit->group == busy_group)
            continue;
        if (!has_jobs(pipeline, unit->group))
            return unit;
        busy_group = unit->group;
    }
    return NULL;
}

// If its plugin has been unloaded, rolled back or replaced meanwhile, that is the user's last word.
static void wake_for_new_plugin_set(Pipeline *pipeline)
{
    for (uint32_t i = 0; pipeline->plugin_set_changed && i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (!unit_is_parked(unit) || unit->requested)
            continue;
        if (unit->replaces != pipeline_running_id(pipeline, unit))
            unit_make_idle(unit);
        else if (unit->state == UNIT_WAITING && unit->watched)
            unit->state = UNIT_READY;
    }
    pipeline->plugin_set_changed = false;
}

void groups_wake_untold(Pipeline *pipeline)
{
    wake_for_new_plugin_set(pipeline);
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit->state == UNIT_WAITING && !unit->told && unit->watched)
            unit->state = UNIT_READY;
    }
}

void groups_advance(Pipeline *pipeline)
{
    while (!pipeline->rendezvous->closing) {
        wake_for_new_plugin_set(pipeline);
        Unit *leader = find_leader(pipeline);
        if (!leader)
            return;
        take_step(pipeline, leader);
    }
}
