// Help, versions and wrong command lines.
#include "base/array.h"
#include "support/live.h"

#include <fcntl.h>

TestSuite(usage, .init = scratch_enter, .fini = scratch_leave);

static const char *const verbs[] = {"run", "build", "inspect", "check", "ctl", "test", "new"};

Test(usage, every_verb_has_help_that_fits_a_terminal)
{
    Outcome top = run_rehull("--help");
    cr_assert(top.status == 0 && !strstr(top.out, "trial-load"));
    for (size_t i = 0; i < LENGTH(verbs); i++) {
        assert_contains(top.out, formatted("\n  %s ", verbs[i]));
        Outcome help = run_rehull(verbs[i], "--help");
        cr_assert(help.status == 0 && !*help.err);
        assert_contains(help.out, formatted("Usage: rehull %s ", verbs[i]));
        assert_contains(help.out, "--json");
        cr_assert_str_eq(run_rehull("help", verbs[i]).out, help.out);
        for (const char *line = help.out; *line; line += strcspn(line, "\n") + 1)
            cr_assert_leq(strcspn(line, "\n"), 80, "%s", line);
    }
}

Test(usage, the_manual_has_every_option)
{
    const char *manual = read_file(SOURCE_DIR "/docs/cli.md", NULL);
    for (size_t i = 0; i < LENGTH(verbs); i++)
        for (const char *at = run_rehull(verbs[i], "-h").out; (at = strstr(at, "\n  --")); at += 3)
            assert_contains(manual, formatted("`%.*s", (int)strcspn(at + 3, " [\n"), at + 3));
}

Test(usage, version)
{
    assert_contains(run_rehull("--version").out, "rehull " REHULL_VERSION);
    assert_contains(run_rehull("--version", "--json").out, "\"version\": \"" REHULL_VERSION "\"");
}

Test(usage, a_wrong_command_line_is_status_2_and_names_the_cause)
{
    const struct {
        const char *words[5];
        const char *message;
    } cases[] = {
        {{NULL}, "Usage:"},
        {{"rnu"}, "unknown verb 'rnu'; did you mean 'run'?"},
        {{"--verison"}, "did you mean '--version'?"},
        {{"\x1b[2J"}, "'\\x1b[2J'"},
        {{"run"}, "expected PATH..."},
        {{"test"}, "expected SCRIPT..."},
        {{"inspect", "a", "b"}, "unexpected argument 'b'"},
        {{"run", ".", "--pasued"}, "did you mean '--paused'?"},
        {{"run", ".", "-x"}, "unknown option '-x'"},
        {{"run", ".", "--paused=1"}, "--paused takes no value"},
        {{"run", ".", "--rate"}, "--rate needs HZ"},
        {{"run", ".", "--rate", "fast"}, "--rate takes a number from 0 to 1000000, not 'fast'"},
        {{"run", ".", "--rate", "-1"}, "--rate takes"},
        {{"run", ".", "--rate", "nan"}, "--rate takes"},
        {{"run", ".", "--rate", "1e-30"}, "--rate takes"},
        {{"run", ".", "--ticks", "-1"}, "--ticks takes a whole number"},
        {{"run", ".", "--ticks", "1.5"}, "--ticks takes"},
        {{"run", ".", "--ticks", "99999999999999999999"}, "--ticks takes"},
        {{"run", ".", "--ticks="}, "--ticks takes"},
        {{"run", ".", "--threads", "0"}, "from 1 to 256"},
        {{"run", ".", "--web=65536"}, "--web takes"},
        {{"run", ".", "--save", ""}, "--save takes"},
        {{"run", ".", "--autosave", "5"}, "--autosave needs --save"},
        {{"run", ".", "--on-layout-change", "keep"}, "one of drop|migrate|refuse"},
        {{"ctl", "--sokcet", "x"}, "did you mean '--socket'?"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *const *words = cases[i].words;
        Outcome outcome = run_rehull(words[0], words[1], words[2], words[3]);
        assert_contains(outcome.err, cases[i].message);
        cr_assert(outcome.status == 2 && !*outcome.out, "%s", cases[i].message);
        cr_assert_null(strchr(outcome.err, '\x1b'));
    }
}

Test(usage, under_json_an_error_is_json_wherever_the_option_stands)
{
    const char *start = "{\"ok\": false, \"error\": {\"code\": \"usage\", \"message\": ";
    assert_contains(run_rehull("run", "--rate", "\xff", "--json").out, start);
    assert_contains(run_rehull("--json", "test").out, start);
    assert_contains(run_rehull("rnu", "--json").out, start);
}

Test(usage, output_that_cannot_be_written_is_a_failure)
{
    int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    cr_assert(full >= 0);
    Live *program = live_spawn_on((int[]){-1, full, -1}, WORDS(REHULL_PROGRAM, "--help"));
    cr_assert_eq(live_wait(program), 2);
    assert_contains(live_log(program), "cannot write to standard output");
}
