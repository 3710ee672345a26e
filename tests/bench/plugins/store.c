// rehull's side of the workloads.
#include "workload.h"

RH_PLUGIN("store", "1.0.0");

// clang-format off
#define EACH_PART(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) \
    X(17) X(18) X(19)
// clang-format on

#define DECLARE(n)                                                                    \
    RH_TAG(Bit##n, "store:bit" #n);                                                   \
    RH_COMPONENT(Part##n, "store:part" #n, (uint32_t, first), (uint32_t, others[3])); \
    RH_QUERY(with_part##n, RH_READ(Part##n));
EACH_PART(DECLARE)

RH_EVENT(Ping, "store:ping", (uint32_t, number));
RH_STRUCT(Address, (uint64_t, value));
RH_QUERY(moving, RH_READ(Position), RH_READ(Velocity));
RH_QUERY(healthy, RH_READ(Position), RH_READ(Velocity), RH_READ(Health));

static Link *driver;
static uint64_t pinged;

// ---- Entities ----

static void spawn(rh_world *world, const Workload *work, rh_entity *handles)
{
    for (uint32_t i = 0; i < work->count; i++)
        handles[i] =
            rh_spawn_with(world, (Position, work->positions[i]), (Velocity, work->velocities[i]));
}

static void spawn_bulk(rh_world *world, const Workload *work, rh_entity *handles)
{
    rh_spawn_many(world,
                  work->count,
                  handles,
                  (Position, work->positions),
                  (Velocity, work->velocities));
}

static void destroy(rh_world *world, const rh_entity *handles, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        rh_destroy(world, handles[i]);
}

// ---- Components ----

static uint64_t get(rh_world *world, const rh_entity *handles, uint32_t count)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += read_weight(rh_get(world, handles[i], Position), i);
    return sum;
}

static uint64_t get_batched(rh_world *world, const rh_entity *handles, uint32_t count)
{
    uint64_t sum = 0;
    for (uint32_t first = 0; first < count; first += GET_BATCH) {
        const Position *positions[GET_BATCH];
        uint32_t wanted = count - first < GET_BATCH ? count - first : GET_BATCH;
        rh_get_many(world, handles + first, wanted, Position, positions);
        for (uint32_t i = 0; i < wanted; i++)
            sum += read_weight(positions[i], first + i);
    }
    return sum;
}

static void add_health(rh_world *world, const rh_entity *handles, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        rh_set(world, handles[i], Health, {FULL_HEALTH});
}

static void remove_health(rh_world *world, const rh_entity *handles, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        rh_remove(world, handles[i], Health);
}

static bool add_to_batch(rh_batch *batch, void *unused)
{
    (void)unused;
    add_health(batch->world, batch->entities, batch->count);
    return true;
}

static bool remove_from_batch(rh_batch *batch, void *unused)
{
    (void)unused;
    remove_health(batch->world, batch->entities, batch->count);
    return true;
}

// ---- Events ----

static bool hear(rh_world *world, rh_entity target, Ping *ping)
{
    (void)world;
    (void)target;
    pinged += ping->number;
    return true;
}
RH_ON_EVENT(hear, Ping);

static uint64_t emit(rh_world *world, uint32_t count)
{
    pinged = 0;
    for (uint32_t i = 0; i < count; i++)
        rh_emit(world, 0, Ping, &(Ping){i});
    return pinged;
}

// ---- The mixed workload ----

#define PART(n) (Part##n, {.first = step.entity})
#define FIVE_PARTS(a, b, c, d, e) PART(a), PART(b), PART(c), PART(d), PART(e)

static rh_entity spawn_kind(rh_world *world, Step step)
{
    switch (step.part / KIND_STRIDE) {
    case 0:
        return rh_spawn_with(world, FIVE_PARTS(0, 1, 2, 3, 4), FIVE_PARTS(5, 6, 7, 8, 9));
    case 1:
        return rh_spawn_with(world, FIVE_PARTS(5, 6, 7, 8, 9), FIVE_PARTS(10, 11, 12, 13, 14));
    case 2:
        return rh_spawn_with(world, FIVE_PARTS(10, 11, 12, 13, 14), FIVE_PARTS(15, 16, 17, 18, 19));
    default:
        return rh_spawn_with(world, FIVE_PARTS(15, 16, 17, 18, 19), FIVE_PARTS(0, 1, 2, 3, 4));
    }
}

static bool toggle_part(rh_world *world, rh_entity entity, Step step)
{
#define TOGGLE(n)                                                                               \
    case n:                                                                                     \
        return step.action == STEP_ADD ? rh_set(world, entity, Part##n, {.first = step.entity}) \
                                       : rh_remove(world, entity, Part##n);
    switch (step.part) {
        EACH_PART(TOGGLE)
    }
    return false;
}

static void play(rh_world *world, Script script, rh_entity *handles)
{
    for (uint32_t i = 0; i < script.count; i++) {
        Step step = script.steps[i];
        if (step.action == STEP_SPAWN)
            handles[step.entity] = spawn_kind(world, step);
        else if (step.action == STEP_DESTROY)
            rh_destroy(world, handles[step.entity]);
        else
            toggle_part(world, handles[step.entity], step);
    }
}

// ---- Setting the scene ----

static bool add_bit(rh_world *world, rh_entity entity, int bit)
{
#define ADD_BIT(n) \
    case n:        \
        return rh_add(world, entity, Bit##n);
    switch (bit) {
        EACH_PART(ADD_BIT)
    }
    return false;
}

static void spread(rh_world *world, const rh_entity *handles, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        for (int bit = 0; bit < SPREAD_TAGS; bit++)
            if (i >> bit & 1)
                add_bit(world, handles[i], bit);
}

static void deal(rh_world *world, const rh_entity *handles, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        char team[16];
        snprintf(team, sizeof team, "team%02u", i % TEAMS);
        rh_set_tag(world, handles[i], team, true);
    }
}

// Entity i has the bits of i as tags: those of an earlier entity, and one more.
static void branch(rh_world *world, const Workload *work, rh_entity *handles)
{
    handles[0] =
        rh_spawn_with(world, (Position, work->positions[0]), (Velocity, work->velocities[0]));
    for (uint32_t i = 1; i < work->count; i++) {
        int top_bit = 31 - __builtin_clz(i);
        handles[i] = rh_copy(world, handles[i - (1U << top_bit)]);
        add_bit(world, handles[i], top_bit);
        rh_set(world, handles[i], Position, work->positions[i]);
        rh_set(world, handles[i], Velocity, work->velocities[i]);
    }
}

static uint64_t ask(rh_world *world)
{
    uint64_t unanswered = 0;
    for (uint32_t i = 0; i < IDLE_QUERIES; i++) {
        char text[64];
        snprintf(text, sizeof text, "store:position tag:nobody%u", i);
        rh_query query = rh_parse_query(world, text);
        unanswered += query && !rh_count(world, query);
    }
    return unanswered;
}

// ---- Checksums ----

static bool sum_motion(rh_batch *batch, void *sum)
{
    const Position *positions = rh_read(batch, Position);
    const Velocity *velocities = rh_read(batch, Velocity);
    for (uint32_t i = 0; i < batch->count; i++)
        *(uint64_t *)sum += motion_weight(&positions[i], &velocities[i]);
    return true;
}

static bool sum_health(rh_batch *batch, void *sum)
{
    const Position *positions = rh_read(batch, Position);
    const Velocity *velocities = rh_read(batch, Velocity);
    const Health *healths = rh_read(batch, Health);
    for (uint32_t i = 0; i < batch->count; i++)
        *(uint64_t *)sum += motion_weight(&positions[i], &velocities[i]) * healths[i].points;
    return true;
}

#define DEFINE_SUM(n)                                           \
    static bool sum_part##n(rh_batch *batch, void *sum)         \
    {                                                           \
        const Part##n *parts = rh_read(batch, Part##n);         \
        for (uint32_t i = 0; i < batch->count; i++)             \
            *(uint64_t *)sum += part_weight(n, parts[i].first); \
        return true;                                            \
    }
EACH_PART(DEFINE_SUM)

static uint64_t sum_over(rh_world *world, rh_query query, bool (*add)(rh_batch *, void *))
{
    uint64_t sum = 0;
    rh_each(world, query, add, &sum);
    return sum;
}

static uint64_t sum_parts(rh_world *world)
{
    uint64_t sum = 0;
#define SUM_PART(n) sum += sum_over(world, with_part##n, sum_part##n);
    EACH_PART(SUM_PART)
    return sum;
}

// ---- Taking orders ----

// The same code is immediate or queued according to where it is called from.
static uint64_t run(rh_world *world, Operation operation)
{
    const Workload *work = driver->workload;
    rh_entity *handles = driver->handles;
    rh_entity *shuffled = driver->shuffled;
    uint32_t count = work->count;
    // clang-format off
    switch (operation) {
    case SPAWN: case SPAWN_QUEUED:           spawn(world, work, handles); break;
    case SPAWN_BULK: case SPAWN_BULK_QUEUED: spawn_bulk(world, work, handles); break;
    case DESTROY:             destroy(world, handles, count); break;
    case DESTROY_QUEUED:      rh_destroy_many(world, handles, count); break;
    case GET:                 return get(world, shuffled, count);
    case GET_BATCHED:         return get_batched(world, shuffled, count);
    case ADD:                 add_health(world, handles, count); break;
    case REMOVE:              remove_health(world, handles, count); break;
    case ADD_QUEUED:          rh_each(world, moving, add_to_batch, NULL); break;
    case REMOVE_QUEUED:       rh_each(world, healthy, remove_from_batch, NULL); break;
    case ADD_TENTH_QUEUED:    add_health(world, shuffled, count / 10); break;
    case REMOVE_TENTH_QUEUED: remove_health(world, shuffled, count / 10); break;
    case EMIT:                return emit(world, count);
    case MIX_FILL:            play(world, work->fill, handles); break;
    case MIX:                 play(world, work->mix, handles); break;
    case MIX_CLEAR:           play(world, work->clear, handles); break;
    case SPREAD:              spread(world, handles, count); break;
    case DEAL:                deal(world, handles, count); break;
    case BRANCH:              branch(world, work, handles); break;
    case ASK:                 return ask(world);
    case COUNT:               return rh_count(world, moving);
    case SUM_MOTION:          return sum_over(world, moving, sum_motion);
    case SUM_HEALTH:          return sum_over(world, healthy, sum_health);
    case SUM_PARTS:           return sum_parts(world);
    default:                  break; // The driver shuffles, and other plugins' systems iterate.
    }
    // clang-format on
    return 0;
}

static void run_waiting(rh_batch *batch)
{
    if (!driver || !driver->is_waiting)
        return;
    driver->result = run(batch->world, driver->operation);
    driver->is_waiting = false;
}
RH_SYSTEM(run_waiting, RH_PHASE_TICK);

static bool connect_driver(rh_world *world, const Address *address)
{
    driver = (Link *)(uintptr_t)address->value;
    driver->world = world;
    driver->run = run;
    return true;
}
RH_COMMAND(connect_driver, "connect", "Takes orders from the Link at this address.", Address);
