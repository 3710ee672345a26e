// What cannot be recovered ends the process with a last message that says why.
#include "support/live.h"
#include "support/search.h"
#include "support/story.h"

TestSuite(fatal, .init = scratch_enter, .fini = scratch_leave);

// clang-format off
static const char wrecker[] = "#include <err.h>\n" SOURCE(
    RH_PLUGIN("wrecker", "1.0.0");
    RH_TAG(Junk, "wrecker:junk");
    static void *crash(void *unused) { return *(void *volatile *)8; }
    static void *quit(void *unused) { exit(0); }
    static void on_thread(void *(*run)(void *))
    {
        pthread_t thread;
        pthread_create(&thread, NULL, run, NULL);
        pthread_join(thread, NULL);
    }
    // Spoils the links of a free chunk, which malloc follows with its lock held.
    static void spoil_heap(void)
    {
        void *volatile chunks[8];
        for (int i = 0; i < 8; i++)
            chunks[i] = malloc(50000);
        free(chunks[6]);
        memset(chunks[6], 8, 32);
    }
    static void wreck(rh_batch *b) { DEED; }
    RH_SYSTEM(wreck, RH_PHASE_TICK);
);
// clang-format on

static void assert_fatal(const char *deed, const char *message)
{
    const char *plugin = story_plugin("wrecker", wrecker, formatted("-DDEED=%s", deed));
    Outcome outcome = run_rehull("run", "--ticks", "2", "--budget", "0", plugin);
    cr_assert_neq(outcome.status, 0, "%s", outcome.err);
    const char *last = strstr(outcome.err, "rehull: fatal: ");
    // An emulator adds lines of its own.
    cr_assert(last && count_in(last, "\n") - count_in(last, "\nqemu: ") == 1, "%s", outcome.err);
    assert_contains(last, message);
}

Test(fatal, a_fault_on_a_plugins_own_thread)
{
    skip_under_sanitizers(); // Their handler has the last word.
    assert_fatal("on_thread(crash)", "on a plugin's own thread");
}

Test(fatal, exit_on_a_plugins_own_thread)
{
    assert_fatal("on_thread(quit)", "on a plugin's own thread");
}

Test(fatal, exit_inside_a_library)
{
    skip_under_sanitizers();
    assert_fatal("errx(1, \"no\")", "wrecker:wreck called a library that ended the process");
}

Test(fatal, the_end_of_the_hosts_thread)
{
    skip_under_sanitizers();
    assert_fatal("pthread_exit(NULL)", "wrecker:wreck ended the host's thread");
}

Test(fatal, a_jump_out_of_malloc)
{
    skip_under_sanitizers();
    assert_fatal("spoil_heap(); *(void *volatile[]){0} = malloc(60000)",
                 "wrecker:wreck faulted inside malloc or free and left the heap locked");
}

Test(fatal, a_corrupted_heap_that_the_host_trips_over)
{
    skip_under_sanitizers();
    assert_fatal("spoil_heap(); rh_spawn_many(b->world, 3000, NULL, (Junk))",
                 "a plugin has probably corrupted memory");
}
