// Under checked mode, a write just past a batch's column is a fault.
#include "support/story.h"

TestSuite(fences, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char stray[] = SOURCE(
    RH_PLUGIN("stray", "1.0.0");
    RH_COMPONENT(Hp, "stray:hp", (float, value, 50));
    RH_COMPONENT(Bag, "stray:bag", (int32_t, first), (char, rest[9000]));
    RH_COMPONENT(Plan, "stray:plan", (int, place), (int, row), (bool, bag));
    RH_QUERY(all, RH_WRITE(Hp), RH_WRITE(Bag));
    static void work(rh_batch *b, int place)
    {
        const Plan *plan = rh_get(b->world, rh_find(b->world, "plan"), Plan);
        Hp *hp = rh_write(b, Hp);
        for (uint32_t i = 0; i < b->count; i++)
            hp[i].value += 1;
        assert(rh_read(b, Hp) == hp);
        // Only in the first batch, whose end in a parallel system is not the column's.
        if (plan->place != place || b->entities[0] != rh_find(b->world, "first"))
            return;
        int64_t row = plan->row < 0 ? -1 : (int64_t)b->count;
        if (plan->bag)
            rh_write(b, Bag)[row].first = 0;
        else
            hp[row].value += 0.001f;
    }
    static bool look(rh_batch *b, void *user) { return rh_read(b, Hp); }
    static void serial(rh_batch *b) { work(b, 1); rh_each(b->world, all, look, NULL); }
    RH_SYSTEM(serial, RH_PHASE_TICK, RH_WRITE(Hp), RH_WRITE(Bag));
    static void parallel(rh_batch *b) { work(b, 2); }
    RH_SYSTEM(parallel, RH_PHASE_TICK, RH_WRITE(Hp), RH_WRITE(Bag), RH_PARALLEL);
    static bool visit(rh_batch *b, void *user) { work(b, 3); return true; }
    static void visiting(rh_batch *b) { rh_each(b->world, all, visit, NULL); }
    RH_SYSTEM(visiting, RH_PHASE_TICK);
    static bool start(rh_world *w, rh_load_reason reason)
    {
        // The column of Hp then fills its pages exactly.
        return reason != RH_LOAD_FIRST ||
               (rh_add(w, rh_named(w, "plan"), Plan) && rh_add(w, rh_named(w, "first"), Hp) &&
                rh_add(w, rh_find(w, "first"), Bag) && rh_spawn_many(w, 1023, NULL, (Hp), (Bag)));
    }
    RH_ON_LOAD(start);
);
// clang-format on

Test(fences, a_write_past_either_end_names_the_system_and_the_component)
{
    static const char *const systems[] = {"serial", "parallel", "visiting"};
    TestHost *host = test_host((rh_host_options){.checked = true, .threads = 2});
    const char *plugin = story_plugin("stray", stray);
    test_load(host, plugin);
    for (int way = 0; way < 12; way++) {
        int place = way / 4;
        bool before = way & 1;
        bool bag = way & 2;
        test_run(host,
                 "set plan stray:plan {\"place\": %d, \"row\": %d, \"bag\": %s}",
                 place + 1,
                 before ? -1 : 1,
                 bag ? "true" : "false");
        rh_host_command(host->host, "tick");
        const char *log = test_take_log(host);
        assert_contains(log, formatted("fault in system '%s'", systems[place]));
        assert_contains(log,
                        formatted("it wrote %s of its batch's column of stray:%s",
                                  before ? "before the start" : "past the end",
                                  bag ? "bag" : "hp"));
        // The damage is not held against the next run.
        test_run(host, "set plan stray:plan {\"place\": 0}");
        test_load(host, plugin);
        test_run(host, "tick");
        assert_heard(host, "");
    }
    test_host_destroy(host);
}

Test(fences, they_change_nothing_for_a_correct_plugin)
{
    const char *plugin = story_plugin("stray", stray);
    const char *hashes[2];
    for (int checked = 0; checked < 2; checked++) {
        TestHost *host = test_host((rh_host_options){.checked = checked, .threads = 2});
        test_load(host, plugin);
        for (int i = 0; i < 3; i++) {
            test_run(host, "spawn {\"stray:hp\": {}, \"stray:bag\": {}}");
            test_run(host, "tick");
        }
        assert_result(host, "get first stray:hp", "{'value': 59}");
        assert_heard(host, "");
        hashes[checked] = test_hash(host);
        test_host_destroy(host);
    }
    cr_assert_str_eq(hashes[0], hashes[1]);
}
