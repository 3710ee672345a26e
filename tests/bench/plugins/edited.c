// The plugin that is reloaded. BUILD tells its builds apart, and WIDE changes its layout.
#include <rehull/plugin.h>

RH_PLUGIN("edited", "1.0.0");

#ifdef WIDE
RH_COMPONENT(Body,
             "edited:body",
             (uint32_t, number),
             (float, position[3]),
             (float, mass, 2),
             (float, velocity[3]),
             (float, drag, 3),
             (uint32_t, check));
_Static_assert(sizeof(Body) == 40, "the migration row is about this size");
#define IS_FILLED(body) ((body).mass == 2 && (body).drag == 3)
#else
RH_COMPONENT(Body,
             "edited:body",
             (uint32_t, number),
             (float, position[3]),
             (float, velocity[3]),
             (uint32_t, check));
_Static_assert(sizeof(Body) == 32, "the migration row is about this size");
#define IS_FILLED(body) true
#endif
RH_MIGRATE(Body);
RH_STRUCT(Amount, (uint32_t, count));
RH_QUERY(bodies, RH_READ(Body));

static bool has_run;

static void move(rh_batch *batch)
{
    Body *body = rh_write(batch, Body);
    for (uint32_t i = 0; i < batch->count; i++)
        for (int axis = 0; axis < 3; axis++)
            body[i].position[axis] += body[i].velocity[axis] * batch->dt;
    has_run = true;
}
RH_SYSTEM(move, RH_PHASE_TICK, RH_WRITE(Body));

static bool fill(rh_world *world, const Amount *amount)
{
    for (uint32_t i = 0; i < amount->count; i++)
        rh_spawn_with(world, (Body, {.number = i, .velocity = {1, 2, 3}, .check = ~i}));
    return true;
}
RH_COMMAND(fill, "fill", "Spawns bodies.", Amount);

static bool running(rh_world *world)
{
    return rh_reply(world, "%d", has_run ? BUILD : 0);
}
RH_COMMAND(running, "running", "The number of this build, once its system has run.");

static bool count_sound(rh_batch *batch, void *count)
{
    const Body *body = rh_read(batch, Body);
    for (uint32_t i = 0; i < batch->count; i++)
        *(uint32_t *)count += body[i].number == i && body[i].check == ~i &&
                              body[i].position[2] > 0 && body[i].velocity[2] == 3 &&
                              IS_FILLED(body[i]);
    return true;
}

static bool sound(rh_world *world)
{
    uint32_t count = 0;
    rh_each(world, bodies, count_sound, &count);
    return rh_reply(world, "%u", count);
}
RH_COMMAND(sound, "sound", "How many bodies have the values that they should.");
