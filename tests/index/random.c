// Indexes against scans, which plugins/crowd.c makes, through all that can happen to a world.
#include "support/story.h"

TestSuite(random, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

static const char *build(const char *name, const char *file, const char *flag)
{
    const char *source = formatted("#include \"%s/tests/index/plugins/%s.c\"", SOURCE_DIR, file);
    return compile_plugin(name, source, flag);
}

static void assert_no_wrong_answer(TestHost *host)
{
    const char *log = test_take_log(host);
    cr_assert(!strstr(log, "rh_lookup") && !strstr(log, "rh_within"), "%s", log);
}

typedef struct Builds {
    const char *crowd;
    const char *drift;
} Builds;

static void try_command(TestHost *host, const char *line)
{
    rh_host_command(host->host, line);
}

static void take_step(TestHost *host, const Builds builds[3], uint64_t *seed)
{
    const Builds *chosen = &builds[random_below(seed, 3)];
    switch (random_below(seed, 12)) {
    case 0:
        test_load(host, chosen->crowd, chosen->drift);
        break;
    case 1: // The build faults in the middle of its writes, which are undone.
        test_load(host, builds[0].crowd, builds[0].drift);
        test_load(host, builds[1].crowd);
        test_run(host, "set singletons crowd:plan {\"crashes\": true}");
        assert_no_wrong_answer(host);
        test_run(host, "expect error fault tick");
        test_run(host, "set singletons crowd:plan {\"crashes\": false}");
        break;
    case 2:
        try_command(host, "rollback crowd");
        break;
    case 3:
        test_run(host, "checkpoint here");
        break;
    case 4:
        test_run(host, "rewind checkpoint here");
        break;
    case 5: // A scene that fails is undone.
        write_file("bad.json", "{\"replace\": true, \"entities\": [{\"a:b\": {}}]}");
        test_fail(host, "not_found", "scene bad.json");
        break;
    case 6:
        try_command(host, "destroy-world side");
        test_run(host, "make-world side");
        test_run(host, "in side crowd:fill %u", random_below(seed, 30));
        test_run(host, "in side crowd:verify 1");
        break;
    case 7:
        test_run(host, "set chosen crowd:body {\"team\": %u}", random_below(seed, 2));
        break;
    default:
        test_run(host, "tick %u", 1 + random_below(seed, 3));
    }
}

Test(random, every_search_agrees_with_a_scan)
{
    const char *drift = build("drift", "drift", NULL);
    const Builds builds[] = {
        {build("one", "crowd", NULL), drift},
        {build("two", "crowd", "-DBUILD=2"), drift},
        {build("wide", "crowd", "-DWIDE"), build("wide_drift", "drift", "-DWIDE")},
    };
    for (uint64_t round = 0; round < 3; round++) {
        uint64_t seed = round;
        // Without probation, systems write their columns with no help from the host.
        TestHost *host =
            test_host((rh_host_options){.threads = 2, .checked = round == 2, .probation_ticks = 2});
        test_load(host, builds[0].crowd, drift);
        test_run(host, "crowd:fill 300");
        test_run(host, "spawn singletons");
        test_run(host, "checkpoint here");
        for (int step = 0; step < 60; step++) {
            try_command(host, "spawn chosen");
            take_step(host, builds, &seed);
            const char *count = test_text(host, "crowd:verify %u", random_below(&seed, 1000));
            cr_assert_gt(strtol(count, NULL, 10), 100);
            assert_no_wrong_answer(host);
        }
        test_host_destroy(host);
    }
}

// The digests of all answers are in the world, so the hash covers their order.
Test(random, answers_do_not_depend_on_threads_or_on_what_was_asked_before)
{
    const char *crowd = build("one", "crowd", "-O1");
    const char *drift = build("drift", "drift", NULL);
    const char *hash = NULL;
    for (uint32_t threads = 1; threads <= 3; threads++) {
        TestHost *host = test_host((rh_host_options){.threads = threads, .probation_ticks = 1});
        test_load(host, crowd, drift);
        test_run(host, "crowd:fill 4000");
        test_run(host, "tick 4");
        if (threads == 2)
            test_run(host, "crowd:verify 2");
        if (threads == 3) {
            test_run(host, "checkpoint half");
            test_run(host, "tick 2");
            test_run(host, "rewind checkpoint half");
        }
        test_run(host, "tick 4");
        assert_no_wrong_answer(host);
        hash = hash ? hash : test_hash(host);
        cr_assert_str_eq(test_hash(host), hash);
        test_host_destroy(host);
    }
}
