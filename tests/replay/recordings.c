// `record`, `rehull replay` and `rehull test --determinism`.
#include "replay/arena.h"

#include "persist/container.h"

#include <unistd.h>

TestSuite(recordings, .init = scratch_enter, .fini = scratch_leave, .timeout = 400);

static json_t *json_of(Outcome outcome, int status)
{
    cr_assert_eq(outcome.status, status, "%s%s", outcome.out, outcome.err);
    json_t *json = json_loads(outcome.out, 0, NULL);
    cr_assert(json, "%s", outcome.out);
    return json;
}

static void assert_report(Outcome outcome, int status, const char *expected)
{
    json_t *json = json_of(outcome, status);
    assert_json(json, expected);
    json_decref(json);
}

// The troll is poisoned from tick 31.
static void record_fight(const char *build)
{
    TestHost *host = arena_host(build);
    test_run(host, "arena:strike hero");
    test_run(host, "tick 30");
    test_run(host, "set troll arena:poisoned {}");
    test_run(host, "checkpoint");
    test_run(host, "tick 30");
    assert_result(host, "record fight", "{'from': 0, 'to': 60}");
    test_host_destroy(host);
}

Test(recordings, one_replays_without_its_files_and_judges_other_builds)
{
    record_fight(plain_arena());
    const char *same = arena("same", "-DFIELDS=(int, armour), (double, points, 1000)", "-O2");
    const char *stronger =
        arena("stronger", "-DFIELDS=(double, points, 1000), (int, armour)", "-DPOISON=2");
    cr_assert(unlink("plain.so") == 0 && unlink("rules.json") == 0);
    assert_report(run_rehull("replay", "--json", "fight"),
                  0,
                  "{'ok': true, 'ticks': 60, 'divergence': null}");
    assert_report(run_rehull("replay", "--json", "fight", same), 0, "{'ok': true, 'ticks': 60}");
    assert_report(run_rehull("replay", "--json", "fight", stronger),
                  1,
                  "{'ok': false, 'ticks': 30, 'divergence': {'tick': 31, 'by': 'arena:poison', "
                  "'entity': '@1.1',"
                  " 'key': 'arena:health', 'field': 'points', 'expected': 999, 'got': 998}}");
    assert_contains(run_rehull("replay", "fight", stronger).out,
                    "at tick 31, after arena:poison, arena:health.points of troll @1.1 is 998.0, "
                    "where it should be 999");
    assert_report(run_rehull("inspect", "--json", "fight"),
                  0,
                  "{'kind': 'recording', 'to': 60, 'builds': [{'plugin': 'arena'}], 'inputs': "
                  "{'commands': 4, 'events': 1, 'loads': 1}}");
    assert_contains(run_rehull("inspect", "fight").out, "replay it only if you would run them");
    assert_contains(run_rehull("replay", "--help").out, "Replay only what you would run");
}

Test(recordings, builds_that_are_not_deterministic_fail_their_own)
{
    record_fight(arena("random", "-DPOISON=(getpid() + rand()) % 99991", "-includeunistd.h"));
    assert_report(
        run_rehull("replay", "--json", "fight"),
        1,
        "{'ok': false, 'divergence': {'tick': 31, 'by': 'arena:poison', 'field': 'points'}}");
}

Test(recordings, a_replay_can_stop_at_a_tick_and_go_on_from_the_console)
{
    record_fight(plain_arena());
    Live *host = live_spawn(REHULL_PROGRAM, "replay", "fight", "--stop-at", "29", "--socket", "s");
    live_connect(host, "s");
    live_do(host, "expect result {\"tick\": 29, \"paused\": true} status");
    live_do(host, "tick 11");
    cr_assert_str_eq(live_do(host, "get troll arena:health"), "{\"points\":990}");
    assert_contains(live_error(host, "blame troll"), "another --stop-at");
    live_quit(host);
    Outcome outcome = run_rehull("replay", "fight", "--stop-at", "61");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "from 0 to 60");
}

static void assert_refused(const char *bytes, size_t size, const char *cause)
{
    write_bytes("bad", bytes, size);
    const char *const verbs[] = {"replay", "inspect"};
    for (size_t i = 0; i < LENGTH(verbs); i++) {
        Outcome outcome = run_rehull(verbs[i], "bad");
        cr_assert_eq(outcome.status, 2);
        assert_contains(outcome.err, cause);
    }
}

