// Checks what plugins ask of each other, and orders them by that and then by name.
#include "plan/order.h"
#include "plan/planner.h"
#include "plan/versions.h"

static bool refuse_absence(Planner *planner,
                           const Seat *seat,
                           const DependencyDecl *dependency,
                           bool is_leaving)
{
    return array_push(&planner->needs, (Need){seat, dependency->name, dependency->range}) &&
           planner_add_partner(planner, is_leaving ? seat->name : dependency->name);
}

static bool refuse_version(Planner *planner,
                           const Seat *seat,
                           const DependencyDecl *dependency,
                           const Seat *target)
{
    text_format(planner_refuse(planner),
                "\n  plugin '%s' depends on '%s' %s, but that is version %s"
                "\n  load a version of %s in that range, or change the range in %s",
                seat->name,
                target->name,
                dependency->range,
                target->after->version,
                target->name,
                seat->name);
    planner->is_hopeless |= seat->is_incoming && target->is_incoming;
    return planner_add_partner(planner, seat->is_incoming ? target->name : seat->name);
}

static bool check_dependency(Planner *planner,
                             const Seat *seat,
                             const DependencyDecl *dependency,
                             OrderEdges *edges)
{
    const Seat *target = planner_find(planner, dependency->name);
    if (!target && planner->input->partial)
        return planner_add_unchecked(planner, dependency->name);
    bool is_in_question = seat->is_incoming || (target && seat_changes(target));
    if (!target || !target->after)
        return dependency->soft || !is_in_question ||
               refuse_absence(planner, seat, dependency, target != NULL);
    if (is_in_question && !range_matches(dependency->range, target->after->version) &&
        !refuse_version(planner, seat, dependency, target))
        return false;
    OrderEdge edge = {(uint32_t)(target - planner->seats),
                      (uint32_t)(seat - planner->seats),
                      dependency->soft};
    return array_push(edges, edge);
}

static bool check_dependencies(Planner *planner, OrderEdges *edges)
{
    for (const Seat *seat = planner->seats; seat < planner->seats + planner->seat_count; seat++) {
        for (uint32_t i = 0; seat->after && i < seat->after->dependency_count; i++) {
            if (!check_dependency(planner, seat, &seat->after->dependencies[i], edges))
                return false;
        }
    }
    return true;
}

static bool refuse_cycle(Planner *planner, const Order *cycle)
{
    Text *refusal = planner_refuse(planner);
    text_add(refusal, "\n  the dependencies form a cycle: ");
    for (uint32_t i = 0; i < cycle->count; i++)
        text_format(refusal, "%s -> ", planner->seats[cycle->nodes[i]].name);
    text_format(refusal,
                "%s\n  remove one RH_DEPENDS, or make it an RH_SOFT_DEPENDS; binding to a key "
                "needs neither",
                planner->seats[cycle->nodes[0]].name);
    uint32_t partners = planner->plan->partners.count;
    for (uint32_t i = 0; i < cycle->count; i++) {
        const Seat *seat = &planner->seats[cycle->nodes[i]];
        if (!seat->is_incoming && !planner_add_partner(planner, seat->name))
            return false;
    }
    planner->is_hopeless |= planner->plan->partners.count == partners;
    return true;
}

bool plan_dependencies(Planner *planner)
{
    Plan *plan = planner->plan;
    OrderEdges edges = {0};
    Order order;
    bool ordered = check_dependencies(planner, &edges) &&
                   order_nodes(planner->seat_count, &edges, &plan->arena, &order);
    array_free(&edges);
    if (!ordered)
        return false;
    if (order.is_cycle)
        return refuse_cycle(planner, &order);
    for (uint32_t i = 0; i < order.count; i++) {
        Seat *seat = &planner->seats[order.nodes[i]];
        seat->position = plan->plugins.count;
        if (seat->after && !array_push(&plan->plugins, seat->after))
            return false;
    }
    return true;
}
