// `rehull run`: how it starts and stops.
#include "support/counter.h"
#include "support/live.h"
#include "support/search.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(run, .init = scratch_enter, .fini = scratch_leave);

#define run_host(...) run_rehull("run", "--socket", "s", __VA_ARGS__)

static void assert_status(Outcome outcome, int status)
{
    cr_assert_eq(outcome.status, status, "%d:\n%s", outcome.status, outcome.err);
}

static void assert_saved_count(int value)
{
    Live *host = live_start("--paused", "--save", "world", "counter.so");
    live_do(host, "expect one counter:count {\"value\": %d}", value);
    live_quit(host);
}

Test(run, ticks_counts_from_where_the_save_stopped)
{
    compile_counter("");
    Outcome outcome = run_host("--rate", "0", "--ticks", "1000", "--save", "world", "counter.so");
    assert_status(outcome, 0);
    cr_assert_str_empty(outcome.out);
    assert_contains(outcome.err, "counter");
    assert_status(run_host("--rate", "500", "--ticks", "7", "--save", "world", "counter.so"), 0);
    assert_status(run_host("--ticks", "0", "--save", "world", "counter.so"), 0);
    assert_saved_count(1007);
}

Test(run, a_plugin_that_does_not_load_ends_only_a_host_that_cannot_wait_for_it)
{
    compile_counter("");
    write_file("broken.so", "not a plugin");
    assert_status(run_host("--ticks", "1", "--save", "world", "counter.so", "broken.so"), 1);
    assert_status(run_host("--no-watch", "counter.so", "broken.so"), 1);
    cr_assert(access("world", F_OK) != 0 && access("s", F_OK) != 0);

    Live *host = live_start("counter.so", "broken.so");
    live_await_log(host, "broken.so");
    live_do(host, "get one");
    live_quit(host);
}

Test(run, input_that_cannot_be_read_is_status_2)
{
    Outcome outcome = run_host("--ticks", "1", "absent.c");
    assert_status(outcome, 2);
    assert_contains(outcome.err, "absent.c");
    write_file("world", "not a save");
    assert_status(run_host("--ticks", "1", "--save", "world", "."), 2);
    cr_assert_str_eq(read_file("world", NULL), "not a save");
    assert_status(run_host("--ticks", "1", "--save", "new", "--scene", "absent.json", "."), 2);
    cr_assert(access("new", F_OK) != 0);
}

Test(run, under_json_the_log_is_json_lines)
{
    write_file("broken.so", "not a plugin");
    Outcome outcome = run_host("--json", "--ticks", "1", "broken.so");
    assert_contains(outcome.err, "{\"level\": \"error\", \"message\": \"");
    assert_contains(outcome.out, "\"code\": \"load_failed\"");
}

Test(run, the_scene_follows_the_load_hooks_and_yields_to_a_save)
{
    compile_counter("");
    write_file("scene.json", "[{\"name\": \"one\", \"counter:count\": {\"value\": 50}}]");
    for (int i = 0; i < 2; i++)
        assert_status(
            run_host("--ticks", "1", "--save", "world", "--scene", "scene.json", "counter.so"),
            0);
    assert_saved_count(52);
}

Test(run, each_signal_to_stop_saves_the_world)
{
    compile_counter("");
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (int i = 0; i < 3; i++) {
        Live *host = live_start("--paused", "--save", "world", "counter.so");
        live_do(host, "tick");
        live_signal(host, signals[i]);
        cr_assert_eq(live_wait(host), 0, "%s", live_log(host));
        cr_assert(access(live_socket(host), F_OK) != 0);
    }
    assert_saved_count(3);
}

Test(run, a_final_save_that_fails_is_status_1)
{
    cr_assert(mkdir("saves", 0777) == 0 && mkdir("none", 0777) == 0);
    Live *host = live_start("--save", "saves/world", "none");
    live_do(host, "spawn");
    cr_assert_eq(run_program("rm", "-r", "saves").status, 0);
    live_signal(host, SIGTERM);
    cr_assert_eq(live_wait(host), 1, "%s", live_log(host));
}

Test(run, a_second_signal_ends_a_host_that_hangs)
{
    compile_counter(SOURCE(static void hang(rh_batch * batch) {
        rh_log(batch->world, RH_LOG_INFO, "hanging");
        for (volatile int forever = 1; forever;)
            continue;
    } RH_SYSTEM(hang, RH_PHASE_TICK);));
    Live *host = live_start("--budget", "0", "counter.so");
    live_await_log(host, "hanging");
    await_condition(live_has_ended(host) || (live_signal(host, SIGTERM), false));
    cr_assert_eq(live_wait(host), 128 + SIGTERM);
    assert_contains(live_log(host), "second signal");
}

Test(run, a_signal_ends_a_start_that_waits_for_its_compiler)
{
    compile_counter("");
    write_file("slow-cc", "#!/bin/sh\ntouch \"$MARK\"\nexec sleep 600\n");
    const char *here = formatted("%s", getcwd((char[PATH_MAX]){0}, PATH_MAX));
    cr_assert(chmod("slow-cc", 0755) == 0 && setenv("CC", "slow-cc", 1) == 0);
    setenv("PATH", formatted("%s:%s", here, getenv("PATH")), 1);
    setenv("MARK", formatted("%s/compiling", here), 1);
    Live *host = live_spawn(REHULL_PROGRAM, "run", "--socket", "s", "--save", "world", "counter.c");
    await_condition(access("compiling", F_OK) == 0);
    cr_assert(access("s", F_OK) != 0);
    live_signal(host, SIGINT);
    cr_assert_eq(live_wait(host), 0, "%s", live_log(host));
    cr_assert(access("world", F_OK) != 0);
}

Test(run, outlives_the_reader_of_its_log_and_under_nohup_its_terminal)
{
    compile_counter("");
    int ends[2];
    cr_assert(pipe2(ends, O_CLOEXEC) == 0 && close(ends[0]) == 0);
    Live *host =
        live_spawn_on((int[]){-1, ends[1], ends[1]},
                      WORDS("nohup", REHULL_PROGRAM, "run", "--socket", "s", "counter.so"));
    live_connect(host, "s");
    live_signal(host, SIGHUP);
    live_do(host, "load counter.so");
    live_quit(host);
}

Test(run, with_closed_streams_the_log_lands_in_no_file)
{
    compile_counter("");
    const char *line = "exec \"$0\" run --socket s --ticks 2 --save world counter.so <&- >&- 2>&-";
    assert_status(run_program("sh", "-c", line, REHULL_PROGRAM), 0);
    assert_saved_count(2);
}

Test(run, reloads_after_its_own_program_is_replaced)
{
    skip_under_emulation("qemu finds /proc/self/exe by its name");
    write_file("prefix/bin/rehull", "");
    cr_assert_eq(run_program("install", REHULL_PROGRAM, "prefix/bin/rehull").status, 0);
    cr_assert(symlink(SOURCE_DIR "/sdk/include", "prefix/include") == 0);
    compile_counter("");
    Live *host = live_spawn("prefix/bin/rehull", "run", "--socket", "s", "counter.so");
    live_connect(host, "s");
    cr_assert(unlink("prefix/bin/rehull") == 0);
    write_file("prefix/bin/rehull", "half-linked");
    live_do(host, "load counter.c");
    live_quit(host);
}
