#include "console/game.h"

GAME_SUITE(queries);

Test(queries, count_and_query_find_the_matches)
{
    test_run(host, "spawn {\"game:mana\": {}, \"game:silenced\": {}}");
    test_run(host, "spawn {\"game:place\": {\"x\": 2}, \"tag:rock\": {}}");
    assert_result(host, "count", "3");
    assert_result(host, "count game:mana", "2");
    assert_result(host, "count game:mana !game:silenced # casters", "1");
    assert_result(host, "count \"game:mana !game:silenced\"", "1");
    assert_result(host, "count (game:silenced | tag:rock)", "2");
    assert_result(host, "in holder count", "0");
    assert_result(host,
                  "query game:mana !game:silenced",
                  "[{'name': 'wizard', 'components': {'game:mana': {'value': 20}}}]");
    assert_result(host,
                  "query tag:rock",
                  "[{'name': null, 'components': {'game:place': {'x': 2}}}]");
    assert_result(host, "query game:odd", "[]");

    assert_refused("not_found", "count game:mana !game:silence", "did you mean 'game:silenced'?");
    assert_refused("bad_value", "query (game:mana", "column");
}

Test(queries, pages_cover_the_matches_once_across_tables)
{
    game_spawn_places(7);
    for (int i = 0; i < 4; i++)
        test_run(host, "spawn {\"game:place\": {}, \"tag:t%d\": {}}", i % 3);
    json_t *paged = json_array();
    for (int offset = 0; offset < 15; offset += 3) {
        json_t *page = test_run(host, "page %d 3 game:place", offset);
        assert_json(page, "{'total': 11}");
        json_array_extend(paged, json_object_get(page, "entities"));
    }
    cr_assert(json_equal(paged, test_run(host, "query game:place")));
    json_decref(paged);
    assert_result(host, "page 9007199254740992 5", "{'total': 12, 'entities': []}");
    assert_refused("usage", "page -1 5", "OFFSET must be a whole number");
    assert_refused("limit", "page 0 100001", "LIMIT must be a whole number from 0 to 100000");
}

Test(queries, a_sample_is_evenly_spaced)
{
    game_spawn_places(100);
    json_t *sample = test_run(host, "sample 4 game:place.x game:place.y");
    assert_json(sample, "{'total': 100}");
    for (size_t i = 0; i < 4; i++) {
        json_t *point = json_array_get(json_object_get(sample, "points"), i);
        double x = json_number_value(json_object_get(point, "x"));
        cr_assert_eq((size_t)x / 25, i);
        assert_json(point, formatted("{'y': %g}", -x));
    }
    assert_result(host, "sample 0 game:place.x game:place.y", "{'points': []}");
    test_run(host, "set wizard game:odd {\"path\": [{}, {\"y\": 8}], \"single\": \"NaN\"}");
    test_run(host, "set wizard game:place.old {\"at\": {\"x\": 3}}");
    assert_result(host,
                  "sample 9 game:odd.path[1].y game:place.old.at.x game:mana",
                  "{'total': 1, 'points': [{'x': 8, 'y': 3}]}");
    test_run(host, "set wizard game:mana {\"value\": 0.1}");
    assert_result(host, "sample 9 game:mana.value game:mana.max", "{'points': [{'x': 0.1}]}");
    assert_result(host, "sample 9 game:odd.small game:odd.small !game:mana", "{'total': 0}");
    assert_result(host, "sample 9 game:odd.small game:odd.single", "{'total': 1, 'points': []}");

    assert_refused("usage", "sample 9 game:place game:place.y", "is not KEY.FIELD");
    assert_refused("not_found", "sample 9 game:plaec.x game:place.y", "'game:place'");
    assert_refused("bad_value", "sample 9 game:place.z game:place.y", "no numeric field 'z'");
    assert_refused("bad_value", "sample 9 game:odd.title game:place.y", "no numeric field");
}

