// The steps that touch the world, and the projectiles that they make.
#include "chains.h"
#include "combat/combat.h"
#include "motion/nearest.h"

#include <math.h>

static const float PROJECTILE_RADIUS = 0.7F;

RH_QUERY(targets, RH_READ(Position), RH_READ(Health));
RH_QUERY(usables, RH_READ(Position), RH_READ(Usable));

static void strike(rh_world *world, rh_entity victim, Damage damage, uint32_t doses)
{
    if (!rh_emit(world, victim, Damage, &damage) || doses == 0 || !rh_alive(world, victim))
        return;
    Poison *poison = rh_ensure(world, victim, Poison); // Unlike rh_set, this keeps the defaults.
    if (poison) {
        poison->doses = doses;
        poison->source = damage.source;
    }
}

static void shoot(rh_world *world, rh_entity actor, Position from, const Step *step, float power)
{
    Aim aim = *rh_defaults(world, Aim);
    rh_get_copy(world, actor, Aim, &aim);
    const Projectile projectile = {.shooter = actor,
                                   .damage = step->damage * power,
                                   .poison = step->poison,
                                   .seconds_left = step->speed > 0 ? step->range / step->speed : 0};
    rh_spawn_with(world,
                  (Projectile, projectile),
                  (Position, from),
                  (Velocity, {.x = aim.x * step->speed, .y = aim.y * step->speed}),
                  (Look, {.glyph = {step->glyph[0]}, .colour = RED, .layer = AIR}));
}

void do_step(rh_world *world, rh_entity actor, const Step *step, float power)
{
    if (step->kind == APPLY && !rh_merge_json(world, actor, rh_chars(world, step->components)))
        rh_log(world, RH_LOG_WARNING, "chains.json: APPLY failed: %s", rh_last_error_text(world));
    Position here;
    if (!rh_get_copy(world, actor, Position, &here))
        return;
    if (step->kind == PROJECTILE) {
        shoot(world, actor, here, step, power);
    } else if (step->kind == HIT) {
        const rh_entity victim = nearest(world, targets, &here, step->range, actor);
        const Damage damage = {.amount = step->damage * power, .source = actor};
        if (victim)
            strike(world, victim, damage, step->poison);
    } else if (step->kind == USE) {
        const rh_entity thing = nearest(world, usables, &here, step->range, actor);
        if (thing) // A target of zero would be a broadcast.
            rh_emit(world, thing, Use, &(Use){.user = actor});
    }
}

static void fly(rh_batch *batch)
{
    Projectile *projectile = rh_write(batch, Projectile);
    const Position *position = rh_read(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++) {
        const rh_entity shooter = projectile[i].shooter;
        const rh_entity victim =
            position ? nearest(batch->world, targets, &position[i], PROJECTILE_RADIUS, shooter) : 0;
        const Damage damage = {.amount = projectile[i].damage, .source = shooter};
        if (victim)
            strike(batch->world, victim, damage, projectile[i].poison);
        projectile[i].seconds_left -= batch->dt;
        if (victim || projectile[i].seconds_left <= 0)
            rh_destroy(batch->world, batch->entities[i]);
    }
}
RH_SYSTEM(fly, RH_PHASE_POST_TICK, RH_WRITE(Projectile), RH_OPTIONAL_READ(Position));

static void take_aim(rh_batch *batch)
{
    Aim *aim = rh_write(batch, Aim);
    const Velocity *velocity = rh_read(batch, Velocity);
    for (uint32_t i = 0; i < batch->count; i++) {
        const float sum = fabsf(velocity[i].x) + fabsf(velocity[i].y);
        if (sum > 0)
            aim[i] = (Aim){.x = velocity[i].x / sum, .y = velocity[i].y / sum};
    }
}
RH_SYSTEM(take_aim, RH_PHASE_POST_TICK, RH_WRITE(Aim), RH_READ(Velocity));
