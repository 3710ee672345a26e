// rh_api: random numbers.
#include "api/api_calls.h"
#include "state/random.h"

uint64_t api_random(rh_world *world)
{
    Call call = THIS_CALL(world);
    const Context *context = call.context;
    uint64_t bits = 0;
    guard_shield(context->guard);
    call_finish(call, random_draw(context->schedule->state, context->module->plugin->name, &bits));
    return bits;
}

bool api_seed_random(rh_world *world, uint64_t seed)
{
    Call call = THIS_CALL(world);
    const Context *context = call.context;
    guard_shield(context->guard);
    return call_finish(call,
                       random_seed(context->schedule->state, context->module->plugin->name, seed));
}
