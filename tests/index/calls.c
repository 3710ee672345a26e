// Indexes as plugins declare and use them.
#include "schedule/indexes.h"
#include "support/inject.h"
#include "support/story.h"

TestSuite(calls, .init = scratch_enter, .fini = scratch_leave);

// clang-format off
#define TYPES SOURCE( \
    RH_ENUM(Mood, uint8_t, (CALM, 0), (CROSS, 7)); \
    RH_STRUCT(Cell, (int16_t, x), (int16_t, y)); \
    RH_COMPONENT(Thing, "a:thing", (bool, lit), (Mood, mood), (Cell, cells[2]), (float, weight), \
                 (rh_entity, friend), (uint64_t, id), (char, names[2][4]), (rh_text, title)); \
    RH_COMPONENT(Place, "a:place", (double, x), (int, y), (float, z));)

static const char owner[] = TYPES SOURCE(
    RH_PLUGIN("a", "1.0.0");
    RH_INDEX(Thing, lit); RH_INDEX(Thing, mood); RH_INDEX(Thing, cells[1].y);
    RH_INDEX(Thing, weight); RH_INDEX(Thing, friend); RH_INDEX(Thing, id);
    RH_INDEX(Thing, names[1]); RH_INDEX(Thing, title);
    RH_SPATIAL(Place, x, y, z);
    static void move(rh_batch *b) { rh_write(b, Place)[0].x += 0; }
    RH_SYSTEM(move, RH_PHASE_TICK, RH_WRITE(Place));
    static bool ask(rh_world *w) {
        rh_entity e = 0;
        rh_reply(w, "%u %u %u %u %u %u %u %u %u %u",
                 rh_lookup(w, Thing, lit, true, NULL, 0), rh_lookup(w, Thing, mood, CROSS, NULL, 0),
                 rh_lookup(w, Thing, cells[1].y, -3, NULL, 0),
                 rh_lookup(w, Thing, weight, 0, NULL, 0),
                 rh_lookup(w, Thing, weight, __builtin_nan(""), NULL, 0),
                 rh_lookup(w, Thing, friend, rh_find(w, "ann"), NULL, 0),
                 rh_lookup(w, Thing, id, UINT64_MAX, NULL, 0),
                 rh_lookup(w, Thing, names[1], "four", NULL, 0),
                 rh_lookup(w, Thing, title, "Odo", &e, 1),
                 rh_within(w, Place, (&(Place){1, 2, 0}), 3, NULL, 0));
        return e == rh_find(w, "bob");
    }
    RH_COMMAND(ask, "ask", "");
    static bool late(rh_world *w) {
        Thing *thing = rh_get_mut(w, rh_find(w, "ann"), Thing);
        rh_lookup(w, Thing, lit, true, NULL, 0);
        return thing->lit = true;
    }
    RH_COMMAND(late, "late", ""););
// clang-format on

static TestHost *host_with_things(void)
{
    TestHost *host = test_host((rh_host_options){.probation_ticks = 1});
    test_load(host, story_plugin("a", owner));
    test_run(
        host,
        "spawn ann {\"a:thing\": {\"weight\": -0.0}, \"a:place\": {\"x\": 1, \"y\": 2, \"z\": 3}}");
    test_run(host,
             "spawn bob {\"a:thing\": {\"lit\": true, \"mood\": \"CROSS\", \"weight\": \"NaN\", "
             "\"cells\": [{}, {\"y\": -3}], \"friend\": \"ann\", \"id\": 18446744073709551615, "
             "\"names\": [\"x\", \"four\"], \"title\": \"Odo\"}, \"a:place\": {\"z\": 3}}");
    test_take_log(host);
    return host;
}

#define ONE_OF_EACH "1 1 1 1 1 1 1 1 1 1"

static uint32_t worlds_indexed(const TestHost *host)
{
    const Indexes *indexes = host->console->schedule->wiring.indexes;
    uint32_t count = 0;
    for (uint32_t i = 0; i < indexes->all.count; i++)
        count += indexes->all.items[i]->index.worlds.count;
    return count;
}

Test(calls, every_kind_of_field_is_indexed_once_somebody_asks)
{
    TestHost *host = host_with_things();
    test_run(host, "tick 5");
    cr_assert_eq(worlds_indexed(host), 0);
    cr_assert_str_eq(test_text(host, "a:ask"), ONE_OF_EACH);
    cr_assert_eq(worlds_indexed(host), 9);

    // A write through a pointer from before a search is seen by the next callback.
    test_run(host, "a:late");
    cr_assert_str_eq(test_text(host, "a:ask"), "2 1 1 1 1 1 1 1 1 1");
    test_host_destroy(host);
}

