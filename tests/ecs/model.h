// A trivial model of the worlds, and random operations that are done to both it and an Ecs.
#ifndef TESTS_ECS_MODEL_H
#define TESTS_ECS_MODEL_H

#include "ecs/ecs.h"

enum {
    KINDS = 6,
    LARGEST_VALUE = 40,
    MOST_ENTITIES = 4096,
    NAMES = 5,
    QUERIES = 6,
};

typedef struct ModelEntity {
    rh_entity handle;
    World *world; // NULL once it is dead.
    int name;     // From one, or zero.
    bool has[KINDS];
    unsigned char values[KINDS][LARGEST_VALUE];
} ModelEntity;

typedef struct Model {
    ModelEntity entities[MOST_ENTITIES]; // Every one that there has been.
    uint32_t count;
} Model;

typedef struct Bench {
    Ecs ecs;
    Component *kinds[KINDS];
    Query *queries[QUERIES];
    Model model;
    uint64_t seed;
} Bench;

// A struct of `size` bytes that default to seven.
Layout *bytes_layout(uint32_t size);

Bench *bench_create(uint64_t seed, bool checked);
void bench_free(Bench *bench);

Query *bench_query(Bench *bench, const char *text);

// Does one random thing. An operation that runs out of memory must have changed nothing.
void bench_step(Bench *bench);

// Checks what calls on single entities see.
void bench_check_entities(Bench *bench);
// Checks what queries see. Nothing may be queued.
void bench_check_queries(Bench *bench);

// Takes the model back to a copy, and remembers that the handles issued since are dead.
void bench_rewind_model(Bench *bench, const Model *earlier);

// A hash of every table's rows in their order.
uint64_t bench_row_order(const Bench *bench);

#endif
