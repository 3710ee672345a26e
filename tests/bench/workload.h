// What every contender is asked to do, and the data to do it with. The plugins include this too.
// All values are small whole numbers, so that floats hold them exactly and checksums can be equal.
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <rehull/plugin.h>

RH_COMPONENT(Position, "store:position", (float, x), (float, y), (float, z));
RH_COMPONENT(Velocity, "store:velocity", (float, x), (float, y), (float, z));
RH_COMPONENT(Health, "store:health", (uint32_t, points));

#define DT (1.0F / 64)

enum {
    FULL_HEALTH = 100,
    GET_BATCH = 100,
    SPREAD_TAGS = 10, // They make 1,024 archetypes.
    TEAMS = 100,
    PARTS = 20, // The components of the mixed workload.
    PARTS_AT_SPAWN = 10,
    KIND_STRIDE = 5, // Kind k starts with the parts from k * KIND_STRIDE on, wrapping round.
    IDLE_QUERIES = 1000,
};

// Each acts on all of the workload's entities, in the order of their spawning unless it says
// otherwise. A "queued" one defers its changes and then applies them, as a system's are.
typedef enum Operation {
    SPAWN,
    SPAWN_BULK,
    SPAWN_QUEUED,
    SPAWN_BULK_QUEUED,
    DESTROY,
    DESTROY_QUEUED,
    ITERATE,
    GET,         // In the shuffled order. Gives the sum of read_weight.
    GET_BATCHED, // The same.
    ADD,         // These six add or remove Health.
    REMOVE,
    ADD_QUEUED, // To every row of a query.
    REMOVE_QUEUED,
    ADD_TENTH_QUEUED, // To the first tenth of the shuffled order.
    REMOVE_TENTH_QUEUED,
    EMIT, // An event for each number below the count. Gives the sum that the handler saw.
    MIX_FILL,
    MIX,
    MIX_CLEAR,

    // These set the scene.
    SHUFFLE, // Lists the handles in the shuffled order.
    SPREAD,  // Gives entity i the tags that are the low SPREAD_TAGS bits of i.
    DEAL,    // Puts entity i in team i % TEAMS. From then on, ITERATE goes team by team.
    BRANCH,  // Spawns each entity in an archetype of its own.
    ASK,     // Makes IDLE_QUERIES queries that want Position, and a tag that nobody has.

    // These give checksums.
    COUNT,      // Of the entities that have a Position.
    SUM_MOTION, // Of motion_weight.
    SUM_HEALTH, // Of motion_weight times the points.
    SUM_PARTS,  // Of part_weight.
    OPERATION_COUNT,
} Operation;

typedef enum Action {
    STEP_SPAWN,
    STEP_ADD,
    STEP_REMOVE,
    STEP_DESTROY,
} Action;

// One change of the mixed workload. A part's first word is the number of its entity.
typedef struct Step {
    uint32_t entity;
    uint16_t action;
    uint16_t part; // For a spawn, the first.
} Step;

typedef struct Script {
    Step *steps;
    uint32_t count;
} Script;

typedef struct Workload {
    uint32_t count;
    Position *positions;
    Velocity *velocities;
    uint32_t *shuffled;
    Script fill;
    Script mix;
    Script clear;
    uint64_t parts_after_mix; // What SUM_PARTS must give.
} Workload;

static inline void advance(Position *position, const Velocity *velocity, float dt)
{
    position->x += velocity->x * dt;
    position->y += velocity->y * dt;
    position->z += velocity->z * dt;
}

static inline uint64_t motion_weight(const Position *position, const Velocity *velocity)
{
    return ((uint64_t)position->x + 3 * (uint64_t)position->y + 5 * (uint64_t)position->z) *
           ((uint64_t)velocity->y + 1);
}

// Depends on the turn, so that reading the right values in the wrong order shows.
static inline uint64_t read_weight(const Position *position, uint32_t turn)
{
    return (uint32_t)position->x ^ turn;
}

static inline uint64_t part_weight(uint32_t part, uint32_t first_word)
{
    return (uint64_t)(part + 1) * (first_word + 1);
}

// How the driver reaches the plugin `store`, to which it gives this struct's address.
typedef struct Link {
    const Workload *workload;
    rh_entity *handles;  // Room for one for each entity.
    rh_entity *shuffled; // The same.

    // The plugin sets these two, for calls from outside any callback.
    rh_world *world;
    uint64_t (*run)(rh_world *world, Operation operation);

    // The plugin's system runs an operation that is waiting, and leaves its result.
    bool is_waiting;
    Operation operation;
    uint64_t result;
} Link;

#endif
