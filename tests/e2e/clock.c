// `rehull run`: its clock, and what a tick costs.
#include "support/counter.h"
#include "support/live.h"

#include <stdlib.h>

TestSuite(clock, .init = scratch_enter, .fini = scratch_leave);

static json_int_t count_of(Live *host)
{
    return json_integer_value(json_object_get(live_json(host, "get one counter:count"), "value"));
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

Test(clock, the_rate_sets_dt_and_flat_out_still_serves)
{
    compile_counter("");
    Live *host = live_start("--rate", "200", "--paused", "counter.so");
    cr_assert_eq(count_of(host), 0);
    live_do(host, "resume");
    await_condition(count_of(host) > 2);
    live_do(host, "expect one counter:count {\"dt\": 0.005}");
    live_quit(host);

    host = live_start("--rate", "0", "counter.so");
    await_condition(count_of(host) > 10000);
    live_do(host, "expect one counter:count {\"dt\": %.9g}", 1.0 / 60);
    live_do(host, "pause");
    json_int_t count = count_of(host);
    live_do(host, "tick 5");
    cr_assert_eq(count_of(host), count + 5);
    live_quit(host);
}

Test(clock, a_host_that_cannot_keep_its_rate_names_the_slowest_system_once)
{
    compile_counter(SOURCE(static void dawdle(rh_batch * batch) {
        (void)batch;
        extern int usleep(unsigned);
        usleep(30000);
    } RH_SYSTEM(dawdle, RH_PHASE_TICK);));
    Outcome outcome =
        run_rehull("run", "--socket", "s", "--rate", "500", "--ticks", "20", "counter.so");
    cr_assert_eq(outcome.status, 0);
    cr_assert_eq(occurrences(outcome.err, "cannot keep the rate of 500"), 1, "%s", outcome.err);
    assert_contains(outcome.err, "the slowest system is counter:dawdle");
}

// The calls of the host's own thread. Ticks 100 and 150 each call getppid.
static const char *trace_steady_ticks(const char *rate)
{
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1); // The leak checker needs ptrace for itself.
    Outcome outcome = run_program("strace",
                                  "-o",
                                  "trace",
                                  REHULL_PROGRAM,
                                  "run",
                                  "--socket",
                                  "s",
                                  "--rate",
                                  rate,
                                  "--ticks",
                                  "160",
                                  "counter.so");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    const char *first = strstr(read_file("trace", NULL), "\ngetppid(");
    const char *last = first ? strstr(first + 1, "\ngetppid(") : NULL;
    cr_assert(last);
    first = strchr(first + 1, '\n');
    return formatted("%.*s", (int)(last - first), first);
}

Test(clock, a_steady_tick_makes_no_system_call_but_the_wait)
{
    if (run_program("sh", "-c", "strace -o /dev/null true").status != 0)
        cr_skip_test("strace is missing, or may not trace here");
    compile_counter(SOURCE(static void mark(rh_batch * batch) {
        extern int getppid(void);
        if (rh_tick(batch->world) == 100 || rh_tick(batch->world) == 150)
            getppid();
    } RH_SYSTEM(mark, RH_PHASE_TICK);));
    for (const char *const *rate = WORDS("200", "0"); *rate; rate++) {
        const char *trace = trace_steady_ticks(*rate);
        // Reading the clock is a system call only where the kernel has no faster way.
        size_t calls = occurrences(trace, "\n") - occurrences(trace, "\nclock_gettime(");
        cr_assert(calls == occurrences(trace, "\nppoll(") && calls <= 50, "%s", trace);
    }
}

Test(clock, a_steady_tick_allocates_nothing)
{
    if (*SANITIZERS)
        cr_skip_test("the sanitizer has the allocator");
    compile_plugin("tally",
                   "#define COUNTED(name, parameters, arguments) void *__libc_##name parameters; "
                   "void *name parameters { tally++; return __libc_##name arguments; }\n"
                   "__attribute__((tls_model(\"initial-exec\"))) static __thread int tally;\n"
                   "int allocations(void) { return tally; }\n"
                   "COUNTED(malloc, (size_t a), (a))\n"
                   "COUNTED(calloc, (size_t a, size_t b), (a, b))\n"
                   "COUNTED(realloc, (void *a, size_t b), (a, b))\n");
    compile_counter(SOURCE(static void mark(rh_batch * batch) {
        extern int allocations(void);
        static int before;
        if (rh_tick(batch->world) == 100)
            before = allocations();
        if (rh_tick(batch->world) == 200 && before)
            rh_log(batch->world, RH_LOG_INFO, "made %d allocations", allocations() - before);
    } RH_SYSTEM(mark, RH_PHASE_TICK);));
    setenv("LD_PRELOAD", formatted("./tally.so %s", getenv("LD_PRELOAD") ?: ""), 1);
    Outcome outcome =
        run_rehull("run", "--socket", "s", "--rate", "1000", "--ticks", "200", "counter.so");
    assert_contains(outcome.err, "made 0 allocations");
}

Test(clock, a_paused_host_sleeps_without_a_timeout)
{
    Live *host = live_start("--paused", compile_counter(""));
    live_do(host, "tick");
    const char *status = formatted("/proc/%d/status", live_host_pid(host));
    // It has not woken once while we took twenty naps.
    const char *switches = "";
    for (int64_t deadline = live_deadline(), naps = 0; naps < 20; naps++) {
        cr_assert(live_pause(deadline), "it keeps waking");
        const char *now = read_file(status, NULL);
        if (!strstr(now, "State:\tS") || strcmp(switches, strstr(now, "\nvoluntary_ctxt")) != 0)
            naps = 0;
        switches = strstr(now, "\nvoluntary_ctxt");
    }
    live_quit(host);
}
