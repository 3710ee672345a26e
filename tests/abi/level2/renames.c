// Each way of renaming, and a conversion from one version. With -DSECOND it is the next build.
#include "shared.h"

RH_PLUGIN("renames", "1.0.0");
RH_COMPONENT(Bell, "renames:bell", (int, rung));
RH_LIST(Names, rh_text);

#ifndef SECOND

RH_ENUM(Job, uint8_t, (IDLE, 0), (SMITH, 1));
RH_COMPONENT(Worker, "renames:worker", (Job, job, SMITH));
RH_COMPONENT(Purse, "renames:purse", (int, coins, 12));
RH_COMPONENT(Guild, "renames:guild", (Names, names));
RH_LAYOUT_VERSION(Guild, 1);

static void ring(rh_world *world, rh_entity entity)
{
    rh_ensure(world, entity, Bell)->rung = 1;
}
RH_TIMER(ring);

static bool start(rh_world *world, rh_load_reason reason)
{
    const rh_entity odo = rh_named(world, "odo");
    if (reason != RH_LOAD_FIRST)
        return true;
    NEED(rh_add(world, odo, Worker) && rh_add(world, odo, Purse));
    NEED(rh_start_timer(world, ring, odo, 1, 0));
    Guild *guild = rh_ensure(world, odo, Guild);
    return rh_push(world, &guild->names, rh_text_from(world, "Ada")) &&
           rh_push(world, &guild->names, rh_text_from(world, "Bea"));
}
RH_ON_LOAD(start);

#else

RH_ENUM(Job, uint8_t, (IDLE, 0), (BAKER, 1), (FARRIER, 2));
RH_RENAMED_CONSTANT(Job, SMITH, FARRIER);
RH_COMPONENT(Worker, "renames:worker", (Job, job));
RH_MIGRATE(Worker);
RH_COMPONENT(Wallet, "renames:wallet", (int, coins));
RH_RENAMED_KEY(Wallet, "renames:purse");
RH_COMPONENT(Guild, "renames:guild", (rh_text, youngest), (uint32_t, members));
RH_LAYOUT_VERSION(Guild, 2);

static bool from_none(const rh_old *old, Guild *guild)
{
    return !old && !guild;
}
RH_CONVERT_FROM(from_none, Guild, 0);

static bool from_first(const rh_old *old, Guild *guild)
{
    guild->members = rh_old_length(old, "names");
    return rh_old_field(old, "names[1]", rh_text, &guild->youngest);
}
RH_CONVERT_FROM(from_first, Guild, 1);

static void chime(rh_world *world, rh_entity entity)
{
    rh_ensure(world, entity, Bell)->rung = 2;
}
RH_TIMER(chime);
RH_RENAMED_TIMER(ring, chime);

#endif
