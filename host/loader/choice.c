#include "loader/choice.h"

// A set of builds on its way to the host's thread, and the answer.
typedef struct Proposal {
    Pipeline *pipeline;
    bool report_refusal;
    bool answered;
    bool accepted;
    bool has_partners;
    Diag diag;
} Proposal;

void choice_gather(Pipeline *pipeline)
{
    pipeline->builds.count = 0;
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        if (pipeline->units.items[i]->choice != CHOICE_NO)
            pipeline->builds.items[pipeline->builds.count++] = pipeline->units.items[i]->candidate;
}

void choice_change(Pipeline *pipeline, Choice from, Choice to)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++)
        if (pipeline->units.items[i]->choice == from)
            pipeline->units.items[i]->choice = to;
}

// The plan borrows from the plugin set, so it does not leave the host's thread.
static void plan_on_host(Rendezvous *rendezvous, void *argument)
{
    Proposal *proposal = argument;
    Pipeline *pipeline = proposal->pipeline;
    Build *const *builds = pipeline->builds.items;
    Plan plan;
    proposal->answered =
        plugin_set_plan(rendezvous->plugin_set, builds, pipeline->builds.count, &plan);
    proposal->accepted = proposal->answered && !plan.refused;
    proposal->has_partners = plan.partners.count > 0;
    for (uint32_t i = 0; proposal->answered && plan.refused && i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        unit->wanted = false;
        for (uint32_t k = 0; k < plan.partners.count; k++)
            unit->wanted |= strcmp(plan.partners.items[k], unit->name) == 0;
    }
    if (proposal->answered && plan.refused && proposal->report_refusal)
        plugin_set_report_refusal(rendezvous->plugin_set,
                                  builds,
                                  pipeline->builds.count,
                                  &plan,
                                  &proposal->diag);
    plan_free(&plan);
}

static void propose(Proposal *proposal)
{
    choice_gather(proposal->pipeline);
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
        if (unit->wanted && (waits || unit_is_ready_in(unit, leader->group)) &&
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
        unit->choice = unit_is_ready_in(unit, leader->group) ? CHOICE_MAYBE : CHOICE_NO;
        count += unit->choice != CHOICE_NO;
    }
    propose_with_partners(proposal, leader);
    return count;
}

// Adds one member at a time, with its partners, and keeps those that the plan accepts.
static bool choose_what_can(Proposal *proposal, const Unit *leader)
{
    Pipeline *pipeline = proposal->pipeline;
    choice_change(pipeline, CHOICE_MAYBE, CHOICE_NO);
    bool any = false;
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (!unit_is_ready_in(unit, leader->group) || unit->choice != CHOICE_NO)
            continue;
        unit->choice = CHOICE_MAYBE;
        propose_with_partners(proposal, leader);
        choice_change(pipeline, CHOICE_MAYBE, proposal->accepted ? CHOICE_YES : CHOICE_NO);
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

void choice_make_wait(Pipeline *pipeline, const Diag *refusal)
{
    for (uint32_t i = 0; i < pipeline->units.count; i++) {
        Unit *unit = pipeline->units.items[i];
        if (unit->choice == CHOICE_NO)
            continue;
        unit->told |= refusal != NULL;
        if (unit->state == UNIT_READY)
            pipeline_park(pipeline, unit, UNIT_WAITING);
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
        choice_make_wait(pipeline, NULL);
        return;
    }
    proposal->report_refusal = true;
    propose(proposal);
    if (proposal->answered && !proposal->accepted)
        choice_make_wait(pipeline, &proposal->diag);
}

void choice_plan_group(Pipeline *pipeline, Unit *leader)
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
    choice_change(pipeline, CHOICE_MAYBE, CHOICE_NO);
    choice_change(pipeline, CHOICE_YES, CHOICE_NO);
    if (!proposal.answered) {
        diag_set(&proposal.diag, RH_ERROR_NO_MEMORY, "%s: out of memory", leader->origin);
        pipeline_fail(pipeline, leader, &proposal.diag, "");
    }
}
