// Checks each RH_REPLACES. Only one plugin may replace a system, though with any number of its own.
// A replacement may itself be replaced, but not in a circle.
#include "plan/order.h"
#include "plan/planner.h"

// One RH_REPLACES.
typedef struct Claim {
    const char *label;
    PlannedSystem by;
} Claim;

typedef ARRAY(Claim) Claims;

static const PluginDecl *plugin_of(const Planner *planner, PlannedSystem system)
{
    return planner->plan->plugins.items[system.plugin];
}

static const char *name_of(const Planner *planner, PlannedSystem system)
{
    return plugin_of(planner, system)->callbacks[system.callback].name;
}

static bool list_claims(const Plan *plan, Claims *claims)
{
    for (uint32_t p = 0; p < plan->plugins.count; p++) {
        const PluginDecl *plugin = plan->plugins.items[p];
        for (uint32_t c = 0; c < plugin->callback_count; c++)
            for (uint32_t i = 0; i < plugin->callbacks[c].replaces_count; i++)
                if (!array_push(claims, (Claim){plugin->callbacks[c].replaces[i], {p, c}}))
                    return false;
    }
    return true;
}

static int compare_claims(const void *left, const void *right)
{
    const Claim *a = left;
    const Claim *b = right;
    int order = strcmp(a->label, b->label);
    order = order ? order : (int)a->by.plugin - (int)b->by.plugin;
    return order ? order : (int)a->by.callback - (int)b->by.callback;
}

// A new build of a plugin that stays might end the refusal.
static bool add_partner(Planner *planner, PlannedSystem system)
{
    const char *name = plugin_of(planner, system)->name;
    return planner_find(planner, name)->is_incoming || planner_add_partner(planner, name);
}

static bool refuse_rivals(Planner *planner, const Claim *first, const Claim *second)
{
    const char *a = plugin_of(planner, first->by)->name;
    const char *b = plugin_of(planner, second->by)->name;
    text_format(
        planner_refuse(planner),
        "\n  %s:%s and %s:%s both replace %s"
        "\n  only one plugin can: load either %s or %s, or have one replace the other's system",
        a,
        name_of(planner, first->by),
        b,
        name_of(planner, second->by),
        first->label,
        a,
        b);
    planner->is_final |=
        planner_find(planner, a)->is_incoming && planner_find(planner, b)->is_incoming;
    return add_partner(planner, first->by) && add_partner(planner, second->by);
}

// A system that is missing refuses nothing, so that a mod never holds back the game's own reload.
static bool add_replacements(Planner *planner, const Claim *claim)
{
    Plan *plan = planner->plan;
    const PlannedPlugin *owner = planner_find(planner, claim->label);
    if (!owner || !owner->after)
        return true;
    const char *name = strchr(claim->label, ':') + 1;
    uint32_t before = plan->replacements.count;
    for (uint32_t i = 0; i < owner->after->callback_count; i++) {
        const CallbackDecl *callback = &owner->after->callbacks[i];
        if (callback->kind == RH_CALLBACK_SYSTEM && strcmp(callback->name, name) == 0 &&
            !array_push(&plan->replacements, (PlannedReplacement){{owner->position, i}, claim->by}))
            return false;
    }
    const char *mod = plugin_of(planner, claim->by)->name;
    if (plan->replacements.count == before &&
        (owner->is_incoming || planner_find(planner, mod)->is_incoming))
        strings_format(&plan->warnings,
                       "%s:%s replaces nothing, because '%s' has no system '%s'",
                       mod,
                       name_of(planner, claim->by),
                       owner->name,
                       name);
    return true;
}

static bool refuse_circle(Planner *planner, const Order *circle)
{
    Text *refusal = planner_refuse(planner);
    text_add(refusal, "\n  systems replace each other in a circle:");
    for (uint32_t i = 0; i < circle->count; i++) {
        PlannedSystem system = planner->plan->replacements.items[circle->nodes[i]].by;
        text_format(refusal, " %s:%s", plugin_of(planner, system)->name, name_of(planner, system));
        if (!add_partner(planner, system))
            return false;
    }
    text_add(refusal, "\n  remove one RH_REPLACES among them");
    planner->plan->replacements.count = 0;
    return true;
}

// Puts the replacement of a system before the replacements that this system makes.
static bool order_replacements(Planner *planner)
{
    Plan *plan = planner->plan;
    uint32_t count = plan->replacements.count;
    const PlannedReplacement *listed =
        arena_copy(&plan->arena, plan->replacements.items, count * sizeof *listed);
    OrderEdges edges = {0};
    bool done = listed != NULL;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; done && k < count; k++)
            if (planned_system_equal(listed[i].replaced, listed[k].by))
                done = array_push(&edges, (OrderEdge){.first = i, .then = k});
    Order order;
    done = done && order_nodes(count, &edges, &plan->arena, &order);
    array_free(&edges);
    if (done && order.is_cycle)
        return refuse_circle(planner, &order);
    for (uint32_t i = 0; done && i < count; i++)
        plan->replacements.items[i] = listed[order.nodes[i]];
    return done;
}

bool plan_replacements(Planner *planner)
{
    Plan *plan = planner->plan;
    Claims claims = {0};
    bool done = list_claims(plan, &claims);
    array_sort(&claims, compare_claims);
    bool is_within_limit = claims.count <= MAX_REPLACEMENTS;
    for (uint32_t i = 0; done && is_within_limit && i < claims.count; i++) {
        const Claim *claim = &claims.items[i];
        bool has_rival = i && strcmp(claim[-1].label, claim->label) == 0 &&
                         claim[-1].by.plugin != claim->by.plugin;
        done =
            has_rival ? refuse_rivals(planner, claim - 1, claim) : add_replacements(planner, claim);
        is_within_limit = plan->replacements.count <= MAX_REPLACEMENTS;
    }
    array_free(&claims);
    if (is_within_limit)
        return done && (!plan->replacements.count || order_replacements(planner));
    text_format(planner_refuse_for_good(planner),
                "\n  the plugins have more than %d uses of RH_REPLACES",
                MAX_REPLACEMENTS);
    plan->replacements.count = 0;
    return done;
}
