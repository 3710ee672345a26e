// Checks what plugins ask of each other, and orders them by that and then by name.
#include "plan/order.h"
#include "plan/planner.h"
#include "plan/versions.h"

static bool refuse_absence(Planner *planner,
                           const PlannedPlugin *planned,
                           const DependencyDecl *dependency,
                           bool is_leaving)
{
    return array_push(&planner->needs, (Need){planned, dependency->name, dependency->range}) &&
           planner_add_partner(planner, is_leaving ? planned->name : dependency->name);
}

static bool refuse_version(Planner *planner,
                           const PlannedPlugin *planned,
                           const DependencyDecl *dependency,
                           const PlannedPlugin *target)
{
    text_format(planner_refuse(planner),
                "\n  plugin '%s' depends on '%s' %s, but that is version %s"
                "\n  load a version of %s in that range, or change the range in %s",
                planned->name,
                target->name,
                dependency->range,
                target->after->version,
                target->name,
                planned->name);
    planner->is_final |= planned->is_incoming && target->is_incoming;
    return planner_add_partner(planner, planned->is_incoming ? target->name : planned->name);
}

static bool check_dependency(Planner *planner,
                             const PlannedPlugin *planned,
                             const DependencyDecl *dependency,
                             OrderEdges *edges)
{
    const PlannedPlugin *target = planner_find(planner, dependency->name);
    if (!target && planner->input->partial)
        return planner_add_unchecked(planner, dependency->name);
    bool is_in_question = planned->is_incoming || (target && plugin_changes(target));
    if (!target || !target->after)
        return dependency->soft || !is_in_question ||
               refuse_absence(planner, planned, dependency, target != NULL);
    if (is_in_question && !range_matches(dependency->range, target->after->version) &&
        !refuse_version(planner, planned, dependency, target))
        return false;
    OrderEdge edge = {(uint32_t)(target - planner->plugins),
                      (uint32_t)(planned - planner->plugins),
                      dependency->soft};
    return array_push(edges, edge);
}

static bool check_dependencies(Planner *planner, OrderEdges *edges)
{
    for (const PlannedPlugin *planned = planner->plugins;
         planned < planner->plugins + planner->plugin_count;
         planned++) {
        for (uint32_t i = 0; planned->after && i < planned->after->dependency_count; i++) {
            if (!check_dependency(planner, planned, &planned->after->dependencies[i], edges))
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
        text_format(refusal, "%s -> ", planner->plugins[cycle->nodes[i]].name);
    text_format(refusal,
                "%s\n  remove one RH_DEPENDS, or make it an RH_SOFT_DEPENDS; binding to a key "
                "needs neither",
                planner->plugins[cycle->nodes[0]].name);
    uint32_t partners = planner->plan->partners.count;
    for (uint32_t i = 0; i < cycle->count; i++) {
        const PlannedPlugin *planned = &planner->plugins[cycle->nodes[i]];
        if (!planned->is_incoming && !planner_add_partner(planner, planned->name))
            return false;
    }
    planner->is_final |= planner->plan->partners.count == partners;
    return true;
}

bool plan_dependencies(Planner *planner)
{
    Plan *plan = planner->plan;
    OrderEdges edges = {0};
    Order order;
    bool ordered = check_dependencies(planner, &edges) &&
                   order_nodes(planner->plugin_count, &edges, &plan->arena, &order);
    array_free(&edges);
    if (!ordered)
        return false;
    if (order.is_cycle)
        return refuse_cycle(planner, &order);
    for (uint32_t i = 0; i < order.count; i++) {
        PlannedPlugin *planned = &planner->plugins[order.nodes[i]];
        planned->position = plan->plugins.count;
        if (planned->after && !array_push(&plan->plugins, planned->after))
            return false;
    }
    return true;
}
