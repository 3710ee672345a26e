// Another plugin, which writes the crowd's column and knows nothing of its indexes.
#include <rehull/plugin.h>

RH_PLUGIN("drift", "1.0.0");
RH_DEPENDS("crowd", "^1.0");

#ifdef WIDE
RH_COMPONENT(Body,
             "crowd:body",
             (rh_text, title),
             (double, x),
             (double, y),
             (int64_t, team),
             (char, code[2]));
#else
RH_COMPONENT(Body,
             "crowd:body",
             (float, x),
             (float, y),
             (int32_t, team),
             (char, code[2]),
             (rh_text, title));
#endif

static void drift(rh_batch *batch)
{
    Body *body = &rh_write(batch, Body)[rh_tick(batch->world) % batch->count];
    body->x += 1;
    body->team = 1;
}
RH_SYSTEM(drift, RH_PHASE_POST_TICK, RH_WRITE(Body));
