// The other side of what needs two plugins: a component that only it writes, and a service.
#include "shared.h"

RH_PLUGIN("bank", "1.2.3");
RH_OWNER_WRITES(Gold);

static bool withdraw(rh_world *world, Withdraw *arguments)
{
    Gold *gold = rh_get_mut(world, rh_find(world, "vault"), Gold);
    if (gold->coins < arguments->amount)
        return false;
    arguments->left = gold->coins -= arguments->amount;
    return true;
}
RH_PROVIDE(withdraw, Withdraw);

static bool start(rh_world *world, rh_load_reason reason)
{
    return CHECK(reason == RH_LOAD_FIRST) && CHECK(rh_add(world, rh_named(world, "vault"), Gold));
}
RH_ON_LOAD(start);
