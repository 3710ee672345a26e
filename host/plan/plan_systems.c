// Orders the systems of each phase. They are listed by plugin, file and line, and then RH_BEFORE
// and RH_AFTER, if there are any, hold some of them back. A system that takes another's place is
// ordered as that one, and then moved to just after it.
#include "plan/order.h"
#include "plan/planner.h"

enum {
    // Pairs of systems that constraints may make us look at, in one phase.
    MAX_ORDER_PAIRS = 1 << 22
};

typedef struct Phase {
    Planner *planner;
    rh_phase phase;
    PlannedSystem *systems;
    uint32_t count;
    uint32_t *starts; // Where each plugin's systems start, and then `count`.
    uint32_t *places; // For each system, the one whose place it takes: usually itself.
    OrderEdges edges;
    uint64_t pairs;
} Phase;

static const PluginDecl *plugin_of(const Phase *phase, uint32_t index)
{
    return phase->planner->plan->plugins.items[phase->systems[index].plugin];
}

static const CallbackDecl *system_of(const Phase *phase, uint32_t index)
{
    return &plugin_of(phase, index)->callbacks[phase->systems[index].callback];
}

// Gives `count` if it is in another phase.
static uint32_t index_of(const Phase *phase, PlannedSystem system)
{
    for (uint32_t i = phase->starts[system.plugin]; i < phase->starts[system.plugin + 1]; i++)
        if (planned_system_equal(phase->systems[i], system))
            return i;
    return phase->count;
}

// Gives whether any system takes another's place.
static bool find_places(Phase *phase)
{
    const Plan *plan = phase->planner->plan;
    for (uint32_t i = 0; i < phase->count; i++)
        phase->places[i] = i;
    bool any = false;
    // Backwards, so that a system's own place is settled before it is taken by a third.
    for (uint32_t i = plan->replacements.count; i-- > 0;) {
        uint32_t replaced = index_of(phase, plan->replacements.items[i].replaced);
        uint32_t by = index_of(phase, plan->replacements.items[i].by);
        if (replaced < phase->count && by < phase->count && !system_of(phase, by)->order_count) {
            phase->places[by] = phase->places[replaced];
            any = true;
        }
    }
    return any;
}

static bool add_edges(Phase *phase, uint32_t index, const OrderDecl *order)
{
    const PlannedPlugin *planned = planner_find(phase->planner, order->plugin);
    if (!planned || !planned->after)
        return true;
    uint32_t start = phase->starts[planned->position];
    uint32_t end = phase->starts[planned->position + 1];
    phase->pairs += end - start;
    for (uint32_t other = start; other < end && phase->pairs <= MAX_ORDER_PAIRS; other++) {
        // A system that names its own plugin means the others in it.
        if (order->system ? strcmp(order->system, system_of(phase, other)->name) != 0
                          : other == index)
            continue;
        uint32_t place = phase->places[other];
        if (place == index && other != index)
            continue;
        OrderEdge edge = {.first = order->before ? index : place,
                          .then = order->before ? place : index};
        if (!array_push(&phase->edges, edge))
            return false;
    }
    return true;
}

static bool refuse_cycle(Phase *phase, const Order *cycle)
{
    Planner *planner = phase->planner;
    Text *refusal = planner_refuse(planner);
    text_format(refusal,
                "\n  the order of the systems in phase %s has a cycle: ",
                phase_name(phase->phase));
    uint32_t partners = planner->plan->partners.count;
    // Backwards, so that each runs before the next.
    for (uint32_t i = cycle->count + 1; i-- > 0;) {
        uint32_t index = cycle->nodes[i % cycle->count];
        const char *plugin = plugin_of(phase, index)->name;
        text_format(refusal, "%s:%s%s", plugin, system_of(phase, index)->name, i ? " -> " : "");
        if (!planner_find(planner, plugin)->is_incoming && !planner_add_partner(planner, plugin))
            return false;
    }
    text_add(refusal,
             "\n  each must run before the next: remove one RH_BEFORE or RH_AFTER among them");
    planner->is_final |= planner->plan->partners.count == partners;
    return true;
}

static bool apply_constraints(Phase *phase)
{
    Arena *arena = &phase->planner->plan->arena;
    if (!(phase->places = arena_new(arena, uint32_t, phase->count)))
        return false;
    bool has_moves = find_places(phase);
    for (uint32_t i = 0; i < phase->count; i++) {
        const CallbackDecl *system = system_of(phase, i);
        for (uint32_t j = 0; j < system->order_count; j++) {
            if (!add_edges(phase, i, &system->orders[j]))
                return false;
        }
    }
    if (phase->pairs > MAX_ORDER_PAIRS) {
        text_format(planner_refuse_for_good(phase->planner),
                    "\n  RH_BEFORE and RH_AFTER relate more than %d pairs of systems in phase %s"
                    "\n  order fewer systems, or spread them over more phases",
                    MAX_ORDER_PAIRS,
                    phase_name(phase->phase));
        return true;
    }
    if (!phase->edges.count && !has_moves)
        return true;
    const PlannedSystem *listed = arena_copy(arena, phase->systems, phase->count * sizeof *listed);
    Order order;
    if (!listed || !order_nodes(phase->count, &phase->edges, arena, &order))
        return false;
    if (order.is_cycle)
        return refuse_cycle(phase, &order);
    PlannedSystem *next = phase->systems;
    for (uint32_t i = 0; i < order.count; i++) {
        uint32_t place = order.nodes[i];
        if (phase->places[place] != place)
            continue;
        *next++ = listed[place];
        for (uint32_t k = 0; has_moves && k < phase->count; k++)
            if (k != place && phase->places[k] == place)
                *next++ = listed[k];
    }
    return true;
}

static bool plan_phase(Planner *planner, rh_phase which, uint32_t *starts)
{
    Plan *plan = planner->plan;
    uint32_t first = plan->systems.count;
    for (uint32_t i = 0; i < plan->plugins.count; i++) {
        const PluginDecl *plugin = plan->plugins.items[i];
        for (uint32_t j = 0; j < plugin->callback_count; j++) {
            const CallbackDecl *callback = &plugin->callbacks[j];
            bool belongs = callback->kind == RH_CALLBACK_SYSTEM && callback->phase == which;
            if (belongs && !array_push(&plan->systems, (PlannedSystem){i, j}))
                return false;
        }
        starts[i + 1] = plan->systems.count - first;
    }
    if (plan->systems.count == first)
        return true;
    Phase phase = {
        .planner = planner,
        .phase = which,
        .systems = plan->systems.items + first,
        .count = plan->systems.count - first,
        .starts = starts,
    };
    bool ordered = apply_constraints(&phase);
    array_free(&phase.edges);
    return ordered;
}

bool plan_systems(Planner *planner)
{
    uint32_t *starts = arena_new(&planner->plan->arena, uint32_t, planner->plan->plugins.count + 1);
    bool planned = starts != NULL;
    for (rh_phase phase = RH_PHASE_PRE_TICK; planned && phase <= RH_PHASE_DRAW; phase++)
        planned = plan_phase(planner, phase, starts);
    return planned;
}
