// `rehull test`.
#include "console/console.h"
#include "support/counter.h"
#include "support/live.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(scripts, .init = scratch_enter, .fini = scratch_leave);

static void assert_outcome(Outcome outcome, int status, const char *last_line)
{
    cr_assert_eq(outcome.status, status, "%s%s", outcome.out, outcome.err);
    size_t length = strlen(outcome.out);
    cr_assert_geq(length, strlen(last_line));
    cr_assert_str_eq(outcome.out + length - strlen(last_line), last_line);
}

Test(scripts, each_has_a_fresh_host_and_its_own_folder)
{
    cr_assert(mkdir("a folder", 0777) == 0 && chdir("a folder") == 0);
    compile_counter("");
    write_file("good.rh",
               "load counter.c\nexpect one counter:count {\"value\": 0}\n"
               "spawn two\ntick 3\nexpect one counter:count {\"value\": 3}\nquit\nnonsense\n");
    write_file("bad.rh", "load counter.so\n\n# note\nexpect count counter:count 5\nsave reached\n");
    cr_assert(chdir("..") == 0);

    assert_outcome(run_rehull("test", "a folder/good.rh"), 0, "\n1 passed, 0 failed\n");
    Outcome outcome = run_rehull("test", "a folder/good.rh", "a folder/bad.rh", "a folder/good.rh");
    assert_outcome(outcome, 1, "\n2 passed, 1 failed\n");
    assert_contains(outcome.err, "a folder/bad.rh:4: count counter:count: expected 5, found 1");
    cr_assert(access("a folder/reached", F_OK) != 0);

    outcome = run_rehull("test", "--json", "a folder/bad.rh");
    json_t *report = json_loads(outcome.out, 0, NULL);
    int failed;
    int line;
    const char *code;
    const char *shape = "{s:i, s:[{s:i, s:{s:s}}]}";
    cr_assert(!json_unpack(report,
                           shape,
                           "failed",
                           &failed,
                           "scripts",
                           "line",
                           &line,
                           "error",
                           "code",
                           &code));
    cr_assert(outcome.status == 1 && failed == 1 && line == 4);
    cr_assert_str_eq(code, "expectation");
    json_decref(report);
}

Test(scripts, any_editors_line_endings_count_the_same_lines)
{
    for (const char *const *end = WORDS("\n", "\r\n", "\r"); *end; end++) {
        write_file("s.rh",
                   formatted("\xef\xbb\xbf# caf\xe9%s \t%sspawn 牛 # é%sget 牛%sget 馬",
                             *end,
                             *end,
                             *end,
                             *end));
        Outcome outcome = run_rehull("test", "s.rh");
        assert_outcome(outcome, 1, "\n0 passed, 1 failed\n");
        assert_contains(outcome.err, "s.rh:5: ");
        assert_contains(outcome.err, "馬");
    }
}

Test(scripts, one_that_cannot_be_read_is_status_2)
{
    write_file("empty.rh", "");
    write_bytes("marked.rh", "\xff\xfet\0i\0", 6);
    write_bytes("unmarked.rh", "#\0\n\0", 4);
    write_file("long.rh", formatted("tick\n%*s\n", MAX_CONSOLE_LINE + 1, ""));
    Outcome outcome =
        run_rehull("test", "absent.rh", ".", "marked.rh", "unmarked.rh", "long.rh", "empty.rh");
    assert_outcome(outcome, 2, "\n1 passed, 5 failed\n");
    assert_contains(outcome.err, "absent.rh: cannot read: No such file");
    assert_contains(outcome.err, ".: cannot read: Is a directory");
    assert_contains(outcome.err, "marked.rh:1: this is UTF-16");
    assert_contains(outcome.err, "unmarked.rh:1: a NUL byte");
    assert_contains(outcome.err, "long.rh:2: the line passes the limit");
}

Test(scripts, a_fault_fails_unless_that_line_expects_it)
{
    compile_counter(SOURCE(static void crash(rh_batch * batch) {
        (void)batch;
        __builtin_trap();
    } RH_SYSTEM(crash, RH_PHASE_TICK);));
    write_file("unaware.rh", "load counter.so\ntick 2\n");
    write_file("aware.rh", "load counter.so\nexpect error fault tick 2\ntick\n");
    write_file("mistaken.rh", "expect error fault tick\n");
    Outcome outcome = run_rehull("test", "unaware.rh", "aware.rh", "mistaken.rh");
    assert_outcome(outcome, 1, "\n1 passed, 2 failed\n");
    assert_contains(outcome.err, "unaware.rh:2: counter");
    assert_contains(outcome.out, "ok   aware.rh");
}

Test(scripts, a_plugin_that_ends_the_process_fails_only_its_script)
{
    compile_counter(SOURCE(static void leave(rh_batch * batch) {
        (void)batch;
        extern int execl(const char *, const char *, ...);
        execl("/bin/true", "true", NULL); // A call of exit would be contained.
    } RH_SYSTEM(leave, RH_PHASE_TICK);));
    write_file("dies.rh", "load counter.so\ntick\n");
    write_file("next.rh", "tick\n");
    Outcome outcome = run_rehull("test", "dies.rh", "next.rh");
    assert_outcome(outcome, 1, "\n1 passed, 1 failed\n");
    assert_contains(outcome.err, "dies.rh:2: the host exited");
}

Test(scripts, the_budget_and_the_probation_reach_the_host)
{
    compile_counter("");
    cr_assert(rename("counter.so", "good.so") == 0);
    compile_counter(SOURCE(static void hang(rh_batch * batch) {
        (void)batch;
        for (volatile int forever = 1; forever;)
            continue;
    } RH_SYSTEM(hang, RH_PHASE_TICK);));
    write_file("s.rh",
               "load good.so\nload counter.so\nexpect error fault tick\n"
               "expect result [{\"state\": \"suspended\"}] plugins\n");
    Outcome outcome = run_rehull("test", "--budget", "300", "--probation", "0", "s.rh");
    assert_outcome(outcome, 0, "\n1 passed, 0 failed\n");
    assert_contains(outcome.err, "300 ms");
}
