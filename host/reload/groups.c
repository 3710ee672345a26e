// A group goes through four steps, and back to the first whenever its members change:
//
//   screen  leave out what is running already, and what would take another file's name
//   plan    choose a set that the plan accepts, with waiting builds as partners where it asks
//   try     load each chosen build in another process
//   load    hand the set to the roster
#include "reload/groups.h"

#include "reload/screen.h"

// A set of builds on its way to the host's thread, and the answer.
typedef struct Proposal {
    Pipeline *pipeline;
    LoadRequest *request; // That the load is for, or NULL.
    bool report_refusal;
    bool answered;
    bool accepted;
    bool has_partners;
    const Build *blamed;
    Diag diag;
} Proposal;

static bool is_ready_in(const Unit *unit, uint64_t group)
{
    return unit->group == group && unit->state == UNIT_READY;
}

static uint64_t running_id(const Pipeline *pipeline, const Unit *unit)
{
    const Build *running = census_find(pipeline->census, unit->name);
    return running ? running->id : 0;
}

static void park(Pipeline *pipeline, Unit *unit, UnitState state)
{
    unit->state = state;
    unit->planned = false;
    unit->replaces = running_id(pipeline, unit);
}

// ---- Planning ----

static void gather_chosen(Pipeline *pipeline)
{
    pipeline->builds.count = 0;
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        if (pipeline->units.items[i]->choice != CHOICE_NO)
            pipeline->builds.items[pipeline->builds.count++] = pipeline->units.items[i]->candidate;
}

static void change_choices(Pipeline *pipeline, Choice from, Choice to)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        if (pipeline->units.items[i]->choice == from)
            pipeline->units.items[i]->choice = to;
}

// The plan borrows from the roster, so it does not leave the host's thread.
static void plan_on_host(Mailbox *mailbox, void *argument)
{
    Proposal *proposal = argument;
    Pipeline *pipeline = proposal->pipeline;
    Build *const *builds = pipeline->builds.items;
    Plan plan;
    proposal->answered = roster_plan(mailbox->roster, builds, pipeline->builds.count, &plan);
    proposal->accepted = proposal->answered && !plan.refused;
    proposal->has_partners = plan.partners.count > 0;
    for (uint32_t i = 0; proposal->answered && plan.refused && i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        unit->wanted = false;
        for (uint32_t k = 0; k < plan.partners.count; k++)
            unit->wanted |= strcmp(plan.partners.items[k], unit->name) == 0;
    }
    if (proposal->answered && plan.refused && proposal->report_refusal)
        roster_report_refusal(mailbox->roster,
                              builds,
                              pipeline->builds.count,
                              &plan,
                              &proposal->diag);
    plan_free(&plan);
}

static void propose(Proposal *proposal)
{
    gather_chosen(proposal->pipeline);
    proposal->answered = proposal->accepted = false;
    pipeline_ask(proposal->pipeline, plan_on_host, proposal);
}

static bool is_name_chosen(const Pipeline *pipeline, const char *name)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        if (pipeline->units.items[i]->choice != CHOICE_NO &&
            strcmp(pipeline->units.items[i]->name, name) == 0)
            return true;
    return false;
}

// A request loads only what it names.
static bool add_partners(Pipeline *pipeline, const Unit *leader)
{
    bool added = false;
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        bool waits =
            unit_is_parked(unit) && unit->watched && !unit->requested && !leader->requested;
        if (unit->wanted && (waits || is_ready_in(unit, leader->group)) &&
            !is_name_chosen(pipeline, unit->name)) {
            unit->choice = CHOICE_MAYBE;
            added = true;
        }
    }
    return added;
}

static void propose_with_partners(Proposal *proposal, const Unit *leader)
{
    do
        propose(proposal);
    while (proposal->answered && !proposal->accepted && add_partners(proposal->pipeline, leader));
}

// Gives the number of members.
static uint32_t propose_all(Proposal *proposal, const Unit *leader)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < proposal->pipeline->units.count; i++) {
        Unit *unit = proposal->pipeline->units.items[i];
        unit->choice = is_ready_in(unit, leader->group) ? CHOICE_MAYBE : CHOICE_NO;
        count += unit->choice != CHOICE_NO;
    }
    propose_with_partners(proposal, leader);
    return count;
}

// Adds one member at a time, with its partners, and keeps those that the plan accepts.
static bool choose_what_can(Proposal *proposal, const Unit *leader)
{
    Pipeline *pipeline = proposal->pipeline;
    change_choices(pipeline, CHOICE_MAYBE, CHOICE_NO);
    bool any = false;
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (!is_ready_in(unit, leader->group) || unit->choice != CHOICE_NO)
            continue;
        unit->choice = CHOICE_MAYBE;
        propose_with_partners(proposal, leader);
        change_choices(pipeline, CHOICE_MAYBE, proposal->accepted ? CHOICE_YES : CHOICE_NO);
        any |= proposal->accepted;
    }
    return any;
}

static void accept_chosen(Pipeline *pipeline, uint64_t group)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit->choice == CHOICE_NO)
            continue;
        unit->group = group;
        unit->state = UNIT_READY;
        unit->planned = true;
    }
}

// A unit whose first build is still being made may turn out to be anybody.
static bool is_partner_coming(const Proposal *proposal)
{
    for (uint32_t i = 0; proposal->has_partners && i < proposal->pipeline->units.count; i++) {
        const Unit *unit = proposal->pipeline->units.items[i];
        if (unit->choice == CHOICE_NO && unit_is_under_way(unit) &&
            (unit->wanted || !unit->name[0]))
            return true;
    }
    return false;
}

