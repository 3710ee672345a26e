#include "village.h"
#include "interactions/interactions.h"
#include "motion/cast.h"
#include "motion/dice.h"
#include "motion/motion.h"

RH_PLUGIN("village", "1.0.0");
RH_DEPENDS("motion", "^1.0");
RH_DEPENDS("interactions", "^1.0");

static const float HOURS_A_SECOND = 0.5F;
static const float WALKING_SPEED = 3.0F;
static const float NEAR = 0.25F; // To a corner of a path.
static const Position SQUARE = {.x = 29, .y = 6};
static const Position PASTURE = {.x = 34, .y = 8};

// ---- Beds ----

RH_QUERY(beds, RH_READ(Bed));

static bool find_free_bed(rh_batch *batch, void *found)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        if (!rh_sources(batch->world, batch->entities[i], SleepsIn, NULL, 0)) {
            *(rh_entity *)found = batch->entities[i];
            return false;
        }
    }
    return true;
}

// The villager's bed, claiming a free one if need be. Zero if there is none.
static rh_entity claim_bed(rh_world *world, rh_entity villager)
{
    rh_entity bed = rh_target(world, villager, SleepsIn);
    if (!bed && !rh_each(world, beds, find_free_bed, &bed))
        rh_relate(world, villager, SleepsIn, bed);
    return bed;
}

// ---- The day ----

// Singletons are components of one entity, so a system can match them like any other.
static void pass_time(rh_batch *batch)
{
    Clock *clock = rh_write(batch, Clock);
    for (uint32_t i = 0; i < batch->count; i++) {
        clock[i].hour += HOURS_A_SECOND * batch->dt;
        if (clock[i].hour >= 24) {
            clock[i].hour -= 24;
            clock[i].day++;
        }
    }
}
RH_SYSTEM(pass_time, RH_PHASE_PRE_TICK, RH_WRITE(Clock));

static Activity activity_at(float hour)
{
    if (hour < 6 || hour >= 22)
        return SLEEPING;
    return hour < 18 ? WORKING : MEETING;
}

static Position destination(rh_world *world, rh_entity entity, const Villager *villager, float hour)
{
    if (villager->activity == WORKING) { // Up and down a row, an hour each way.
        const float along = cell_of(hour) % 2 ? 0 : 3;
        return (Position){.x = villager->work_x + along, .y = villager->work_y};
    }
    Position place = {.x = SQUARE.x + (uint32_t)entity % 3, .y = SQUARE.y};
    if (villager->activity == SLEEPING) {
        const bool has_bed = rh_get_copy(world, claim_bed(world, entity), Position, &place);
        rh_set_tag(world, entity, "homeless", !has_bed);
    }
    return place;
}

// Slows down on the way in, so that it never overshoots.
static float speed_towards(float from, float to)
{
    const float speed = (to - from) * 4;
    return speed > WALKING_SPEED ? WALKING_SPEED : speed < -WALKING_SPEED ? -WALKING_SPEED : speed;
}

// Villagers keep to the lanes: along their row first, and then along the column. A new destination
// gets a new path, and a corner leaves the path when it is reached.
static Position next_waypoint(rh_world *world, Path *path, Position here, Position goal)
{
    const uint32_t length = rh_length(world, *path);
    const Waypoint *points = rh_items(world, *path);
    if (!length || points[length - 1].x != goal.x || points[length - 1].y != goal.y) {
        *path = (Path){0};
        rh_push(world, path, {goal.x, here.y});
        rh_push(world, path, {goal.x, goal.y});
    } else if (length > 1 &&
               distance_squared(&here, &(Position){points[0].x, points[0].y}) < NEAR * NEAR) {
        rh_erase(world, path, 0, 1);
    }
    points = rh_items(world, *path);
    return points ? (Position){points[0].x, points[0].y} : goal;
}

