#include "runtime/program.h"

RH_PLUGIN("program", "1.0.0");

void (*program_intrude)(void);

static void count_tick(rh_batch *batch)
{
    Tally *tally = rh_write(batch, Tally);
    tally->ticks++;
    tally->dt = batch->dt;
    if (program_intrude)
        program_intrude();
}
RH_SYSTEM(count_tick, RH_PHASE_TICK, RH_WRITE(Tally));

static void count_draw(rh_batch *batch)
{
    rh_write(batch, Tally)->draws++;
}
RH_SYSTEM(count_draw, RH_PHASE_DRAW, RH_WRITE(Tally));

static bool double_it(rh_world *world, Doubling *arguments)
{
    (void)world;
    arguments->number *= 2;
    return true;
}
RH_PROVIDE(double_it, Doubling);

static bool start(rh_world *world, rh_load_reason reason)
{
    (void)reason;
    return rh_add(world, rh_named(world, "tally"), Tally);
}
RH_ON_LOAD(start);

static void stop(rh_world *world)
{
    rh_log(world, RH_LOG_INFO, "unloading");
    Tally *tally = rh_get_mut(world, rh_find(world, "tally"), Tally);
    if (tally)
        tally->unloads++;
    if (program_intrude)
        program_intrude();
}
RH_ON_UNLOAD(stop);

rh_world *program_attach(rh_host *host)
{
    rh_world *world = rh_host_attach(host, &rh_plugin);
    cr_assert(world, "%s", rh_host_last_error_text(host));
    return world;
}

const Tally *program_tally(rh_world *world)
{
    const Tally *tally = rh_get(world, rh_find(world, "tally"), Tally);
    cr_assert(tally);
    return tally;
}