static bool is_all_told(const Pipeline *pipeline)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        if (pipeline->units.items[i]->choice != CHOICE_NO && !pipeline->units.items[i]->told)
            return false;
    return true;
}

// `refusal` is NULL if it has not been reported.
static void make_chosen_wait(Pipeline *pipeline, const Diag *refusal)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit->choice == CHOICE_NO)
            continue;
        unit->told |= refusal != NULL;
        if (unit->state == UNIT_READY)
            park(pipeline, unit, UNIT_WAITING);
        if (unit->requested && refusal)
            request_note_failure(pipeline->request, refusal);
    }
}

static void refuse_chosen(Proposal *proposal, const Unit *leader)
{
    Pipeline *pipeline = proposal->pipeline;
    bool too_early = !leader->requested && is_partner_coming(proposal);
    // Others may have kept quiet because these were on their way.
    pipeline->round_due |= !too_early;
    if (too_early || is_all_told(pipeline)) {
        make_chosen_wait(pipeline, NULL);
        return;
    }
    proposal->report_refusal = true;
    propose(proposal);
    if (proposal->answered && !proposal->accepted)
        make_chosen_wait(pipeline, &proposal->diag);
}

static void plan_group(Pipeline *pipeline, Unit *leader)
{
    Proposal proposal = {.pipeline = pipeline};
    uint32_t count = propose_all(&proposal, leader);
    bool may_split = count > 1 && (!leader->requested || pipeline->request->how & LOAD_WHAT_CAN);
    if (proposal.answered && !proposal.accepted && may_split) {
        if (choose_what_can(&proposal, leader))
            proposal.answered = proposal.accepted = true;
        else
            propose_all(&proposal, leader);
    }
    if (proposal.accepted)
        accept_chosen(pipeline, leader->group);
    else if (proposal.answered)
        refuse_chosen(&proposal, leader);
    change_choices(pipeline, CHOICE_MAYBE, CHOICE_NO);
    change_choices(pipeline, CHOICE_YES, CHOICE_NO);
    if (!proposal.answered) {
        diag_set(&proposal.diag, RH_ERROR_NO_MEMORY, "%s: out of memory", leader->origin);
        pipeline_fail(pipeline, leader, &proposal.diag, "");
    }
}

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
        if (is_ready_in(unit, group) && unit->planned && !unit->tested) {
            unit->state = UNIT_TRYING;
            started = true;
        }
    }
    return started;
}

static void load_on_host(Mailbox *mailbox, void *argument)
{
    Proposal *proposal = argument;
    Pipeline *pipeline = proposal->pipeline;
    json_t *report = NULL;
    proposal->accepted = roster_load(mailbox->roster,
                                     pipeline->builds.items,
                                     pipeline->builds.count,
                                     proposal->request ? &report : NULL,
                                     &proposal->diag);
    if (!proposal->accepted) {
        proposal->blamed = mailbox->roster->blamed;
    } else if (proposal->request) {
        json_decref(proposal->request->report);
        proposal->request->report = report;
        proposal->request->loaded_count += pipeline->builds.count;
    }
}

static void conclude_load(Pipeline *pipeline, const Proposal *proposal)
{
    if (!proposal->accepted && proposal->diag.code == RH_ERROR_REFUSED) {
        make_chosen_wait(pipeline, &proposal->diag);
        return;
    }
    bool has_culprit = false;
    for (uint32_t i = 0; i < pipeline->builds.count; i++)
        has_culprit |= pipeline->builds.items[i] == proposal->blamed;
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit->choice == CHOICE_NO)
            continue;
        if (proposal->accepted)
            pipeline_rest(pipeline, unit);
        else if (!has_culprit || unit->candidate == proposal->blamed)
            pipeline_give_up(pipeline, unit, &proposal->diag);
    }
}

static void load_group(Pipeline *pipeline, const Unit *leader)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (!is_ready_in(unit, leader->group) || !unit->planned)
            continue;
        unit->choice = CHOICE_YES;
        screen_mention_move(pipeline, unit);
    }
    gather_chosen(pipeline);
    Proposal proposal = {.pipeline = pipeline,
                         .request = leader->requested ? pipeline->request : NULL};
    if (pipeline_ask(pipeline, load_on_host, &proposal))
        conclude_load(pipeline, &proposal);
    change_choices(pipeline, CHOICE_YES, CHOICE_NO);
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
        if (!is_ready_in(unit, group))
            continue;
        park(pipeline, unit, UNIT_HELD);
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
        if (is_ready_in(pipeline->units.items[i], group) && pipeline->units.items[i]->planned)
            return true;
    return false;
}

static void take_step(Pipeline *pipeline, Unit *leader)
{
    if (!screen_group(pipeline, leader->group) || hold_if_spoiled(pipeline, leader->group))
        return;
    if (!is_planned(pipeline, leader->group))
        plan_group(pipeline, leader);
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
static void wake_for_new_roster(Pipeline *pipeline)
{
    for (uint32_t i = 0; pipeline->roster_changed && i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (!unit_is_parked(unit) || unit->requested)
            continue;
        if (unit->replaces != running_id(pipeline, unit))
            unit_make_idle(unit);
        else if (unit->state == UNIT_WAITING && unit->watched)
            unit->state = UNIT_READY;
    }
    pipeline->roster_changed = false;
}

void groups_wake_untold(Pipeline *pipeline)
{
    wake_for_new_roster(pipeline);
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit->state == UNIT_WAITING && !unit->told && unit->watched)
            unit->state = UNIT_READY;
    }
}

void groups_advance(Pipeline *pipeline)
{
    while (!pipeline->mailbox->closing) {
        wake_for_new_roster(pipeline);
        Unit *leader = find_leader(pipeline);
        if (!leader)
            return;
        take_step(pipeline, leader);
    }
}
