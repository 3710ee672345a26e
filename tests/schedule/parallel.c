// Parallel systems. This suite also runs under ThreadSanitizer, with its plugins built for it.
#include "support/story.h"

TestSuite(parallel, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

static const char *parallel_plugin(const char *name, const char *source)
{
    return story_plugin(name,
                        source,
                        "-O1",
                        strstr(SANITIZERS, "thread") ? "-fsanitize=thread" : NULL);
}

// clang-format off
static const char colony[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(Cell, "p:cell", (uint64_t, state), (rh_entity, friend));
    RH_COMPONENT(Food, "p:food", (uint64_t, amount));
    RH_COMPONENT(Tally, "p:tally", (uint64_t, sum));
    static void live(rh_batch *b) {
        rh_world *w = b->world;
        Cell *cells = rh_write(b, Cell);
        for (uint32_t i = 0; i < b->count; i++) {
            const Food *food = rh_get(w, cells[i].friend, Food);
            uint64_t x = cells[i].state + b->entities[i] + (food ? food->amount : 0);
            for (int round = 0; round < 40; round++)
                x = (x ^ x >> 31) * 0x9e3779b97f4a7c15u;
            cells[i].state = x;
            switch (x >> 58) {
            case 0: rh_destroy(w, b->entities[i]); break;
            case 1: rh_spawn_with(w, (Cell, {x, b->entities[i]})); break;
            case 2: rh_set(w, cells[i].friend, Food, {x}); break;
            case 3: rh_add(w, b->entities[i], Food); break;
            case 4: rh_remove(w, cells[i].friend, Food); break;
            }
            if (x >> 52 == 77)
                SAY(w, "%u", (unsigned)b->entities[i]);
        }
    }
    RH_SYSTEM(live, RH_PHASE_TICK, RH_WRITE(Cell), RH_PARALLEL);
    static void tally(rh_world *w, rh_entity e, const Food *before, const Food *after) {
        Tally *tally = rh_singleton_mut(w, Tally);
        tally->sum = tally->sum * 31 + after->amount;
    }
    RH_ON_CHANGE(tally, Food);
    static bool start(rh_world *w, rh_load_reason reason) {
        rh_entity friends[50];
        rh_spawn_many(w, 50, friends, (Food));
        for (uint64_t i = 0; i < 6000; i++)
            rh_spawn_with(w, (Cell, {i, friends[i % 50]}));
        return true;
    }
    RH_ON_LOAD(start);
);
// clang-format on

Test(parallel, the_hash_and_the_log_are_the_same_at_every_thread_count)
{
    const char *plugin = parallel_plugin("colony", colony);
    const char *expected = NULL;
    for (uint32_t threads = 1; threads <= 4; threads++) {
        TestHost *host = test_host((rh_host_options){.threads = threads,
                                                     .probation_ticks = 10,
                                                     .budget_ms = 60000,
                                                     .checked = threads == 3});
        test_load(host, plugin);
        test_run(host, "tick 30");
        const char *said = heard(host);
        cr_assert_gt(count_in(said, "; "), 10);
        const char *outcome = formatted("%s %s", test_hash(host), said);
        expected = expected ? expected : outcome;
        cr_assert_str_eq(outcome, expected, "with %u threads", threads);
        test_host_destroy(host);
    }
}

// clang-format off
// Each batch waits for a second thread, so a test that ends has had one.
static const char meeting[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(A, "p:a", (int, n));
    static rh_world *saved;
    static int arrived;
    static void meet(rh_batch *b) {
        rh_write(b, A)->n++;
        rh_destroy(b->world, b->entities[1]);
        __atomic_fetch_add(&arrived, 1, __ATOMIC_SEQ_CST);
        while (__atomic_load_n(&arrived, __ATOMIC_SEQ_CST) < 2) {}
        if (gettid() == getpid())
            return;
        if (HOW == 0)
            *(volatile int *)8 = 0;
        if (HOW == 1)
            rh_spawn(saved);
        while (HOW == 2)
            rh_add(b->world, b->entities[0], A), usleep(1000);
    }
    RH_SYSTEM(meet, RH_PHASE_TICK, RH_WRITE(A), RH_PARALLEL);
    static bool start(rh_world *w, rh_load_reason reason) { return rh_spawn_many(saved = w, 1024, NULL, (A)); }
    RH_ON_LOAD(start);
);
// clang-format on

Test(parallel, a_fault_on_a_worker_is_contained_and_undone)
{
    static const char *const causes[] = {"bad pointer", "other than its batch's", "budget"};
    for (size_t how = 0; how < LENGTH(causes); how++) {
        TestHost *host =
            test_host((rh_host_options){.threads = 2, .budget_ms = how == 2 ? 500 : 60000});
        const char *source = formatted("#define HOW %zu\nint gettid(void);\n%s", how, meeting);
        test_load(host, parallel_plugin("meeting", source));
        const char *before = test_hash(host);
        test_run(host, "tick 2");
        const char *log = test_take_log(host);
        assert_contains(log, "p: fault in system 'meet' at ");
        assert_contains(log, causes[how]);
        cr_assert_str_eq(test_hash(host), before);
        test_host_destroy(host);
    }
}

// clang-format off
static const char unsafe[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(A, "p:a", (int, n));
    RH_COMPONENT(B, "p:b", (int, n));
    RH_EVENT(E, "p:e", (int, n));
    RH_SERVICE(S, "p:s", (int, n));
    static void try(rh_batch *b) {
        rh_world *w = b->world;
        rh_entity e = b->entities[0];
        CHECK(w, !rh_spawn(w) && !rh_named(w, "x") && !rh_spawn_many(w, 1, &e, (B)));
        CHECK(w, !rh_emit(w, 0, E, &(E){0}) && !rh_call(w, S, &(S){0}));
        CHECK(w, !rh_get(w, e, A) && !rh_get_mut(w, e, B) && rh_last_error(w) == RH_ERROR_MISUSE);
        CHECK(w, rh_get(w, e, B) && rh_has(w, e, A));
    }
    RH_SYSTEM(try, RH_PHASE_TICK, RH_WRITE(A), RH_PARALLEL);
    static bool start(rh_world *w, rh_load_reason reason) { return rh_spawn_many(w, 2000, NULL, (A), (B)); }
    RH_ON_LOAD(start);
);
// clang-format on

Test(parallel, unsafe_calls_are_refused_at_any_thread_count)
{
    const char *plugin = parallel_plugin("unsafe", unsafe);
    for (uint32_t threads = 1; threads <= 2; threads++) {
        TestHost *host = test_host((rh_host_options){.threads = threads, .budget_ms = 60000});
        test_load(host, plugin);
        test_run(host, "tick 3");
        const char *log = test_take_log(host);
        cr_assert_str_eq(said_in(log), "");
        cr_assert_eq(count_in(log, "call refused"), 7, "%s", log);
        assert_contains(log, "'emit' cannot be called in a parallel system");
        assert_result(host, "count", "2000");
        test_host_destroy(host);
    }
}
