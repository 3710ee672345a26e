// `rehull ctl` with arguments and from a pipe.
#include "support/counter.h"
#include "support/live.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(ctl, .init = scratch_enter, .fini = scratch_leave);

#define ctl(host, ...) run_rehull("ctl", "--socket", live_socket(host), __VA_ARGS__)
#define ctl_input(host, input, option) \
    run_arguments(input, WORDS(REHULL_PROGRAM, "ctl", "--socket", live_socket(host), option))

Test(ctl, one_argument_is_a_line_and_several_are_words)
{
    Live *host = live_start("--paused", compile_counter(""));
    cr_assert_eq(ctl(host, "set one counter:count {\"value\": 7} # note").status, 0);
    assert_contains(ctl(host, "get", "one", "counter:count").out, "7");
    cr_assert_eq(ctl(host, "spawn", "two words", "{\"counter:count\": {\"value\": -3}}").status, 0);
    live_do(host, "expect \"two words\" counter:count {\"value\": -3}");
    cr_assert_eq(ctl(host, "set", "one", "counter:count", "{\n  \"value\": 8\n}").status, 0);
    live_do(host, "expect one counter:count {\"value\": 8}");

    cr_assert_str_eq(ctl(host, "count", "counter:count", "--json").out,
                     "{\"ok\": true, \"result\": 2}\n");
    assert_contains(ctl(host, "get", "-5").err, "'-5'");
    assert_contains(ctl(host, "get", "-h").err, "'-h'");
    assert_contains(ctl(host, "--", "get", "--json").err, "'--json'");
    cr_assert_eq(ctl(host, "get one\n").status, 0);
    cr_assert_eq(ctl(host, "get one\nquit").status, 1);
    cr_assert_eq(ctl(host, "{\"folder\": \"/\"}").status, 1);

    Outcome failed = ctl(host, "get", "noone");
    cr_assert(failed.status == 1 && !*failed.out);
    failed = ctl(host, "--json", "get", "noone");
    cr_assert(failed.status == 1 && !*failed.err);
    assert_contains(failed.out, "{\"ok\": false, \"error\": {\"code\": \"no_entity\"");
    live_quit(host);
}

Test(ctl, a_printed_dump_is_the_same_as_a_written_one)
{
    Live *host = live_start("--paused", compile_counter(""));
    live_do(host, "spawn \"caf\\u00e9\\u009b\" {\"tag:a\": {}}");
    live_do(host, "dump d.json");
    cr_assert_str_eq(ctl(host, "dump").out, read_file("d.json", NULL));
    write_file("answer.json", ctl(host, "--json", "dump").out);
    assert_contains(ctl(host, "scene", "answer.json").out, "0 spawned");
    live_quit(host);
}

Test(ctl, standard_input_goes_on_past_a_failure)
{
    Live *host = live_start("--paused", ".");
    Outcome outcome = ctl_input(host, "\xef\xbb\xbf# note\r\n\r\ncount\r\nget x\r\ncount", NULL);
    cr_assert_eq(outcome.status, 1);
    cr_assert_str_eq(outcome.out, "0\n0\n");
    assert_contains(outcome.err, "stdin:4: ");

    outcome = ctl_input(host, "count\n\npause\n", "--json");
    cr_assert_eq(outcome.status, 0);
    cr_assert_str_eq(outcome.out,
                     "{\"ok\": true, \"result\": 0}\n{\"ok\": true, \"result\": null}\n");

    outcome = ctl_input(host, "quit\ncount\ncount\n", NULL);
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.err, "the host went away");
    cr_assert_eq(live_wait(host), 0);
}

Test(ctl, answers_a_pipe_line_by_line)
{
    Live *host = live_start("--paused", ".");
    int ends[2];
    cr_assert(pipe2(ends, O_CLOEXEC) == 0 && write(ends[1], "count\n", 6) == 6);
    Live *client = live_spawn_on((int[]){ends[0], -1, -1},
                                 WORDS(REHULL_PROGRAM, "ctl", "--socket", live_socket(host)));
    await_condition(strcmp(live_output(client), "0\n") == 0);
    close(ends[1]);
    cr_assert_eq(live_wait(client), 0);
    live_quit(host);
}

Test(ctl, relative_paths_start_from_its_own_folder)
{
    Live *host = live_start("--paused", ".");
    const char *const folders[] = {"new\nline \"é\"", "../latin \xe9"};
    for (size_t i = 0; i < 2; i++) {
        cr_assert(mkdir(folders[i], 0777) == 0 && chdir(folders[i]) == 0);
        Outcome outcome = ctl(host, "save", "here");
        cr_assert(outcome.status == 0 && access("here", F_OK) == 0, "%s", outcome.err);
    }
    live_quit(host);
}

Test(ctl, no_host_is_status_2)
{
    Outcome outcome = run_rehull("ctl", "--socket", "absent", "--json", "count");
    cr_assert_eq(outcome.status, 2);
    assert_contains(outcome.out, "absent: no host is listening there");

    Live *host = live_start("--paused", ".");
    Live *client =
        live_spawn(REHULL_PROGRAM, "ctl", "--socket", live_socket(host), "tick 1000000000000");
    await_condition(json_integer_value(json_object_get(live_json(host, "status"), "tick")) > 0);
    live_signal(host, SIGKILL);
    cr_assert_eq(live_wait(client), 2);
    live_wait(host);
}
