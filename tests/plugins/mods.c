// Systems that replace others, and systems that are switched off.
#include "support/live.h"
#include "support/story.h"

TestSuite(mods, .init = scratch_enter, .fini = scratch_leave);

// A system that says its name. One called "crashes" then faults.
#define SYSTEM(name, ...)                                                 \
    "static void " #name "(rh_batch *b) { SAY(b->world, \"" #name "\"); " \
    "if (getenv(\"CRASH_" #name "\")) abort(); }"                         \
    "RH_SYSTEM(" #name ", " #__VA_ARGS__ ");"

static const char *plugin(const char *name, const char *systems)
{
    return story_plugin(name, formatted("RH_PLUGIN(\"%s\", \"1.0.0\"); %s", name, systems));
}

static const char *game(void)
{
    return plugin("game",
                  SYSTEM(aim, RH_PHASE_TICK) SYSTEM(move, RH_PHASE_TICK)
                      SYSTEM(hit, RH_PHASE_TICK));
}

static const char *fast(void)
{
    return plugin("mod",
                  SYSTEM(dash, RH_PHASE_TICK, RH_REPLACES("game:move"))
                      SYSTEM(glow, RH_PHASE_TICK));
}

#define assert_tick(host, expected)   \
    do {                              \
        test_run(host, "tick");       \
        assert_heard(host, expected); \
    } while (0)

static json_t *system_stats(TestHost *host, const char *name)
{
    return json_find(json_object_get(test_run(host, "stats"), "systems"), "name", name);
}

Test(mods, a_replacement_runs_in_the_systems_place_until_it_is_unloaded_off_or_suspended)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, fast());
    assert_tick(host, "dash; glow");
    test_load(host, game());
    assert_tick(host, "aim; dash; hit; glow");
    assert_json(system_stats(host, "game:move"),
                "{'state': 'replaced', 'replaced_by': 'mod:dash'}");
    test_load(host, "game.so");
    assert_tick(host, "aim; dash; hit; glow");

    test_run(host, "switch-off mod:dash");
    assert_tick(host, "aim; move; hit; glow");
    test_run(host, "switch-on mod:dash");
    test_run(host, "unload mod");
    assert_tick(host, "aim; move; hit");

    test_load(host, "mod.so");
    setenv("CRASH_dash", "", true);
    test_run(host, "tick");
    assert_contains(test_take_log(host), "mod: suspended");
    assert_json(system_stats(host, "game:move"), "{'state': 'running', 'replaced_by': null}");
    assert_json(system_stats(host, "mod:dash"), "{'state': 'suspended'}");
    assert_tick(host, "aim; move; hit");
    unsetenv("CRASH_dash");
    test_load(host, "mod.so");
    assert_tick(host, "aim; dash; hit; glow");
    test_host_destroy(host);
}

Test(mods, two_that_replace_one_system_are_refused_but_one_may_replace_the_other)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, game(), fast());
    const char *rival = plugin("rival", SYSTEM(fly, RH_PHASE_TICK, RH_REPLACES("game:move")));
    const char *cause = "mod:dash and rival:fly both replace game:move";
    assert_contains(test_fail(host, "refused", "load %s", rival), cause);
    test_take_log(host);
    write_file("mod.json", run_rehull("inspect", "--json", "mod.so").out);
    Outcome checked = run_rehull("check", "mod.json", rival);
    cr_assert_eq(checked.status, 3);
    assert_contains(formatted("%s%s", checked.out, checked.err), cause);

    test_load(host, plugin("addon", SYSTEM(warp, RH_PHASE_TICK, RH_REPLACES("mod:dash"))));
    assert_tick(host, "aim; warp; hit; glow");
    test_run(host, "switch-off addon:warp");
    assert_tick(host, "aim; dash; hit; glow");
    const char *circle = plugin("game", SYSTEM(move, RH_PHASE_TICK, RH_REPLACES("addon:warp")));
    assert_contains(test_fail(host, "refused", "load %s", circle), "in a circle");
    test_host_destroy(host);
}

Test(mods, others_are_ordered_against_the_place_unless_it_has_an_order_or_a_phase_of_its_own)
{
    TestHost *host = test_host((rh_host_options){0});
    const char *before =
        plugin("zoo", SYSTEM(feed, RH_PHASE_TICK, RH_BEFORE("mod:dash"), RH_AFTER("game:aim")));
    test_load(host, game(), fast(), before);
    assert_tick(host, "aim; hit; glow; feed; dash");
    test_run(host, "unload zoo");
    test_load(host,
              plugin("mod",
                     SYSTEM(late, RH_PHASE_TICK, RH_REPLACES("game:aim"), RH_AFTER("game:hit"))
                         SYSTEM(early,
                                RH_PHASE_PRE_TICK,
                                RH_REPLACES("game:move"),
                                RH_REPLACES("game:mvoe"))));
    assert_contains(test_take_log(host),
                    "warning: mod:early replaces nothing, because 'game' has no system 'mvoe'");
    assert_tick(host, "early; hit; late");
    const char *vague = plugin("vague", SYSTEM(all, RH_PHASE_TICK, RH_REPLACES("game")));
    assert_contains(test_fail(host, "bad_plugin", "load %s", vague), "plugin:system");
    test_host_destroy(host);
}

Test(mods, a_system_stays_off_through_reloads_and_rewinds)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, game());
    test_run(host, "checkpoint on");
    assert_contains(test_fail(host, "not_found", "switch-off game:mvoe"), "game:move");
    assert_contains(json_line(test_run(host, "complete \"switch-off game:m\"")), "game:move");
    test_run(host, "switch-off game:move");
    test_run(host, "switch-off game:move");
    assert_json(system_stats(host, "game:move"), "{'state': 'off', 'time_us': 0}");
    assert_tick(host, "aim; hit");
    test_load(host, "game.so");
    assert_tick(host, "aim; hit");
    test_run(host, "rewind checkpoint on");
    test_take_log(host);
    assert_tick(host, "aim; hit");
    test_run(host, "unload game");
    test_run(host, "switch-on game:move");
    test_load(host, "game.so");
    assert_tick(host, "aim; move; hit");
    test_host_destroy(host);
}

Test(mods, a_system_stays_off_through_a_restart_but_not_in_a_save)
{
    Live *host = live_start("--paused", "--save", "world.save", game());
    live_do(host, "switch-off game:move");
    live_do(host, "restart");
    live_do(host, "tick");
    live_await_log(host, "> hit");
    cr_assert_null(strstr(live_log(host), "> move"));
    live_quit(host);
    assert_contains(run_rehull("run", "--ticks", "1", "--save", "world.save", "game.so").err,
                    "> move");
}
