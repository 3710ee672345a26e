// The plugin that inspector.mjs hosts, and edits.
#include <rehull/plugin.h>

RH_PLUGIN("game", "1.0.0");

RH_ENUM(Mood, uint8_t, (CALM, 0), (ANGRY, 1));
RH_STRUCT(Slot, (uint16_t, item), (uint16_t, amount));
RH_COMPONENT(Position, "game:position", (float, x), (float, y));
RH_COMPONENT(Mana, "game:mana", (float, value, 20), (float, max, 100));
RH_COMPONENT(Hero,
             "game:hero",
             (uint8_t, level, 1),
             (uint64_t, score),
             (char, motto[64]),
             (bool, brave),
             (Mood, mood),
             (Slot, slots[2]),
             (double, weights[2]));

static void walk(rh_batch *batch)
{
    Position *position = rh_write(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++)
        position[i].x += 1;
}
RH_SYSTEM(walk, RH_PHASE_TICK, RH_WRITE(Position));

static bool start(rh_world *world, rh_load_reason reason)
{
    if (reason != RH_LOAD_FIRST)
        return true;
    for (int i = 0; i < 24; i++)
        rh_set(world, rh_spawn(world), Position, {(float)i, (float)(i % 5)});
    rh_entity wizard = rh_named(world, "wizard");
    return rh_ensure(world, wizard, Position) && rh_ensure(world, wizard, Mana) &&
           rh_ensure(world, wizard, Hero);
}
RH_ON_LOAD(start);
