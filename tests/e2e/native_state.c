// Kept pointers, the unload hook's reason, and the recipes of docs/native-state.md.
#include "support/live.h"
#include "support/story.h"

TestSuite(native_state, .init = scratch_enter, .fini = scratch_leave, .timeout = 300);

// clang-format off
static const char keeper[] = SOURCE(
    RH_PLUGIN(NAME, "1.0.0");
    static bool start(rh_world *w, rh_load_reason reason)
    {
        intptr_t loads = (intptr_t)rh_kept(w, "loads") + 1;
        CHECK(w, loads > 1 || rh_last_error(w) == RH_ERROR_NOT_FOUND);
        CHECK(w, rh_keep(w, "loads", (void *)loads) && !rh_why_unloading(w));
        CHECK(w, rh_keep(w, "brief", w) && rh_keep(w, "brief", NULL) && !rh_kept(w, "brief"));
        SAY(w, NAME " load %d", (int)loads);
        return !getenv("REFUSE") || reason == RH_LOAD_RESUMED;
    }
    RH_ON_LOAD(start);
    static void stop(rh_world *w)
    {
        static const char *const reasons[] = {
            [RH_UNLOAD_RELOAD] = "reload", [RH_UNLOAD_REMOVED] = "removed",
            [RH_UNLOAD_REWIND] = "rewind", [RH_UNLOAD_END] = "end"};
        SAY(w, NAME " %s", reasons[rh_why_unloading(w)]);
    }
    RH_ON_UNLOAD(stop);
);
// clang-format on

#define assert_said(host, expected)                       \
    do {                                                  \
        const char *said_ = said_in(test_take_log(host)); \
        cr_assert_str_eq(said_, expected, "%s", said_);   \
    } while (0)

Test(native_state, a_kept_pointer_lasts_as_long_as_its_plugin_is_loaded)
{
    TestHost *host = test_host((rh_host_options){0});
    const char *a = story_plugin("a", keeper, "-DNAME=\"a\"");
    const char *b = story_plugin("b", keeper, "-DNAME=\"b\"");
    test_load(host, a);
    test_load(host, a);
    test_run(host, "rollback a");
    assert_said(host, "a load 1; a reload; a load 2; a reload; a load 3");

    setenv("REFUSE", "", true);
    test_fail(host, "load_failed", "load %s", a);
    test_fail(host, "load_failed", "load %s", b);
    unsetenv("REFUSE");
    assert_said(host, "a reload; a load 4; a load 5; b load 1");

    test_run(host, "checkpoint mark");
    test_run(host, "rewind checkpoint mark");
    assert_said(host, "a rewind; a load 6");
    test_load(host, b);
    test_run(host, "rewind load");
    assert_said(host, "b load 1; b removed; a rewind; a load 7");

    test_run(host, "unload a");
    test_load(host, a);
    test_host_destroy(host);
    assert_said(host, "a removed; a load 1; a end");
}

Test(native_state, the_thread_recipe_stops_and_starts_its_thread)
{
    Live *host = live_start("--no-watch", SOURCE_DIR "/sdk/examples/thread");
    live_await(host, "expect count ticker:load 1");
    for (int i = 0; i < 2; i++) {
        live_do(host, "load %s/sdk/examples/thread/ticker.c", SOURCE_DIR);
        live_do(host, "remove singletons ticker:load");
        live_await(host, "expect count ticker:load 1");
    }
    live_quit(host);
    cr_assert_not(strstr(live_log(host), "error"), "%s", live_log(host));
}

Test(native_state, the_lua_recipe_keeps_its_variables_until_a_rewind)
{
    Live *host = live_start("--paused", "--no-watch", SOURCE_DIR "/sdk/examples/lua");
    live_do(host, "script:run \"bonus = 5\"");
    assert_contains(live_do(host, "script:run \"return award(bonus)\""), "5");
    live_do(host, "checkpoint five");
    live_do(host, "load %s/sdk/examples/lua/script.c", SOURCE_DIR);
    assert_contains(live_do(host, "script:run \"return award(bonus)\""), "10");
    assert_contains(live_error(host, "script:run \"award('many')\""), "number expected");
    live_do(host, "rewind checkpoint five");
    assert_contains(live_do(host, "script:run \"return tostring(bonus) .. award(1)\""), "nil6");
    live_quit(host);
}
