// Runs chains. An actor's place in its chain is a component and its wait is a timer, so a chain
// goes on through a reload, a save, or an edit of the file.
#include "chains.h"
#include "mana/mana.h"
#include "motion/cast.h"

#include <string.h>

RH_PLUGIN("interactions", "1.0.0");
RH_DEPENDS("motion", "^1.0");
RH_DEPENDS("combat", "^1.0");
RH_SOFT_DEPENDS("mana", "^1.0"); // Without it, weapons work and spells do not.

RH_DATA(library, Library, "chains.json");

static const Chain *find_chain(rh_world *world, rh_text name)
{
    const Chains all = rh_data(world, library)->chains;
    const Chain *chains = rh_items(world, all);
    for (uint32_t i = 0; i < rh_length(world, all); i++)
        if (strcmp(rh_chars(world, chains[i].name), rh_chars(world, name)) == 0)
            return &chains[i];
    return NULL;
}

// Does steps until one has to wait.
static void advance(rh_world *world, rh_entity actor)
{
    Acting *acting = rh_get_mut(world, actor, Acting);
    const Chain *chain = acting ? find_chain(world, acting->chain) : NULL;
    while (chain && acting->next_step < rh_length(world, chain->steps)) {
        const Step *step = &rh_items(world, chain->steps)[acting->next_step++];
        if (step->kind == END)
            break;
        acting->charge = step->kind == CHARGE && step->ticks ? (step->power - 1) / step->ticks : 0;
        if (step->kind == WIND_UP || step->kind == CHARGE) {
            rh_start_timer(world, advance, actor, step->ticks ? step->ticks : 1, 0);
            return;
        }
        do_step(world, actor, step, acting->power);
        acting = rh_get_mut(world, actor, Acting); // A handler may have ended the actor.
        if (!acting)
            return;
    }
    rh_remove(world, actor, Acting);
}
RH_TIMER(advance);

// The timer died with the old handle, so a chain does not follow its actor to another world.
static void interrupt(rh_batch *batch, rh_cause cause)
{
    if (cause == RH_CAUSE_ARRIVED)
        rh_remove(batch->world, batch->entities[0], Acting);
}
RH_ON_ENTER(interrupt, RH_READ(Acting));

static void build_up(rh_batch *batch)
{
    Acting *acting = rh_write(batch, Acting);
    for (uint32_t i = 0; i < batch->count; i++)
        acting[i].power += acting[i].charge;
}
RH_SYSTEM(build_up, RH_PHASE_TICK, RH_WRITE(Acting));

static bool refuse(rh_world *world, Perform *request, const char *reason)
{
    request->refusal = rh_text_from(world, reason);
    return false;
}

static bool perform(rh_world *world, Perform *request)
{
    const Chain *chain = find_chain(world, request->chain);
    if (!chain)
        return refuse(world, request, "there is no such chain");
    if (!rh_alive(world, request->actor))
        return refuse(world, request, "there is no such actor");
    if (rh_has(world, request->actor, Acting))
        return refuse(world, request, "the actor is busy");
    if (chain->mana > 0 &&
        !rh_call(world, Pay, &(Pay){.payer = request->actor, .cost = chain->mana}))
        return refuse(world, request, "the actor cannot pay");
    Acting acting = *rh_defaults(world, Acting);
    acting.chain = chain->name;
    rh_set(world, request->actor, Acting, acting);
    rh_start_timer(world, advance, request->actor, 1, 0);
    return true;
}
RH_PROVIDE(perform, Perform);

static bool release(rh_world *world, Release *request)
{
    const Acting *acting = rh_get(world, request->actor, Acting);
    // Starting a timer again replaces it.
    return acting && acting->charge != 0 && rh_start_timer(world, advance, request->actor, 1, 0);
}
RH_PROVIDE(release, Release);

static void practise(rh_batch *batch)
{
    const Practice *practice = rh_read(batch, Practice);
    for (uint32_t i = 0; i < batch->count; i++) {
        if (practice[i].period == 0 || (rh_tick(batch->world) - 1) % practice[i].period != 0)
            continue;
        perform(batch->world, &(Perform){.actor = batch->entities[i], .chain = practice[i].chain});
    }
}
RH_SYSTEM(practise, RH_PHASE_PRE_TICK, RH_READ(Practice), RH_NONE(Acting));

RH_STRUCT(Order, (rh_entity, actor), (rh_text, chain));
RH_STRUCT(Actor, (rh_entity, actor));

static bool order(rh_world *world, const Order *words)
{
    Perform request = {.actor = words->actor, .chain = words->chain};
    if (perform(world, &request))
        return true;
    rh_reply(world, "%s", rh_chars(world, request.refusal));
    return false;
}
RH_COMMAND(order, "perform", "Has an entity perform a chain of chains.json.", Order);

static bool let_go(rh_world *world, const Actor *words)
{
    if (release(world, &(Release){.actor = words->actor}))
        return true;
    rh_reply(world, "the actor is not charging");
    return false;
}
RH_COMMAND(let_go, "release", "Ends an entity's charge early.", Actor);

static bool start(rh_world *world, rh_load_reason reason)
{
    // The wizard is mana's. If it is there, this only gives it something to do.
    const Role wizard = {world, rh_find(world, "wizard"), reason == RH_LOAD_FIRST};
    CAST_SET(wizard, Practice, {.chain = rh_text_from(world, "fireball"), .period = 100});
    return true;
}
RH_ON_LOAD(start);