static void follow_routine(rh_batch *batch)
{
    Villager *villager = rh_write(batch, Villager);
    Velocity *velocity = rh_write(batch, Velocity);
    const Position *position = rh_read(batch, Position);
    const float hour = rh_singleton(batch->world, Clock)->hour;
    for (uint32_t i = 0; i < batch->count; i++) {
        villager[i].activity = activity_at(hour);
        const Position goal = destination(batch->world, batch->entities[i], &villager[i], hour);
        const Position to = next_waypoint(batch->world, &villager[i].path, position[i], goal);
        velocity[i].x = speed_towards(position[i].x, to.x);
        velocity[i].y = speed_towards(position[i].y, to.y);
    }
}
RH_SYSTEM(follow_routine,
          RH_PHASE_PRE_TICK,
          RH_WRITE(Villager),
          RH_WRITE(Velocity),
          RH_READ(Position));

static void graze(rh_batch *batch)
{
    if (rh_tick(batch->world) % 60 != 1)
        return;
    Velocity *velocity = rh_write(batch, Velocity);
    const Position *position = rh_read(batch, Position);
    for (uint32_t i = 0; i < batch->count; i++) {
        const int spot = (int)roll(batch->world, batch->entities[i], 25);
        const int across = spot % 5 - 2, down = spot / 5 - 2;
        velocity[i].x = speed_towards(position[i].x, PASTURE.x + across) / 4;
        velocity[i].y = speed_towards(position[i].y, PASTURE.y + down) / 4;
    }
}
RH_SYSTEM(graze, RH_PHASE_PRE_TICK, RH_READ(Cow), RH_WRITE(Velocity), RH_READ(Position));

// ---- Being used ----

// The filter is what keeps a cow a cow. Without it, and with rh_ensure, this handler would make a
// villager of whatever was used.
static bool chat(rh_world *world, rh_entity entity, Use *use)
{
    (void)use;
    Villager *villager = rh_get_mut(world, entity, Villager);
    const bool awake = villager->activity != SLEEPING;
    villager->chats += awake;
    rh_log(world, RH_LOG_INFO, "%s", awake ? "\"Fine weather for it.\"" : "\"Zzz.\"");
    return true;
}
RH_ON_EVENT(chat, Use, RH_WRITE(Villager));

static bool milk(rh_world *world, rh_entity entity, Use *use)
{
    (void)use;
    rh_get_mut(world, entity, Cow)->milked++;
    rh_log(world, RH_LOG_INFO, "\"Moo.\"");
    return true;
}
RH_ON_EVENT(milk, Use, RH_WRITE(Cow));

// ---- Loading ----

static void cast_creature(Role creature, float x, float y, Look look)
{
    CAST_SET(creature, Position, {.x = x, .y = y});
    CAST_SET(creature, Look, look);
    CAST_ADD(creature, Velocity);
    CAST_ADD(creature, Usable);
}

static void cast_villager(Role villager, Role bed, float bed_x, float work_y)
{
    CAST_SET(bed, Position, {.x = bed_x, .y = 1});
    CAST_SET(bed, Look, {.glyph = "_", .colour = WHITE, .layer = GROUND});
    CAST_ADD(bed, Bed);
    cast_creature(villager, bed_x, 1, (Look){.glyph = "V", .colour = GREEN, .layer = CREATURES});
    CAST_SET(villager, Villager, {.work_x = 23, .work_y = work_y});
}

static bool start(rh_world *world, rh_load_reason reason)
{
    static const char *const names[][2] = {{"baker", "baker-bed"},
                                           {"miller", "miller-bed"},
                                           {"smith", "smith-bed"}};
    for (int i = 0; i < 3; i++) {
        const Role villager = cast(world, reason, names[i][0]);
        cast_villager(villager, cast(world, reason, names[i][1]), 28 + 3 * i, 3 + 3 * i);
    }
    const Role cow = cast(world, reason, "cow");
    cast_creature(cow,
                  PASTURE.x,
                  PASTURE.y,
                  (Look){.glyph = "C", .colour = WHITE, .layer = CREATURES});
    CAST_ADD(cow, Cow);
    return true;
}
RH_ON_LOAD(start);

// Runs for every world, present and future.
static void open_world(rh_world *world, rh_load_reason reason)
{
    (void)reason;
    rh_add(world, rh_named(world, RH_SINGLETONS), Clock);
}
RH_ON_WORLD(open_world);
