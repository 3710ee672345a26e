// What a fault, or a jump, leaves behind on the stack and in the C library.
#include "support/search.h"
#include "support/story.h"

#include <pthread.h>
#include <unistd.h>

TestSuite(aftermath, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char writer[] = SOURCE(
    RH_PLUGIN("writer", "1.0.0");
    RH_STRUCT(Address, (uint64_t, of));
    static bool spoil(rh_world *w, const Address *stream)
    {
        const char *volatile bad = (const char *)8;
        flockfile((FILE *)stream->of);
        return fwrite(bad, 1, 16, (FILE *)stream->of);
    }
    RH_COMMAND(spoil, "spoil", "", Address);
);
// clang-format on

static void *try_to_lock(void *stream)
{
    if (ftrylockfile(stream) != 0)
        return NULL;
    funlockfile(stream);
    return stream;
}

Test(aftermath, a_fault_inside_stdio_leaves_no_stream_locked)
{
    TestHost *host = test_host((rh_host_options){0});
    const char *plugin = story_plugin("writer", writer);
    FILE *streams[] = {fopen("file", "w"), stdout};
    for (size_t i = 0; i < LENGTH(streams); i++) {
        test_load(host, plugin);
        test_fail(host, "fault", "writer:spoil %ju", (uintmax_t)(uintptr_t)streams[i]);
        pthread_t other;
        void *locked = NULL;
        cr_assert(pthread_create(&other, NULL, try_to_lock, streams[i]) == 0);
        pthread_join(other, &locked);
        cr_assert_eq(locked, streams[i], "stream %zu", i);
    }
    fclose(streams[0]);
    test_host_destroy(host);
}

// clang-format off
static const char flood[] = SOURCE(
    RH_PLUGIN("flood", "1.0.0");
    RH_COMPONENT(Cell, "flood:cell", (int, n, 7));
    int gettid(void);
    static int deeper(int depth)
    {
        char path[600000];
        snprintf(path, sizeof path, "%0900d", depth);
        return deeper(depth + 1) + path[depth % 100];
    }
    static volatile bool tried;
    static void work(rh_batch *b)
    {
        while (gettid() == atoi(getenv("HOST_THREAD")) && !tried)
            usleep(100);
        if (gettid() != atoi(getenv("HOST_THREAD"))) {
            tried = true;
            deeper(0);
        }
    }
    RH_SYSTEM(work, RH_PHASE_TICK, RH_READ(Cell), RH_PARALLEL);
    static bool start(rh_world *w, rh_load_reason r) { return rh_spawn_many(w, 4000, NULL, (Cell)); }
    RH_ON_LOAD(start);
);
// clang-format on

Test(aftermath, a_large_frame_does_not_step_over_the_end_of_a_workers_stack)
{
    TestHost *host = test_host((rh_host_options){.threads = 4, .budget_ms = RH_HOST_NONE});
    setenv("HOST_THREAD", formatted("%d", gettid()), true);
    test_load(host, story_plugin("flood", flood, "-fno-stack-clash-protection"));
    test_run(host, "tick");
    assert_contains(test_take_log(host), ": stack overflow");
    test_host_destroy(host);
}

Test(aftermath, sources_are_compiled_to_catch_an_overrun_of_the_stack)
{
    if (getpagesize() > 4096)
        skip_under_emulation("with large pages, qemu does not tell where the main stack is");
    skip_under_sanitizers(); // Their memset finds it first.
    write_file("names.c",
               "#include <rehull/plugin.h>\n"
               "#include <string.h>\n"
               "RH_PLUGIN(\"names\", \"1.0.0\");\n"
               "RH_STRUCT(Size, (int, n));\n"
               "static bool copy(rh_world *w, const Size *size) {\n"
               "    char s[16] = {0}; memset(s, 'x', size->n); return !rh_find(w, s); }\n"
               "RH_COMMAND(copy, \"copy\", \"\", Size);\n"
               "static bool huge(rh_world *w, const Size *size) {\n"
               "    volatile char grid[size->n]; grid[0] = 1; return w && grid[0]; }\n"
               "RH_COMMAND(huge, \"huge\", \"\", Size);\n");
    TestHost *host = test_host((rh_host_options){0});
    // The longer one reaches far past the function's own frame.
    for (int size = 40; size <= 4000; size *= 100) {
        test_load(host, "names.c");
        test_run(host, "names:copy 15");
        const char *report = test_fail(host, "fault", "names:copy %d", size);
        report = formatted("%s%s", report, test_take_log(host));
        assert_contains(report, "fault in command 'copy'");
        assert_contains(report, "stack smashed: a write went past the end of a local array");
    }
    test_load(host, "names.c");
    test_fail(host, "fault", "names:huge 2000000000");
    assert_contains(test_take_log(host), "names.c:9: stack overflow");
    test_host_destroy(host);
}

// clang-format off
static const char leaper[] = "#include <setjmp.h>\n" SOURCE(
    RH_PLUGIN("leaper", "1.0.0");
    RH_TAG(Mark, "leaper:mark");
    RH_EVENT(Ping, "leaper:ping", (int, depth));
    static jmp_buf out;
    static bool inner(rh_world *w, rh_entity e, Ping *ping)
    {
        if (ping->depth)
            rh_emit(w, 0, Ping, &(Ping){ping->depth - 1});
        longjmp(out, 1);
    }
    RH_ON_EVENT(inner, Ping);
    static int descend(int depth)
    {
        volatile char room[1000] = {0};
        return depth ? descend(depth - 1) + room[0] : *(volatile int *)8;
    }
    static bool outer(rh_world *w, const Ping *way)
    {
        rh_spawn_with(w, (Mark));
        for (volatile int i = 0; i < (way->depth ? 1 : 200); i++)
            if (!setjmp(out))
                rh_emit(w, 0, Ping, &(Ping){way->depth ? 2 : 0}), SAY(w, "it came back");
        void (*volatile nowhere)(void) = NULL;
        switch (way->depth) {
        case 1: return descend(0);
        case 2: return descend(100);
        case 3: nowhere();
        case 4: exit(1);
        case 5: for (;;) {}
        }
        return true;
    }
    RH_COMMAND(outer, "outer", "", Ping);
);
// clang-format on

Test(aftermath, a_fault_after_a_jump_out_of_nested_callbacks_is_the_callers)
{
    TestHost *host = test_host((rh_host_options){.budget_ms = 300});
    const char *plugin = story_plugin("leaper", leaper);
    for (int way = 1; way <= 5; way++) {
        test_load(host, plugin);
        test_fail(host, "fault", "leaper:outer %d", way);
        const char *log = test_take_log(host);
        assert_contains(log, "fault in command 'outer'");
        cr_assert_eq(count_in(log, "fault in"), 1, "%s", log);
        assert_result(host, "count leaper:mark", "0");
    }
    test_load(host, plugin);
    // More jumps than callbacks may nest.
    test_run(host, "leaper:outer 0");
    cr_assert_str_eq(said_in(test_take_log(host)), "");
    test_run(host, "tick");
    assert_result(host, "count leaper:mark", "1");
    test_host_destroy(host);
}
