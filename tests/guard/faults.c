// Each fault in each kind of callback, twice in a row.
#include "support/search.h"
#include "support/story.h"

#include <unistd.h>

TestSuite(faults, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// The environment says where and how it faults. Each fault has a line of its own, from line 2.
static const char victim[] =
    "static int deeper(volatile char *above) { volatile char room[512]; room[0] = *above; return "
    "deeper(room) + room[1]; }\n"
    "static void null() { *(volatile int *)8 = 1; }\n"
    "static void divide() { volatile int zero = 0; volatile int one = 7; zero = one / zero; }\n"
    "static void aborts() { abort(); }\n"
    "static void asserts() { assert(!getenv(\"HOW\")); }\n"
    "static void overflow() { char start = 0; deeper(&start); }\n"
    "static void throws() { throw std::runtime_error(\"out of cheese\"); }\n"
    "static void exits() { exit(3); }\n"
    "static void hang() { for (volatile int i = 0;; i = i + 0) {} }\n"
    "static void wild() { void (*volatile nowhere)() = NULL; nowhere(); }\n"
    // clang-format off
    SOURCE(
        RH_PLUGIN("victim", "1.0.0");
        RH_COMPONENT(Seen, "victim:seen", (int, n));
        RH_COMPONENT(Shape, "victim:shape", (SHAPE, n));
        RH_TAG(Litter, "victim:litter");
        RH_EVENT(Ping, "victim:ping", (int, n));
        RH_SERVICE(Ask, "victim:ask", (int, n));
        static bool trip(rh_world *w, const char *place) {
            void (*const ways[])() = {null, divide, aborts, asserts, overflow, throws, exits, hang, wild};
            if (!getenv("WHERE") || strcmp(getenv("WHERE"), place) != 0)
                return true;
            if (w)
                rh_spawn_with(w, (Litter));
            ways[atoi(getenv("HOW"))]();
            return true;
        }
        static void in_timer(rh_world *w, rh_entity) { trip(w, "in_timer"); }
        RH_TIMER(in_timer);
        static void in_task(rh_world *w, const int *) { trip(w, "in_task"); }
        RH_TASK(in_task, int);
        static void in_enter(rh_batch *b, rh_cause) { trip(b->world, "in_enter"); }
        RH_ON_ENTER(in_enter, RH_READ(Seen));
        static void in_leave(rh_batch *b, rh_cause) { trip(b->world, "in_leave"); }
        RH_ON_LEAVE(in_leave, RH_READ(Seen));
        static void in_change(rh_world *w, rh_entity, const Seen *, const Seen *) { trip(w, "in_change"); }
        RH_ON_CHANGE(in_change, Seen);
        static bool in_handler(rh_world *w, rh_entity, Ping *) { return trip(w, "in_handler"); }
        RH_ON_EVENT(in_handler, Ping);
        static bool in_service(rh_world *w, Ask *) { return trip(w, "in_service"); }
        RH_PROVIDE(in_service, Ask);
        static bool in_command(rh_world *w) { return trip(w, "in_command"); }
        RH_COMMAND(in_command, "in_command", "");
        static bool in_convert(const rh_old *, Shape *) { return trip(NULL, "in_convert"); }
        RH_CONVERT(in_convert, Shape);
        static void in_system(rh_batch *b) { trip(b->world, "in_system"); }
        RH_SYSTEM(in_system, RH_PHASE_PRE_TICK);
        static void in_parallel(rh_batch *b) { trip(b->world, "in_parallel"); }
        RH_SYSTEM(in_parallel, RH_PHASE_PRE_TICK, RH_READ(Shape), RH_PARALLEL);
        static void in_unload(rh_world *w) { trip(w, "in_unload"); }
        RH_ON_UNLOAD(in_unload);
        static void in_world(rh_world *w, rh_load_reason) { trip(w, "in_world"); }
        RH_ON_WORLD(in_world);
        static bool in_load(rh_world *w, rh_load_reason reason) {
            rh_add(w, rh_named(w, "shaped"), Shape);
            return reason == RH_LOAD_RESUMED || trip(w, "in_load");
        }
        RH_ON_LOAD(in_load);
        static void provoke(rh_batch *b) {
            rh_world *w = b->world;
            int n = 0;
            Ping ping = {0};
            Ask ask = {0};
            rh_entity seen = rh_find(w, "seen");
            if (!seen)
                rh_add(w, rh_named(w, "seen"), Seen);
            else if (++rh_get_mut(w, seen, Seen)->n == 2)
                rh_destroy(w, seen);
            rh_start_timer(w, in_timer, 0, 1, 0);
            rh_post(w, in_task, &n);
            rh_emit(w, 0, Ping, &ping);
            rh_call(w, Ask, &ask);
        }
        RH_SYSTEM(provoke, RH_PHASE_TICK);
    );

static const char bystander[] = SOURCE(
    RH_PLUGIN("bystander", "1.0.0");
    RH_COMPONENT(Count, "bystander:count", (uint64_t, ticks));
    static void count(rh_batch *b) { rh_singleton_mut(b->world, Count)->ticks++; }
    RH_SYSTEM(count, RH_PHASE_POST_TICK);
);
// clang-format on

typedef struct Way {
    const char *cause;
    int line;
} Way;

enum {
    HANG = 7
};

static const Way ways[] = {
    {"bad pointer 0x8", 2},
    {"division by zero", 3},
    {"abort", 4},
    {"failed assert", 5},
    {"stack overflow", 1},
    {"uncaught C++ exception std::runtime_error: out of cheese", 7},
    {"called exit(3)", 8},
    [HANG] = {"ran past its budget of 150 ms", 9},
    {"bad pointer 0x0", 10},
};

static const char *const places[] = {"in_system",
                                     "in_parallel",
                                     "in_timer",
                                     "in_task",
                                     "in_enter",
                                     "in_leave",
                                     "in_change",
                                     "in_handler",
                                     "in_service",
                                     "in_command",
                                     "in_unload",
                                     "in_load",
                                     "in_world",
                                     "in_convert"};

static void provoke(TestHost *host, const char *place, const char *same, const char *reshaped)
{
    if (strcmp(place, "in_command") == 0)
        test_fail(host, "fault", "victim:in_command");
    else if (strcmp(place, "in_unload") == 0)
        test_load(host, same);
    else if (strcmp(place, "in_convert") == 0)
        test_fail(host, "load_failed", "load %s", reshaped);
    else if (strcmp(place, "in_load") == 0 || strcmp(place, "in_world") == 0)
        test_fail(host, "load_failed", "load %s", same);
    test_run(host, "tick 4");
}

static const char *build_victim(const char *name, const char *shape)
{
    const char *source = formatted("#include <assert.h>\n#include <rehull/plugin.h>\n#include "
                                   "<stdexcept>\n#include <string.h>\n#line 1\n%s",
                                   victim);
    const char *file = formatted("%s.c", name);
    const char *output = formatted("./%s.so", name);
    write_file(file, source);
    Outcome outcome = run_program("c++",
                                  "-xc++",
                                  "-shared",
                                  "-fPIC",
                                  "-g",
#if defined(__aarch64__) // As the host compiles.
                                  "-fsanitize=integer-divide-by-zero",
                                  "-fsanitize-undefined-trap-on-error",
#endif
                                  "-I",
                                  SOURCE_DIR "/sdk/include",
                                  shape,
                                  file,
                                  "-o",
                                  output);
    cr_assert(outcome.status == 0, "%s", outcome.err);
    return output;
}

static void try_ways(size_t first, size_t end, size_t place_count)
{
    const char *same = build_victim("victim", "-DSHAPE=int");
    const char *reshaped = build_victim("reshaped", "-DSHAPE=float");
    TestHost *host = test_host(
        (rh_host_options){.budget_ms = first == HANG ? 150 : 0, .probation_ticks = RH_HOST_NONE});
    test_load(host, story_plugin("bystander", bystander));
    size_t ticks = 0;
    for (size_t way = first; way < end; way++) {
        for (size_t step = 0; step < 2 * place_count; step++) {
            const char *place = places[step / 2];
            unsetenv("WHERE");
            test_load(host, same);
            test_take_log(host);
            setenv("WHERE", place, 1);
            setenv("HOW", formatted("%zu", way), 1);
            provoke(host, place, same, reshaped);
            ticks += 4;

            const char *log = test_take_log(host);
            assert_contains(log, "error: victim: fault in ");
            assert_contains(log, formatted("'%s' at ", place));
            assert_contains(log, formatted(".c:%d: ", ways[way].line));
            assert_contains(log, ways[way].cause);
            assert_contains(log, "backtrace:");
            assert_result(host, "count victim:litter", "0");
            test_run(host, "expect singletons bystander:count {\"ticks\": %zu}", ticks);
        }
    }
    unsetenv("WHERE");
    test_host_destroy(host);
}

Test(faults, every_crash_in_every_callback_is_contained)
{
    if (getpagesize() > 4096)
        skip_under_emulation("with large pages, qemu does not tell where the main stack is");
    try_ways(0, HANG, LENGTH(places));
}

Test(faults, a_hang_in_every_callback_is_ended)
{
    try_ways(HANG, HANG + 1, LENGTH(places));
}

Test(faults, a_call_through_a_null_pointer_names_its_caller)
{
    try_ways(HANG + 1, HANG + 2, 1);
}
