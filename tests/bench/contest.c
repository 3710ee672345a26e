#include "contest.h"

#include "measure.h"
#include "model.h"

typedef enum Seat {
    OURS,
    RIVAL,
    GROUPED_RIVAL,
    SEAT_COUNT,
} Seat;

// A contest at one size.
typedef struct Heat {
    const Contest *contest;
    Workload workload;
    Store *stores[SEAT_COUNT];
    Figures figures;
} Heat;

// NULL if the seat is empty.
static Store *open_store(const Heat *heat, Seat seat)
{
    const Contest *contest = heat->contest;
    if (seat == GROUPED_RIVAL)
        return contest->rival == RIVAL_ENTT_OR_GROUP ? entt_store(&heat->workload, true) : NULL;
    if (seat == OURS || contest->rival == RIVAL_ONE_THREAD) {
        uint32_t threads = seat == OURS && contest->rival == RIVAL_ONE_THREAD ? 2 : 1;
        return rehull_store(&heat->workload,
                            contest->systems,
                            (rh_host_options){.threads = threads});
    }
    return contest->rival == RIVAL_RAW ? raw_store(&heat->workload)
                                       : entt_store(&heat->workload, false);
}

static void open_heat(Heat *heat, const Contest *contest, uint32_t size)
{
    *heat = (Heat){.contest = contest, .workload = workload_make(size), .figures = NO_FIGURES};
    if (contest->operation == MIX)
        workload_add_scripts(&heat->workload);
    for (Seat seat = OURS; seat < SEAT_COUNT && !contest->fresh; seat++)
        heat->stores[seat] = open_store(heat, seat);
}

static void close_heat(Heat *heat)
{
    for (Seat seat = OURS; seat < SEAT_COUNT; seat++)
        if (heat->stores[seat])
            heat->stores[seat]->close(heat->stores[seat]);
    workload_free(&heat->workload);
}

typedef struct Turn {
    const Heat *heat;
    Seat seat;
    double sample;
} Turn;

static void take_fresh_turn(void *data)
{
    Turn *turn = data;
    Store *store = open_store(turn->heat, turn->seat);
    if (!store)
        return;
    turn->sample = turn->heat->contest->pass(store, turn->heat->contest);
    store->close(store);
}

static void run_round(Heat *heat)
{
    const Contest *contest = heat->contest;
    for (Seat seat = OURS; seat < SEAT_COUNT; seat++) {
        Turn turn = {heat, seat, NAN};
        if (heat->stores[seat])
            turn.sample = contest->pass(heat->stores[seat], contest);
        else if (contest->fresh && !in_child(take_fresh_turn, &turn, sizeof turn))
            fail("a fresh process failed");
        keep_least(seat == OURS ? &heat->figures.ours : &heat->figures.baseline, turn.sample);
    }
}

void measure_contest(Run *run)
{
    Heat heat;
    open_heat(&heat, run->row->detail, run->size);
    while (next_round(run))
        run_round(&heat);
    run->figures = heat.figures;
    close_heat(&heat);
}

void measure_growth(Run *run)
{
    Heat small;
    Heat large;
    open_heat(&small, run->row->detail, run->size / 10);
    open_heat(&large, run->row->detail, run->size);
    while (next_round(run)) {
        run_round(&small);
        run_round(&large);
    }
    run->figures.ours = large.figures.ours / small.figures.ours;
    run->figures.baseline = large.figures.baseline / small.figures.baseline;
    add_note(run,
             "%.3g to %.3g ns; raw, %.3g to %.3g",
             small.figures.ours,
             large.figures.ours,
             small.figures.baseline,
             large.figures.baseline);
    close_heat(&small);
    close_heat(&large);
}
