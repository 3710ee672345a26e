// Entities that are left out of saves, checkpoints, dumps and the hash, whole.
#include "support/search.h"
#include "support/story.h"

TestSuite(transients, .init = scratch_enter, .fini = scratch_leave);

// clang-format off
static const char source[] = SOURCE(
    RH_PLUGIN("fx", "1.0.0");
    RH_TAG(Spark, "fx:spark");
    RH_TRANSIENT_ENTITY(Spark);
    RH_COMPONENT(Place, "fx:place", (int, x), (rh_entity, sees), (rh_text, label));
    RH_RELATION(Owner, "fx:owner", RH_DESTROY_WITH_TARGET);
    RH_RELATION(Aim, "fx:aim", RH_REMOVE_WITH_TARGET);
    static void ring(rh_world *w, rh_entity e) { SAY(w, "%s", rh_name_of(w, e)); }
    RH_TIMER(ring);
    static bool arm(rh_world *w) {
        return rh_start_timer(w, ring, rh_find(w, "hero"), 1, 0) &&
               rh_start_timer(w, ring, rh_find(w, "spark"), 1, 0);
    }
    RH_COMMAND(arm, "arm", "");
);
// clang-format on

// Gives the handle of the spark that the hero sees.
static const char *fill(TestHost *host)
{
    test_run(host, "spawn hero {\"fx:place\": {\"x\": 1}}");
    const char *spark =
        json_string_value(test_run(host,
                                   "spawn spark {\"fx:spark\": {}, \"fx:place\": {\"label\": "
                                   "\"hot\"}, \"fx:owner\": {\"target\": \"hero\"}}"));
    test_run(
        host,
        "spawn smoke {\"fx:spark\": {}, \"tag:grey\": {}, \"fx:owner\": {\"target\": \"spark\"}}");
    test_run(host, "make-world other");
    test_run(host, "in other spawn {\"fx:spark\": {}}");
    test_run(host, "set hero fx:place {\"sees\": \"spark\"}");
    test_run(host, "fx:arm");
    return spark;
}

static void assert_only_the_hero_is_left(TestHost *host, const char *spark, const char *hash)
{
    test_take_log(host);
    assert_result(host, "count", "1");
    assert_result(host, "in other count", "0");
    cr_assert_str_eq(test_hash(host), hash);
    test_run(host, "tick");
    assert_heard(host, "hero");
    // Their names and slots are free, and their handles stay dead.
    cr_assert_lt(strtol(json_string_value(test_run(host, "spawn spark")) + 1, NULL, 10), 5);
    test_run(host, "spawn smoke");
    test_run(host, "spawn");
    assert_result(host, "get hero fx:place", formatted("{'sees': '%s'}", spark));
    assert_result(host, formatted("get %s", spark), "null");
}

Test(transients, saves_rewinds_and_dumps_leave_them_out_with_their_names_and_timers)
{
    const char *plugin = story_plugin("fx", source);
    TestHost *host = test_host((rh_host_options){.save_file = "world.save"});
    test_load(host, plugin);
    const char *spark = fill(host);
    const char *hash = test_hash(host);
    test_run(host, "checkpoint lit");
    test_run(host, "save lit.save");
    test_run(host, "dump lit.json");
    assert_result(host, "count", "3");
    cr_assert_null(strstr(json_line(test_run(host, "dump")), "spark"));
    cr_assert_null(strstr(read_file("lit.json", NULL), "spark"));
    test_run(host, "rewind checkpoint lit");
    assert_only_the_hero_is_left(host, spark, hash);
    test_host_destroy(host);

    host = test_host((rh_host_options){.save_file = "lit.save"});
    test_load(host, plugin);
    assert_only_the_hero_is_left(host, spark, hash);

    // Links to one end as if it had been destroyed, and orphans go on marking their entities.
    test_run(host, "set spark fx:spark {}");
    test_run(host, "set hero fx:aim {\"target\": \"spark\"}");
    test_run(host, "set smoke fx:owner {\"target\": \"spark\"}");
    write_file("inline.json", json_line(test_run(host, "dump")));
    test_run(host, "unload fx");
    test_run(host, "checkpoint linked");
    test_run(host, "rewind checkpoint linked");
    assert_result(host, "count", "2");
    assert_result(host, "get hero fx:aim", "null");
    test_run(host, "scene inline.json");
    assert_result(host, "get hero fx:aim", "null");
    test_host_destroy(host);
}

Test(transients, an_entity_is_saved_again_once_it_loses_the_component)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("fx", source));
    test_run(host, "spawn ember {\"fx:spark\": {}, \"fx:place\": {\"x\": 7}}");
    test_run(host, "checkpoint");
    test_run(host, "remove ember fx:spark");
    test_run(host, "checkpoint cold");
    test_run(host, "rewind checkpoint cold");
    assert_result(host, "get ember", "{'fx:place': {'x': 7}}");

    // Here the table stays as it is, and only the option goes.
    test_run(host, "set ember fx:spark {}");
    test_run(host, "checkpoint");
    write_file("plain.txt", source);
    replace_in_file("plain.txt", "RH_TRANSIENT_ENTITY(Spark);", "");
    test_load(host, story_plugin("plain", read_file("plain.txt", NULL)));
    test_run(host, "checkpoint plain");
    test_run(host, "rewind checkpoint plain");
    assert_result(host, "get ember", "{'fx:spark': {}, 'fx:place': {'x': 7}}");
    test_host_destroy(host);
}