Test(queries, a_sample_of_a_grid_has_no_stripes_and_stays_still)
{
    enum {
        SIDE = 200
    };
    game_spawn_places(SIDE * SIDE);
    json_t *sample = test_run(host, "sample 1000 game:place.x game:place.y");
    bool has_column[SIDE] = {0};
    uint32_t columns = 0;
    for (size_t i = 0; i < 1000; i++) {
        json_t *point = json_array_get(json_object_get(sample, "points"), i);
        size_t column = (size_t)json_number_value(json_object_get(point, "x")) % SIDE;
        columns += !has_column[column];
        has_column[column] = true;
    }
    cr_assert_gt(columns, SIDE * 9 / 10);
    cr_assert(json_equal(sample, test_run(host, "sample 1000 game:place.x game:place.y")));
}

Test(queries, too_large_an_answer_is_refused_while_pages_and_samples_work)
{
    game_spawn_places(100001);
    assert_refused("limit", "query game:place", "100001 entities match");
    assert_result(host,
                  "page 100000 5 game:place",
                  "{'entities': [{'components': {'game:place': {'x': 100000}}}]}");
    json_t *points =
        json_object_get(test_run(host, "sample 50 game:place.x game:place.y"), "points");
    cr_assert_eq(json_array_size(points), 50);

    for (int i = 0; i < 513; i++)
        test_run(host, "spawn {\"game:big\": {}}");
    assert_contains(test_fail(host, "limit", "query game:big"), "ask `page` for fewer");
}

Test(queries, where_compares_fields_in_their_own_types)
{
    // clang-format off
    test_load(host, compile_plugin("town", SOURCE(
        RH_PLUGIN("town", "1.0.0");
        RH_ENUM(Job, uint8_t, (IDLE, 0), (SMITH, 1));
        RH_STRUCT(Slot, (uint64_t, id));
        RH_COMPONENT(Npc, "town:npc", (float, age), (Job, job), (char, code[2]), (rh_text, title),
                     (rh_entity, boss), (bool, awake), (Slot, slots[2]));)));
    // clang-format on
    test_run(
        host,
        "spawn odo {\"town:npc\": {\"age\": 0.1, \"code\": \"ab\", \"title\": \"Odo the Old\"}}");
    test_run(host,
             "spawn ida {\"town:npc\": {\"age\": 30, \"job\": \"SMITH\", \"boss\": \"odo\", "
             "\"awake\": true, "
             "\"slots\": [{}, {\"id\": 18446744073709551615}]}, \"tag:x\": {}}");
    test_run(host, "spawn {\"town:npc\": {\"age\": \"NaN\", \"title\": \"12\"}}");
    static const char *const cases[][2] = {
        {"age = 0.1", "1"},
        {"age != 0.1", "2"},
        {"age >= 0.1", "2"},
        {"age < 30", "1"},
        {"age = NaN", "1"},
        {"job = SMITH", "1"},
        {"job == 0 and town:npc.age > 0", "1"},
        {"code = ab", "1"},
        {"code = abc", "0"},
        {"code < abc", "3"},
        {"code = \"\"", "2"},
        {"title = \"Odo the Old\"", "1"},
        {"title = 12", "1"},
        {"boss = odo", "1"},
        {"boss = null", "2"},
        {"awake = true", "1"},
        {"slots[1].id > 18446744073709551614", "1"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_result(host, formatted("count where town:npc.%s", cases[i][0]), cases[i][1]);
    assert_result(host, "query !tag:x where town:npc.age <= 30", "[{'name': 'odo'}]");
    assert_result(host, "page 1 5 where town:npc.age > 0", "{'total': 2}");
    assert_result(host,
                  "sample 5 town:npc.age town:npc.job where town:npc.awake = true",
                  "{'total': 1, 'points': [{'x': 30, 'y': 1}]}");
    test_run(host, "expect count town:npc where town:npc.age > 1 1");

    assert_refused("bad_value", "count where town:npc.aeg = 1", "did you mean 'age'?");
    assert_refused("bad_value", "count where town:npc.job = SMTIH", "did you mean 'SMITH'?");
    assert_refused("bad_value", "count where town:npc.slots = []", "compare one number");
    assert_refused("usage", "count where town:npc.age=1", "with spaces");
    assert_refused("usage", "count where", "KEY.FIELD OPERATOR VALUE");
    assert_refused("usage", "count where town:npc.age ~ 1", "one of = !=");
}