Test(calls, a_lack_of_memory_fails_one_search_and_no_later_one)
{
    TestHost *host = host_with_things();
    for (uint64_t n = 1, failed = true; failed; n++) {
        test_run(host, "spawn extra {\"a:thing\": {\"weight\": 2}, \"tag:t%u\": {}}", (unsigned)n);
        inject_failure(INJECT_MEMORY, n);
        rh_host_command(host->host, "a:ask");
        failed = inject_stop();
        test_run(host, "destroy extra");
        cr_assert_str_eq(test_text(host, "a:ask"), ONE_OF_EACH);
    }
    test_host_destroy(host);
}

Test(calls, another_plugin_uses_the_owners_indexes_and_may_add_its_own)
{
    TestHost *host = host_with_things();
    // clang-format off
    test_load(host, story_plugin("b", TYPES SOURCE(
        RH_PLUGIN("b", "1.0.0"); RH_DEPENDS("a", "^1.0");
        RH_SPATIAL(Place, x, y);
        RH_INDEX(Place, y);
        static bool ask(rh_world *w) {
            rh_entity found[300];
            CHECK(w, rh_lookup(w, Thing, title, "Odo", NULL, 0) == 1);
            CHECK(w, rh_lookup(w, Place, y, 2, NULL, 0) == 1);
            CHECK(w, rh_nearest(w, Place, &(Place){0}, 3, found, 300) == 2);
            CHECK(w, found[0] == rh_find(w, "bob"));
            CHECK(w, !rh_lookup(w, Place, x, 1, NULL, 0) && rh_last_error(w) == RH_ERROR_MISUSE);
            CHECK(w, !rh_within(w, Thing, &(Thing){0}, 1, NULL, 0));
            CHECK(w, !rh_lookup(w, Thing, title, NULL, NULL, 0));
            return true;
        }
        RH_COMMAND(ask, "ask", "");
        static void look(rh_batch *b) { rh_lookup(b->world, Place, y, 2, NULL, 0); }
        RH_SYSTEM(look, RH_PHASE_TICK);
        static void borrow(rh_batch *b) { look(b); }
        RH_SYSTEM(borrow, RH_PHASE_TICK, RH_WRITE(Place));)));
    // clang-format on
    test_run(host, "b:ask");
    test_run(host, "tick");
    const char *log = test_take_log(host);
    cr_assert_str_empty(said_in(log));
    assert_contains(log, "that field of a:place has no index; declare one with RH_INDEX");
    assert_contains(log, "a:thing has no coordinates");
    assert_contains(log, "the string to look up is NULL");
    assert_contains(log, "cannot search it from another callback's function");
    cr_assert_str_eq(test_text(host, "a:ask"), ONE_OF_EACH);
    test_host_destroy(host);
}

Test(calls, a_field_that_cannot_be_indexed_refuses_the_build)
{
    static const char *const cases[][2] = {
        {"RH_INDEX(Thing, cells[0]);", "RH_INDEX(Thing, cells[0]): the field must be one number"},
        {"RH_SPATIAL(Thing, weight, title);", "a coordinate must be one number"},
        {"RH_SPATIAL(Place, x, y); RH_SPATIAL(Place, x, z);", "two sets of coordinates"},
    };
    TestHost *host = test_host((rh_host_options){0});
    for (size_t i = 0; i < LENGTH(cases); i++) {
        compile_plugin("a", formatted("RH_PLUGIN(\"a\", \"1.0.0\"); %s %s", TYPES, cases[i][0]));
        assert_contains(test_fail(host, "bad_plugin", "load a.so"), cases[i][1]);
    }
    test_host_destroy(host);
}

Test(calls, a_system_in_cpp_sees_the_fields_from_before_its_writes)
{
    // clang-format off
    write_file("c.cpp", "#include <rehull/plugin.h>\n" SOURCE(
        RH_PLUGIN("c", "1.0.0");
        RH_COMPONENT(Tag, "c:tag", (int, id), (char, code[4], "ab"), (rh_text, title), (float, x), (float, y));
        RH_INDEX(Tag, id); RH_INDEX(Tag, code); RH_INDEX(Tag, title); RH_SPATIAL(Tag, x, y);
        template <class N> inline uint32_t count(rh_world *w, N id) {
            return rh_lookup(w, Tag, id, id, nullptr, 0) + rh_lookup(w, Tag, code, "ab", nullptr, 0) +
                   rh_lookup(w, Tag, title, "", nullptr, 0);
        }
        static void step(rh_batch *b) {
            Tag *tag = rh_write(b, Tag);
            Tag before = *tag;
            tag->id++;
            tag->x += 5;
            rh_log(b->world, RH_LOG_INFO, "found %u and %u", count(b->world, before.id),
                   rh_within(b->world, Tag, &before, 1, nullptr, 0));
        }
        RH_SYSTEM(step, RH_PHASE_TICK, RH_WRITE(Tag));));
    // clang-format on
    TestHost *host = test_host((rh_host_options){.probation_ticks = 1});
    test_load(host, "c.cpp");
    test_run(host, "spawn {\"c:tag\": {}}");
    test_run(host, "tick 3");
    cr_assert_eq(count_in(test_take_log(host), "found 3 and 1"), 3);
    test_host_destroy(host);
}
