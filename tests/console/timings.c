// What `stats` and `status` say of time. The slow callbacks here spin, so they can only ever be
// slower than is asserted.
#include "console/tick_times.h"
#include "os/clock.h"
#include "support/host.h"

TestSuite(timings, .init = scratch_enter, .fini = scratch_leave);

// `slow` chooses which callback takes a millisecond. Each of them works one tick in four, or less.
static const char *const source = SOURCE(
    RH_PLUGIN("slow", "1.0.0"); RH_COMPONENT(Which, "slow:which", (int, slow));
    RH_TAG(Mark, "slow:mark");
    RH_EVENT(Ping, "slow:ping", (int, unused));
    static void work(rh_world *world, int number) {
        struct timespec start;
        struct timespec now;
        if (rh_get(world, rh_named(world, "which"), Which)->slow != number)
            return;
        clock_gettime(CLOCK_MONOTONIC, &start);
        do
            clock_gettime(CLOCK_MONOTONIC, &now);
        while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 1000000);
    } static void fourth(rh_batch *batch) {
        if (rh_tick(batch->world) % 4 != 3)
            return;
        work(batch->world, 1);
        rh_entity entity = rh_spawn(batch->world);
        rh_add(batch->world, entity, Mark);
        rh_emit(batch->world, 0, Ping, &(Ping){0});
    } RH_SYSTEM(fourth, RH_PHASE_TICK, RH_READ(Which));
    static void ring(rh_world *world, rh_entity entity) { work(world, 2); } RH_TIMER(ring);
    static void marked(rh_batch *batch, rh_cause cause) {
        work(batch->world, 3);
    } RH_ON_ENTER(marked, RH_READ(Mark));
    static bool pinged(rh_world *world, rh_entity target, Ping *ping) {
        work(world, 4);
        return true;
    } RH_ON_EVENT(pinged, Ping);
    static bool start(rh_world *world, rh_load_reason reason) {
        rh_ensure(world, rh_named(world, "which"), Which);
        return rh_start_timer(world, ring, 0, 6, 6);
    } RH_ON_LOAD(start););

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

Test(timings, periodic_work_is_found_in_every_kind_of_callback)
{
    static const char *const rows[][3] = {
        {"systems", "slow:fourth", "system"},
        {"callbacks", "slow:ring", "timer"},
        {"callbacks", "slow:marked", "enter observer"},
        {"callbacks", "slow:pinged", "handler"},
    };
    TestHost *host = test_host((rh_host_options){0});
    const char *plugin = compile_plugin("slow", formatted("#include <time.h>\n%s", source));
    for (size_t i = 0; i < LENGTH(rows); i++) {
        test_load(host, plugin);
        test_run(host, "set which slow:which {\"slow\": %zu}", i + 1);
        test_run(host, "tick 240");
        json_t *stats = test_run(host, "stats");
        json_t *row = json_find(json_object_get(stats, rows[i][0]), "name", rows[i][1]);
        assert_json(row, formatted("{'kind': '%s', 'plugin': 'slow'}", rows[i][2]));
        cr_assert_geq(number_at(row, "max_us"), 1000);
        cr_assert_geq(number_at(row, "time_us"), 1000.0 / 20);
        assert_json(stats, formatted("{'slowest': '%s'}", rows[i][1]));
        json_t *sum = json_find(json_object_get(stats, "plugins"), "name", "slow");
        cr_assert_geq(number_at(sum, "time_us"), number_at(row, "time_us"));
        test_run(host, "unload slow");
    }
    test_host_destroy(host);
}

Test(timings, ticks_that_are_costly_to_time_are_drawn_at_no_fixed_interval)
{
    enum {
        TICKS = 64000,
        PERIOD = 16
    };
    Timing timing = {0};
    uint32_t timed[PERIOD] = {0};
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        timing_begin_tick(&timing);
        timed[tick % PERIOD] += timing.is_on;
        timing.readings = 1000000;
        timing_end_tick(&timing, &(Wiring){0});
    }
    for (uint32_t i = 0; i < PERIOD; i++)
        cr_assert(timed[i] > 30 && timed[i] < 100, "%u of the ticks at %u", timed[i], i);
}

Test(timings, the_rate_is_that_of_the_latest_ticks_since_the_clock_started)
{
    static TickTimes times;
    int64_t now = 0;
    for (int i = 0; i < 2000; i++)
        tick_times_add(&times, now += 10 * MILLISECOND, 0);
    cr_assert_float_eq(tick_times_rate(&times), 100, 1e-9);
    for (int i = 0; i < 50; i++)
        tick_times_add(&times, now += 40 * MILLISECOND, 0);
    cr_assert_float_eq(tick_times_rate(&times), 25, 1e-9);

    times.count_at_resume = times.count;
    tick_times_add(&times, now += 60 * SECOND, 0);
    cr_assert_eq(tick_times_rate(&times), 0);
    tick_times_add(&times, now + 5 * SECOND, 0);
    cr_assert_float_eq(tick_times_rate(&times), 0.2, 1e-9);
}