Test(recordings, one_that_is_truncated_damaged_or_newer_is_refused)
{
    record_fight(plain_arena());
    size_t size;
    char *bytes = (char *)read_file("fight", &size);
    assert_refused(bytes, size / 2, "bad: the recording is truncated");
    assert_refused(bytes, 20, "bad: the recording is truncated");
    const size_t places[] = {60, size / 2, size - 30};
    for (size_t i = 0; i < LENGTH(places); i++) {
        bytes[places[i]] ^= 1;
        assert_refused(bytes, size, "the recording is damaged");
        bytes[places[i]] ^= 1;
    }
    bytes[SAVE_MAGIC_SIZE] = 2;
    container_reseal(bytes, size);
    assert_refused(bytes, size, "the recording has format 2, which is newer");
    assert_contains(run_rehull("replay", "plain.so").err, "not a recording");
}

Test(recordings, a_death_leaves_one_that_leads_up_to_it)
{
    const char *build = arena("fatal",
                              "-DPOISON=(rh_tick(batch->world) == 40 ? raise(SIGKILL) : 1)",
                              "-includesignal.h");
    Live *host = live_start("--paused", "--save", "w", build);
    live_do(host, "tick 20");
    live_do(host, "spawn {\"arena:health\": {}, \"arena:poisoned\": {}}");
    live_error(host, "tick 30");
    const char *command = strstr(live_await_log(host, "rehull replay "), "rehull replay ");
    live_quit(host);
    assert_contains(command, "w.crash");
    cr_assert_eq(run_rehull("replay", "w.crash").status, 128 + 9);
}

static Outcome test_determinism(const char *build)
{
    write_file(
        "a.rh",
        formatted(
            "load %s\nspawn troll {\"arena:health\": {}, \"arena:score\": {}}\ntick 2\n"
            "set troll arena:poisoned {}\narena:strike troll\nexpect result {\"tick\": 7} tick 5\n",
            build));
    cr_assert_eq(run_rehull("test", "a.rh").status, 0);
    return run_rehull("test", "--determinism", "a.rh");
}

Test(recordings, determinism_fails_a_script_that_depends_on_what_no_save_holds)
{
    cr_assert_eq(test_determinism(plain_arena()).status, 0);
    const char *const causes[] = {"-DPOISON=calls",
                                  "-DPOISON=rand() % 99991",
                                  "-DPOISON=(int)((uintptr_t)&calls >> 12) % 99991"};
    for (size_t i = 0; i < LENGTH(causes); i++) {
        Outcome outcome = test_determinism(arena("odd", causes[i]));
        cr_assert_eq(outcome.status, 1, "%s", causes[i]);
        assert_contains(outcome.err, "a.rh:6: not deterministic");
        assert_contains(outcome.err, "after arena:poison, arena:health.points of troll");
        assert_contains(outcome.err, "a static");
    }
}

Test(recordings, determinism_fails_a_parallel_system_that_depends_on_its_thread)
{
    // clang-format off
    compile_plugin("p", SOURCE(
        RH_PLUGIN("p", "1.0.0");
        RH_COMPONENT(Place, "p:place", (uint32_t, thread));
        static void number(rh_batch *batch)
        {
            Place *places = rh_write(batch, Place);
            for (uint32_t i = 0; i < batch->count; i++)
                places[i].thread = syscall(SYS_gettid) != getpid();
        }
        RH_SYSTEM(number, RH_PHASE_TICK, RH_WRITE(Place), RH_PARALLEL);
        static bool start(rh_world *world, rh_load_reason reason)
        {
            return reason != RH_LOAD_FIRST || rh_spawn_many(world, 50000, NULL, (Place));
        }
        RH_ON_LOAD(start);
    ), "-D_GNU_SOURCE", "-includeunistd.h", "-includesys/syscall.h");
    // clang-format on
    write_file("a.rh", "load p.so\ntick 10\n");
    Outcome outcome = run_rehull("test", "--determinism", "a.rh");
    cr_assert_eq(outcome.status, 1);
    assert_contains(outcome.err, "with 4 threads, at tick 1, after p:number, p:place.thread");
}
