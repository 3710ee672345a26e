// The plugin that data.mjs hosts.
#include <rehull/plugin.h>

RH_PLUGIN("game", "1.0.0");

RH_STRUCT(Point, (float, x), (float, y));
RH_LIST(Path, Point);
RH_LIST(Words, rh_text);
RH_LIST(Scores, uint64_t);
RH_COMPONENT(Position, "game:position", (float, x), (float, y));
RH_COMPONENT(Npc,
             "game:npc",
             (rh_text, name),
             (Path, path),
             (Words, words),
             (Scores, scores),
             (rh_entity, rival));
RH_RELATION(Inside, "game:inside", RH_DESTROY_WITH_TARGET);
RH_PREFABS("prefabs.json");

static void walk(rh_batch *batch)
{
    Position *position = rh_write(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++)
        position[i].x += 1;
}
RH_SYSTEM(walk, RH_PHASE_TICK, RH_WRITE(Position));
