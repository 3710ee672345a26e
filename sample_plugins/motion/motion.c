#include "motion.h"
#include "cast.h"

RH_PLUGIN("motion", "1.0.0");
RH_SPATIAL(Position, x, y);

// Change this and save: everything speeds up from where it is.
static const float SPEED = 1.0F;

// Plain loops over whole columns, with no calls in them, are what the compiler vectorises.
static void move(rh_batch *batch)
{
    Position *position = rh_write(batch, Position);
    const Velocity *velocity = rh_read(batch, Velocity);
    const Boost *boost = rh_read(batch, Boost); // Every entity of a batch has it, or none does.
    const float step = SPEED * batch->dt;
    if (boost) {
        for (uint32_t i = 0; i < batch->count; i++) { // Vectorised.
            position[i].x += velocity[i].x * boost[i].factor * step;
            position[i].y += velocity[i].y * boost[i].factor * step;
        }
        return;
    }
    for (uint32_t i = 0; i < batch->count; i++) { // Vectorised.
        position[i].x += velocity[i].x * step;
        position[i].y += velocity[i].y * step;
    }
}
RH_SYSTEM(move,
          RH_PHASE_TICK,
          RH_WRITE(Position),
          RH_READ(Velocity),
          RH_OPTIONAL_READ(Boost),
          RH_PARALLEL);

static float turned_back(float speed, float coordinate, float limit)
{
    const bool leaving = (coordinate < 0 && speed < 0) || (coordinate > limit && speed > 0);
    return leaving ? -speed : speed;
}

static void bounce(rh_batch *batch)
{
    const Position *position = rh_read(batch, Position);
    Velocity *velocity = rh_write(batch, Velocity);
    for (uint32_t i = 0; i < batch->count; i++) {
        velocity[i].x = turned_back(velocity[i].x, position[i].x, FIELD_WIDTH - 1);
        velocity[i].y = turned_back(velocity[i].y, position[i].y, FIELD_HEIGHT - 1);
    }
}
RH_SYSTEM(bounce, RH_PHASE_TICK, RH_READ(Position), RH_WRITE(Velocity), RH_READ(Bounces));

// The removals are queued until the system ends, so the columns stay where they are.
static void teleport(rh_batch *batch)
{
    Position *position = rh_write(batch, Position);
    const Teleport *request = rh_read(batch, Teleport);
    for (uint32_t i = 0; i < batch->count; i++) {
        position[i].x = request[i].x;
        position[i].y = request[i].y;
        rh_remove(batch->world, batch->entities[i], Teleport);
    }
}
RH_SYSTEM(teleport, RH_PHASE_TICK, RH_WRITE(Position), RH_READ(Teleport));

static void end_boost(rh_world *world, rh_entity entity)
{
    rh_remove(world, entity, Boost);
}
RH_TIMER(end_boost);

// A timer runs at the start of a tick, so it waits one more than the ticks that are boosted.
static void time_boost(rh_world *world, rh_entity entity, const Boost *boost)
{
    const uint32_t delay = boost->ticks < UINT32_MAX ? boost->ticks + 1 : UINT32_MAX;
    rh_start_timer(world, end_boost, entity, delay, 0);
}

static void boost_added(rh_batch *batch, rh_cause cause)
{
    if (cause != RH_CAUSE_RESTORED) // A save brings its timers with it.
        time_boost(batch->world, batch->entities[0], rh_read(batch, Boost));
}
RH_ON_ENTER(boost_added, RH_READ(Boost));

static void
boost_changed(rh_world *world, rh_entity entity, const Boost *before, const Boost *after)
{
    (void)before;
    time_boost(world, entity, after);
}
RH_ON_CHANGE(boost_changed, Boost);

static void cast_firefly(Role firefly, float x, float y)
{
    CAST_SET(firefly, Position, {.x = x, .y = y});
    CAST_SET(firefly, Velocity, {.x = 3, .y = y / 4});
    CAST_SET(firefly, Look, {.glyph = "'", .colour = YELLOW, .layer = AIR});
    CAST_ADD(firefly, Bounces);
}

static bool start(rh_world *world, rh_load_reason reason)
{
    cast_firefly(cast(world, reason, "firefly"), 24, 4);
    cast_firefly(cast(world, reason, "glowworm"), 30, 9);
    return true;
}
RH_ON_LOAD(start);
