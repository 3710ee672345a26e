// A row of the report: what is measured, against what, and what came out.
#ifndef BENCH_ROW_H
#define BENCH_ROW_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define NO_TARGET NAN
// The target of a cost that must not grow. A tenth is allowed for noise.
#define NO_GROWTH 1.1

// Less is better. A figure that was not measured is NAN.
typedef struct Figures {
    double ours;
    double baseline;
    char note[120];
} Figures;

#define NO_FIGURES ((Figures){.ours = NAN, .baseline = NAN})

typedef struct Run Run;

typedef struct Row {
    const char *name;
    const char *title;
    const char *unit;
    const char *baseline; // NULL if there is none.
    double target;        // The most for ours / baseline or, without a baseline, for ours.
    uint32_t size;        // Of the job, at full scale.
    uint32_t rounds;
    void (*measure)(Run *run);
    const void *detail; // For `measure`.
} Row;

// Its rows end with one that has no name.
typedef struct RowGroup {
    const char *title;
    const Row *rows;
} RowGroup;

extern const Row game_rows[], ecs_rows[], embedder_rows[], tree_rows[], list_rows[], reload_rows[],
    restart_rows[], save_rows[], time_rows[], tick_rows[], index_rows[], scale_rows[];

// Each row is measured in a process of its own, whose working folder is empty.
struct Run {
    const Row *row;
    uint32_t size;
    uint32_t rounds;
    uint32_t round;
    Figures figures;
};

// Shows the progress. False once all rounds are done.
bool next_round(Run *run);

// Sets the remark that is shown beside the figure.
#define add_note(run, ...) snprintf((run)->figures.note, sizeof(run)->figures.note, __VA_ARGS__)

static inline void keep_least(double *least, double sample)
{
    *least = fmin(*least, sample);
}

#endif
