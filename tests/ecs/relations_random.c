// Random links, copies, moves and destroys agree with brute force, whatever happens to the host.
#include "ecs/forest.h"
#include "support/inject.h"
#include "support/story.h"
#include "types/value_json.h"

TestSuite(forest, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char grower[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_RELATION(A, "p:a", RULE_OF_A);
    RH_RELATION(B, "p:b", RH_DESTROY_WITH_TARGET);
    RH_RELATION(C, "p:c", RH_REMOVE_WITH_TARGET);
    RH_COMPONENT(Mark, "p:mark", (rh_entity, friend));
    RH_STRUCT(Address, (uint64_t, script));
    typedef struct { rh_world *worlds[2]; rh_id ids[4]; } Hands;
    static bool lend(rh_world *w, const Address *address) {
        Hands hands = {{w, rh_world_at(w, 1)}, {rh_id_of_A, rh_id_of_B, rh_id_of_C, rh_id_of_Mark}};
        if (!((bool (*)(const Hands *))address->script)(&hands))
            abort();
        return true;
    }
    RH_COMMAND(lend, "lend", "", Address);

    static uint64_t visited_at[1 << 14];
    static void descend(rh_batch *b) {
        const Mark *marks = rh_read(b, Mark);
        for (uint32_t i = 0; i < b->count; i++) {
            rh_entity e = b->entities[i], owner = rh_target(b->world, e, A);
            CHECK(b->world, &marks[i] == rh_get(b->world, e, Mark));
            CHECK(b->world, visited_at[(uint32_t)e] != rh_tick(b->world));
            CHECK(b->world, !owner || visited_at[(uint32_t)owner] == rh_tick(b->world));
            visited_at[(uint32_t)e] = rh_tick(b->world);
        }
    }
    RH_SYSTEM(descend, RH_PHASE_TICK, RH_READ(Mark), RH_TARGETS_FIRST(A));
    static void all_visited(rh_batch *b) {
        for (uint32_t i = 0; i < b->count; i++)
            CHECK(b->world, visited_at[(uint32_t)b->entities[i]] == rh_tick(b->world));
    }
    RH_SYSTEM(all_visited, RH_PHASE_POST_TICK, RH_READ(Mark));
);
// clang-format on

static TestHost *host;
static Forest forest, earlier;
static Hands hands;
static uint64_t seed;
static const char *plugin;

static void steps(void)
{
    for (uint32_t left = 1 + random_below(&seed, 16); left; left--)
        forest_step(&forest, &hands, &seed);
}

static bool take_hands(const Hands *given)
{
    hands = *given;
    return true;
}

static bool step_in_callback(const Hands *given)
{
    (void)given;
    steps();
    forest_check(&forest, &hands);
    return true;
}

static bool step_and_fault(const Hands *given)
{
    return !step_in_callback(given);
}

#define LEND(script) formatted("p:lend %llu", (unsigned long long)(uintptr_t)(script))

static void check(void)
{
    test_run(host, "%s", LEND(take_hands));
    forest_check(&forest, &hands);
}

static void start(uint32_t probation)
{
    host = test_host((rh_host_options){.save_file = "world.save",
                                       .probation_ticks = probation,
                                       .budget_ms = RH_HOST_NONE});
    test_load(host, plugin);
    check();
}

static void fault(void)
{
    earlier = forest;
    test_fail(host, "fault", "%s", LEND(step_and_fault));
    forest = earlier;
    test_load(host, plugin);
}

// The host keeps the rules of a relation whose plugin is away.
static void destroy_while_orphaned(void)
{
    test_run(host, "unload p");
    int node = (int)random_below(&seed, forest.count);
    if (forest.nodes[node].world == 0) {
        char handle[HANDLE_TEXT_SIZE];
        handle_format(forest.nodes[node].handle, handle);
        test_run(host, "destroy %s", handle);
        forest_destroy(&forest, node);
    }
    test_load(host, plugin);
}

static void go_back(const char *keep, const char *restore)
{
    earlier = forest;
    const char *hash = test_hash(host);
    test_run(host, "%s", keep);
    steps();
    test_run(host, "%s", restore);
    forest = earlier;
    cr_assert_str_eq(test_hash(host), hash);
}

static void upset(int round, const char *changed)
{
    switch (random_below(&seed, 8)) {
    case 0:
        test_load(host, plugin);
        break;
    case 1:
        test_load(host, changed);
        assert_result(host, "count p:a", "0");
        test_run(host, "rollback p");
        break;
    case 2:
        destroy_while_orphaned();
        break;
    case 3:
        test_host_destroy(host);
        start(round % 2 ? RH_HOST_NONE : 0);
        break;
    case 4:
        go_back("dump world.json", "scene world.json");
        break;
    case 5:
        go_back(formatted("checkpoint c%d", round), formatted("rewind checkpoint c%d", round));
        break;
    default:
        fault();
    }
}

Test(forest, links_survive_faults_reloads_rollbacks_orphaning_saves_dumps_and_rewinds)
{
    plugin = story_plugin("grower", grower, "-DRULE_OF_A=RH_DESTROY_WITH_TARGET");
    const char *changed = story_plugin("changed", grower, "-DRULE_OF_A=RH_REMOVE_WITH_TARGET");
    for (uint64_t first_seed = 1; first_seed <= 3; first_seed++) {
        seed = first_seed;
        forest.count = 0;
        remove("world.save");
        start(0);
        for (int round = 0; round < 40; round++) {
            steps();
            test_run(host, "%s", LEND(step_in_callback));
            check();
            upset(round, changed);
            check();
            test_run(host, "tick");
            cr_assert_str_eq(said_in(test_take_log(host)), "");
        }
        cr_assert_gt(json_integer_value(test_run(host, "count p:a")), 5);
        test_host_destroy(host);
    }
}

Test(forest, a_call_that_runs_out_of_memory_changes_nothing)
{
    plugin = story_plugin("grower", grower, "-DRULE_OF_A=RH_DESTROY_WITH_TARGET");
    uint64_t n = 1;
    for (bool failed = true; failed; n++) {
        host = test_host((rh_host_options){0});
        test_load(host, plugin);
        forest.count = 0;
        check();
        seed = 7;
        inject_failure(INJECT_MEMORY, n);
        for (int step = 0; step < 60; step++)
            forest_step(&forest, &hands, &seed);
        failed = inject_stop();
        check();
        test_host_destroy(host);
    }
    cr_assert_gt(n, 50);
}
