// The rows about a whole game. A round is one second of play, with the checkpoint that a host takes
// in each second, and the figure is its mean tick.
#include "game.h"
#include "hosts.h"
#include "measure.h"
#include "rewind/timeline.h"
#include "row.h"
#include "runtime/runtime.h"

#include <inttypes.h>

enum {
    ROUND_TICKS = 60,
    WARM_ROUNDS = 4, // By then agents die at a steady rate, and their deaths have mixed the rows.
};

// The ticks run flat out, so the checkpoint is made due by hand. Gives the milliseconds of a tick.
static double play_on_rehull(rh_host *host)
{
    Timeline *timeline = host_console(host)->timeline;
    while (timeline->store.is_taking)
        serve(host, clock_now() + MILLISECOND);
    uint64_t checkpoints = timeline->costs.count;
    int64_t start = clock_now();
    timeline->next_periodic = start;
    for (int i = 0; i < ROUND_TICKS; i++) {
        run_ticks(host, 1);
        rh_host_poll(host);
    }
    double time = nanoseconds_since(start);
    if (timeline->costs.count == checkpoints)
        fail("no checkpoint was taken");
    return time / ROUND_TICKS / MILLISECOND;
}

static double play_on_entt(EnttGame *game)
{
    if (!game)
        return NAN;
    int64_t start = clock_now();
    for (int i = 0; i < ROUND_TICKS; i++)
        entt_game_tick(game);
    return nanoseconds_since(start) / ROUND_TICKS / MILLISECOND;
}

static Outcome verified_outcome(rh_host *host, const EnttGame *rival)
{
    Outcome ours = {
        command(host, "game:checksum"),
        command(host, "game:hits"),
        command(host, "game:deaths"),
    };
    if (!ours.checksum || !ours.hits || !ours.deaths)
        fail("nobody fought to the death");
    if (rival) {
        Outcome theirs = entt_game_outcome(rival);
        verify("the count of hits", ours.hits, theirs.hits);
        verify("the count of deaths", ours.deaths, theirs.deaths);
        verify("the checksum", ours.checksum, theirs.checksum);
    }
    return ours;
}

static void measure_game(Run *run)
{
    uint32_t threads = *(const uint32_t *)run->row->detail;
    rh_host *host = open_host((rh_host_options){.threads = threads});
    load_plugin(host, PLUGIN("game"));
    end_probation(host);
    command(host, "game:start %u", run->size);
    EnttGame *rival = entt_game_open(run->size, threads);
    for (int i = 0; i < WARM_ROUNDS; i++) {
        play_on_rehull(host);
        play_on_entt(rival);
    }
    Outcome before = verified_outcome(host, rival);
    while (next_round(run)) {
        keep_least(&run->figures.ours, play_on_rehull(host));
        keep_least(&run->figures.baseline, play_on_entt(rival));
    }
    Outcome after = verified_outcome(host, rival);
    uint64_t ticks = (uint64_t)run->rounds * ROUND_TICKS;
    add_note(run,
             "%" PRIu64 " hits and %" PRIu64 " deaths a tick",
             (after.hits - before.hits) / ticks,
             (after.deaths - before.deaths) / ticks);
    entt_game_close(rival);
    close_host(host);
}

// clang-format off
const Row game_rows[] = {
    {"game", "a tick of a game of 100,000 agents", "ms", "EnTT", 0.6, 100000, 3, measure_game,
     &(const uint32_t){1}},
    {"game-threads", "the same on 2 threads", "ms", "EnTT and OpenMP", 0.6, 100000, 3,
     measure_game, &(const uint32_t){2}},
    {0},
};
// clang-format on
