// Debuggers and sanitizers work on code that was reloaded.
#include "support/counter.h"
#include "support/live.h"
#include "support/search.h"
#include "support/story.h"

TestSuite(debugging, .init = scratch_enter, .fini = scratch_leave);

// clang-format off
static const char slow_system[] = SOURCE(
    static int dawdle(int answer) { return usleep(300000) + answer; }
    static void slow(rh_batch *batch) { SAY(batch->world, "%d", dawdle(42)); }
    RH_SYSTEM(slow, RH_PHASE_TICK);
);
// clang-format on

Test(debugging, gdb_stops_in_reloaded_code_and_the_budget_is_off)
{
    skip_under_emulation("gdb is for this machine's programs");
    skip_under_sanitizers(); // LeakSanitizer cannot work in a process that is traced.
    if (run_program("sh", "-c", "gdb -nx -batch -ex run true | grep -q 'exited normally'").status)
        cr_skip_test("gdb is not installed, or may not trace here");
    const char *first = compile_counter("");
    const char *second = story_plugin("slow", formatted("%s %s", COUNTER_SOURCE, slow_system));
    write_file("commands",
               "set debuginfod enabled off\n"
               "set breakpoint pending on\n"
               "break dawdle\n"
               "run\n"
               "backtrace 2\n"
               "continue\n");
    Live *gdb = live_spawn("gdb",
                           "-nx",
                           "-batch",
                           "-x",
                           "commands",
                           "--args",
                           REHULL_PROGRAM,
                           "run",
                           "--paused",
                           "--budget",
                           "50",
                           "--socket",
                           "host.sock",
                           first);
    live_connect(gdb, "host.sock");
    live_do(gdb, "load %s", second);
    live_do(gdb, "tick");
    assert_contains(live_do(gdb, "plugins"), "running");
    live_quit(gdb);
    assert_contains(live_output(gdb), "Breakpoint 1, dawdle (answer=42) at ./slow.c:");
    assert_contains(live_output(gdb), "exited normally");
    cr_assert_str_eq(said_in(live_log(gdb)), "42");
    cr_assert_not(strstr(live_log(gdb), "budget"), "%s", live_log(gdb));
}

// clang-format off
static const char overrun[] = SOURCE(
    static int table[4];
    static bool poke(rh_world *w) { return ++table[rh_tick(w)]; }
    RH_COMMAND(poke, "poke", "");
);
// clang-format on

Test(debugging, a_sanitized_plugin_reloads_in_a_sanitized_host_and_its_mistake_is_found)
{
    if (!strstr(SANITIZERS, "address"))
        cr_skip_test("the build with AddressSanitizer runs this");
    const char *plugin =
        story_plugin("counter", formatted("%s %s", COUNTER_SOURCE, overrun), "-fsanitize=address");
    Live *host = live_start("--paused", "--no-supervisor", plugin);
    for (int tick = 1; tick <= 4; tick++) {
        live_do(host, "load %s", plugin);
        live_do(host, "counter:poke");
        live_do(host, "tick");
    }
    live_do(host, "expect one counter:count {\"value\": 4}");
    run_rehull("ctl", "--socket", live_socket(host), "counter:poke");
    assert_contains(live_await_log(host, "AddressSanitizer"), "global-buffer-overflow");
    live_await_log(host, "in poke");
    cr_assert_neq(live_wait(host), 0);
}

Test(debugging, a_trial_load_runs_rehull_under_valgrind_and_the_dynamic_loader)
{
    skip_under_sanitizers();
    const char *plugin = compile_counter("");
    const char *headers = run_program("readelf", "-l", REHULL_PROGRAM).out;
    const char *loader = search_all(headers, "interpreter: ([^]]+)")[0];
    Outcome outcome = run_program(loader, REHULL_PROGRAM, "run", "--ticks", "1", plugin);
    cr_assert(outcome.status == 0 && !strstr(outcome.err, "warning"), "%s", outcome.err);
    skip_under_emulation("valgrind is for this machine's programs");
    if (run_program("sh", "-c", "command -v valgrind").status)
        cr_skip_test("valgrind is not installed");
    outcome = run_program("valgrind", "--tool=none", REHULL_PROGRAM, "run", "--ticks", "1", plugin);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
}

static void assert_fault_has_its_line(const char *script, const char *path, const char *frame)
{
    Outcome outcome = run_program("sh", "-c", script, "-I" SOURCE_DIR "/sdk/include");
    cr_assert(outcome.status == 0, "%s\n%s", script, outcome.err);
    const char *log = run_rehull("run", "--ticks", "1", path).err;
    cr_expect(search_has(log, "'boom' at .*f\\.c:5: ") && search_has(log, frame),
              "%s\n%s",
              script,
              log);
}

Test(debugging, a_fault_has_its_line_under_lto_and_with_split_debug_information)
{
    skip_under_sanitizers();
    write_file("f.c",
               "#include <rehull/plugin.h>\n"
               "RH_PLUGIN(\"f\", \"1.0.0\");\n"
               "static int *volatile bad = (int *)8;\n"
               "static void inner(void)\n"
               "{ *bad = 1; }\n"
               "static void boom(rh_batch *batch) { inner(); }\n"
               "RH_SYSTEM(boom, RH_PHASE_TICK);\n");
    const char *caller = "#1 boom at .*f\\.c:6$";
    assert_fault_has_its_line("gcc -g -O2 -flto -fPIC -shared \"$0\" f.c -o f.so", "f.so", caller);
    const char *split = "%s -g -O2 -gsplit-dwarf -fPIC -c \"$0\" f.c && gcc -shared f.o -o f.so";
    assert_fault_has_its_line(formatted(split, "gcc"), "f.so", caller);
    assert_fault_has_its_line(formatted(split, "clang"), "f.so", caller);
    assert_fault_has_its_line("rm f.dwo", "f.so", "#0 .* at .*f\\.c:5$");
    assert_fault_has_its_line("gcc -g -O2 -fPIC -shared \"$0\" f.c -o f.so && "
                              "objcopy --only-keep-debug f.so f.debug && "
                              "objcopy --strip-all --add-gnu-debuglink=f.debug f.so",
                              "f.so",
                              caller);
    assert_fault_has_its_line("echo -gsplit-dwarf > compile_flags.txt", "f.c", caller);

    // The debug file of another build would give wrong lines.
    must_run("sh", "-c", "echo 'int other;' | gcc -g -shared -xc - -o f.debug");
    cr_assert_not(search_has(run_rehull("run", "--ticks", "1", "f.so").err, "'boom' at "));
}
