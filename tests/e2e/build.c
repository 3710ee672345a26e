#include "support/live.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(build, .init = scratch_enter, .fini = scratch_leave);

#define PLUGIN "#include <rehull/plugin.h>\nRH_PLUGIN(\"spells\", VERSION);\n"

Test(build, makes_a_plugin_from_sources_or_their_folder)
{
    write_file("spells/spells.c", PLUGIN "extern int n; int get(void) { return n; }\n");
    write_file("spells/helper.c", "#include <n.h>\nint n = N; static int unused;\n");
    write_file("spells/compile_flags.txt", "-DVERSION=\"1.2.3\"\n");
    write_file("include/n.h", "#define N 1\n");
    Outcome outcome =
        run_rehull("build", "spells/spells.c", "spells/helper.c", "-o", "a.so", "--", "-Iinclude");
    cr_assert(outcome.status == 0 && !*outcome.out, "%s", outcome.err);
    assert_contains(outcome.err, "unused");

    outcome = run_rehull("build", "--json", "spells", "-o", "b.so", "--", "-I", "include");
    cr_assert(outcome.status == 0 && !*outcome.err, "%s", outcome.out);
    json_t *answer = json_loads(outcome.out, 0, NULL);
    const char *version;
    const char *warnings;
    cr_assert(json_unpack(answer,
                          "{s:{s:s,s:s}}",
                          "result",
                          "version",
                          &version,
                          "warnings",
                          &warnings) == 0);
    cr_assert_str_eq(version, "1.2.3");
    assert_contains(warnings, "unused");
    json_decref(answer);
    cr_assert(run_program("cmp", "a.so", "b.so").status == 0, "equal sources make equal builds");
}

Test(build, a_failure_leaves_the_output_alone)
{
    write_file("a.c", "int broken = ;\n");
    write_file("a.so", "old");
    Outcome outcome = run_rehull("build", "a.c", "-o", "a.so");
    cr_assert(outcome.status == 1);
    assert_contains(outcome.err, "a.c:1:");
    outcome = run_rehull("build", "a.c", "-o", "a.so", "--json");
    cr_assert(outcome.status == 1);
    assert_contains(outcome.out, "bad_plugin");
    assert_contains(outcome.out, "a.c:1:");
    outcome = run_rehull("build", "a.c", "-o", "nowhere/a.so");
    cr_assert(outcome.status == 1);
    assert_contains(outcome.err, "cannot write nowhere/a.so");
    cr_assert_str_eq(read_file("a.so", NULL), "old");
    cr_assert_str_eq(run_program("ls", "-A").out, "a.c\na.so\n");
}

Test(build, gcc_blames_the_users_line_for_a_mistake_in_a_statement)
{
    setenv("CC", "gcc", 1);
    write_file("a.c",
               "#include <rehull/plugin.h>\nRH_COMPONENT(Name, \"a:name\", (long double, n));\n");
    Outcome outcome = run_rehull("build", "a.c", "-o", "a.so");
    assert_contains(outcome.err, "a.c:2:1: error");
    cr_assert(!strstr(outcome.err, "expansion of macro"), "%s", outcome.err);
}

Test(build, replaces_the_file_and_warns_if_it_is_no_plugin)
{
    write_file("a.c", "int plain;\n");
    write_file("a.so", "old");
    cr_assert(link("a.so", "in use") == 0);
    Outcome outcome = run_rehull("build", "a.c", "-o", "a.so");
    cr_assert(outcome.status == 0);
    assert_contains(outcome.err, "will not load");
    cr_assert_str_eq(read_file("in use", NULL), "old");
}

Test(build, refuses_bad_usage)
{
    write_file("two/a.c", PLUGIN);
    write_file("two/b.c", PLUGIN);
    write_file("notes.txt", "");
    const char *const cases[][4] = {
        {"-o FILE", "two/a.c"},
        {"No such file", "missing.c", "-o", "a.so"},
        {"not a C or C++ source", "notes.txt", "-o", "a.so"},
        {"2 plugins", "two", "-o", "a.so"},
        {"a source's place", "two/a.c", "-o", "two/b.c"},
        {"regular file", "two/a.c", "-o", "two"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Outcome outcome = run_rehull("build", cases[i][1], cases[i][2], cases[i][3]);
        cr_assert(outcome.status == 2, "%s", outcome.err);
        assert_contains(outcome.err, cases[i][0]);
    }
}

Test(build, a_signal_stops_the_compiler_and_leaves_nothing)
{
    write_file("slow", "#!/bin/sh\necho $$ > pid.new && mv pid.new pid && exec sleep 600\n");
    cr_assert(chmod("slow", 0755) == 0);
    setenv("CC", "./slow", true);
    write_file("out/a.c", "");
    Live *build = live_spawn(REHULL_PROGRAM, "build", "out/a.c", "-o", "out/a.so");
    await_condition(access("pid", F_OK) == 0);
    live_signal(build, SIGTERM);
    cr_assert(live_wait(build) == 128 + SIGTERM);
    cr_assert(kill((pid_t)strtol(read_file("pid", NULL), NULL, 10), 0) == -1);
    cr_assert_str_eq(run_program("ls", "-A", "out").out, "a.c\n");
}
