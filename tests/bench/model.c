#include "model.h"

#include "measure.h"

#include <stdlib.h>

enum {
    STEPS_EACH = 3,    // In the mixed script, for each entity.
    TOGGLED_PARTS = 4, // The last two that a kind starts with, and the next two.
};

static uint32_t draw(unsigned short seed[3], uint32_t bound)
{
    return (uint32_t)nrand48(seed) % bound;
}

static Position first_position(uint32_t entity)
{
    return (Position){(float)(entity % 4099), (float)(entity % 7), 1};
}

static Velocity velocity_of(uint32_t entity)
{
    return (Velocity){1 / DT, (float)(entity % 3) / DT, 2 / DT};
}

Workload workload_make(uint32_t count)
{
    Workload workload = {
        .count = count,
        .positions = allocate(count, sizeof(Position)),
        .velocities = allocate(count, sizeof(Velocity)),
        .shuffled = allocate(count, sizeof(uint32_t)),
    };
    unsigned short seed[3] = {1, 2, 3};
    for (uint32_t i = 0; i < count; i++) {
        workload.positions[i] = first_position(i);
        workload.velocities[i] = velocity_of(i);
        uint32_t other = draw(seed, i + 1);
        workload.shuffled[i] = workload.shuffled[other];
        workload.shuffled[other] = i;
    }
    return workload;
}

void workload_free(Workload *workload)
{
    free(workload->positions);
    free(workload->velocities);
    free(workload->shuffled);
    free(workload->fill.steps);
    free(workload->mix.steps);
    free(workload->clear.steps);
}

// ---- The mixed workload ----

static uint16_t first_part(uint32_t entity)
{
    return (uint16_t)(entity * KIND_STRIDE % PARTS);
}

// `parts` has a bit for each part of the entity, and none if it is dead.
static Step spawn_step(uint32_t entity, uint32_t *parts)
{
    for (uint32_t i = 0; i < PARTS_AT_SPAWN; i++)
        *parts |= 1U << (first_part(entity) + i) % PARTS;
    return (Step){entity, STEP_SPAWN, first_part(entity)};
}

static Step random_step(unsigned short seed[3], uint32_t entity, uint32_t *parts)
{
    if (!*parts)
        return spawn_step(entity, parts);
    if (draw(seed, 3) == 0) {
        *parts = 0;
        return (Step){entity, STEP_DESTROY, 0};
    }
    uint32_t offset = PARTS_AT_SPAWN - TOGGLED_PARTS / 2 + draw(seed, TOGGLED_PARTS);
    uint16_t part = (uint16_t)((first_part(entity) + offset) % PARTS);
    *parts ^= 1U << part;
    return (Step){entity, *parts >> part & 1 ? STEP_ADD : STEP_REMOVE, part};
}

void workload_add_scripts(Workload *workload)
{
    uint32_t count = workload->count;
    uint32_t *parts = allocate(count, sizeof *parts);
    unsigned short seed[3] = {4, 5, 6};
    workload->fill = (Script){allocate(count, sizeof(Step)), count};
    for (uint32_t i = 0; i < count; i++)
        workload->fill.steps[i] = spawn_step(i, &parts[i]);

    workload->mix = (Script){allocate(STEPS_EACH * count, sizeof(Step)), STEPS_EACH * count};
    for (uint32_t i = 0; i < workload->mix.count; i++) {
        uint32_t entity = draw(seed, count);
        workload->mix.steps[i] = random_step(seed, entity, &parts[entity]);
    }

    workload->clear = (Script){allocate(count, sizeof(Step)), 0};
    for (uint32_t i = 0; i < count; i++) {
        if (parts[i])
            workload->clear.steps[workload->clear.count++] = (Step){i, STEP_DESTROY, 0};
        for (uint32_t part = 0; part < PARTS; part++)
            workload->parts_after_mix += parts[i] >> part & 1 ? part_weight(part, i) : 0;
    }
    free(parts);
}

// ---- What to expect ----

uint64_t expected_motion(const Store *store, uint32_t count)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        Position position = first_position(store->workload->shuffled[i]);
        Velocity velocity = velocity_of(store->workload->shuffled[i]);
        advance(&position, &velocity, DT * (float)store->moves);
        sum += motion_weight(&position, &velocity);
    }
    return sum;
}

uint64_t expected_reads(const Workload *workload)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < workload->count; i++) {
        Position position = first_position(workload->shuffled[i]);
        sum += read_weight(&position, i);
    }
    return sum;
}

void verify_entities(Store *store)
{
    uint32_t count = store->workload->count;
    verify("the number of entities", store->run(store, COUNT), count);
    verify("the checksum of motion", store->run(store, SUM_MOTION), expected_motion(store, count));
}
