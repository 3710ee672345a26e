// Start `rehull run` on this folder, then edit this file and save it. The running world takes the
// new code and keeps its values.
#include <rehull/plugin.h>

RH_PLUGIN("@NAME@", "0.1.0");

// Each field is (type, name) or (type, name, default).
RH_COMPONENT(Charge, "@NAME@:charge", (float, value), (float, rate, 10));
// When the fields change, carry the values over by name instead of dropping them. To rename a
// field, also say RH_RENAMED(Charge, old, new).
RH_MIGRATE(Charge);

// A system runs every tick, on each batch of entities that match its terms.
static void recharge(rh_batch *batch)
{
    Charge *charge = rh_write(batch, Charge);
    for (uint32_t i = 0; i < batch->count; i++)
        charge[i].value += charge[i].rate * batch->dt;
}
RH_SYSTEM(recharge, RH_PHASE_TICK, RH_WRITE(Charge));

static void report(rh_world *world, rh_entity entity)
{
    const Charge *charge = rh_get(world, entity, Charge);
    if (charge)
        rh_log(world, RH_LOG_INFO, "the charge is %.0f", charge->value);
}
RH_TIMER(report);

// This runs at every load, so it finds what is there before it makes anything.
static bool start(rh_world *world, rh_load_reason reason)
{
    (void)reason;
    rh_entity entity = rh_named(world, "@NAME@");
    return rh_add(world, entity, Charge) && rh_start_timer(world, report, entity, 1, 60);
}
RH_ON_LOAD(start);
