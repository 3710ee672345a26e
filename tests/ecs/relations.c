// Relations as plugins and the console meet them.
#include "ecs/entity.h"
#include "ecs/flush.h"
#include "ecs/names.h"
#include "ecs/relation.h"
#include "support/inject.h"
#include "support/story.h"

TestSuite(relations, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
#define TYPES SOURCE( \
    RH_RELATION(ChildOf, "p:child_of", RH_DESTROY_WITH_TARGET); \
    RH_RELATION(Likes, "p:likes", RH_REMOVE_WITH_TARGET); \
    RH_COMPONENT(Depth, "p:depth", (int, n)); \
    RH_LIST(Entities, rh_entity); \
    RH_COMPONENT(Bag, "p:bag", (rh_entity, best), (Entities, all)); \
    RH_STRUCT(Count, (int, n));)

static const char town[] = TYPES SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_TAG(Loud, "p:loud");
    RH_TAG(Stray, "p:stray");
    static void left(rh_batch *b, rh_cause cause) {
        rh_entity target = rh_read(b, ChildOf)->target;
        CHECK(b->world, rh_target(b->world, b->entities[0], ChildOf) == target);
        SAY(b->world, "%u of %u: %u", (uint32_t)b->entities[0], (uint32_t)target, cause == RH_CAUSE_DESTROYED);
    }
    RH_ON_LEAVE(left, RH_READ(ChildOf), RH_READ(Loud));
    static void changed(rh_world *w, rh_entity e, const Likes *before, const Likes *after) {
        SAY(w, "%s to %s", rh_name_of(w, before->target), rh_name_of(w, after->target));
    }
    RH_ON_CHANGE(changed, Likes);

    static void pass_down(rh_batch *b) {
        Depth *depth = rh_write(b, Depth);
        const ChildOf *child = rh_read(b, ChildOf);
        for (uint32_t i = 0; child && i < b->count; i++)
            depth[i].n = rh_get(b->world, child[i].target, Depth)->n + 1;
    }
    RH_SYSTEM(pass_down, RH_PHASE_TICK, RH_WRITE(Depth), RH_OPTIONAL_READ(ChildOf), RH_TARGETS_FIRST(ChildOf));
    static void adopt(rh_batch *b) {
        rh_entity home = rh_find(b->world, "home");
        for (uint32_t i = 0; i < b->count; i++) {
            CHECK(b->world, rh_sources(b->world, home, ChildOf, NULL, 0) == 0);
            rh_relate(b->world, b->entities[i], ChildOf, home);
            rh_remove(b->world, b->entities[i], Stray);
        }
    }
    RH_SYSTEM(adopt, RH_PHASE_TICK, RH_READ(Stray), RH_PARALLEL);
    static bool strays(rh_world *w, const Count *count) { return rh_spawn_many(w, count->n, NULL, (Stray)); }
    RH_COMMAND(strays, "strays", "", Count);

    // The links are made in an order that jumps about, and each owner lies after its source.
    static bool chain(rh_world *w, const Count *count) {
        static rh_entity links[100001];
        rh_spawn_many(w, count->n, links, (Depth));
        links[count->n] = rh_named(w, "top");
        rh_add(w, links[count->n], Depth);
        for (int64_t i = 0; i < count->n; i++)
            CHECK(w, rh_relate(w, links[i * 7919 % count->n], ChildOf, links[i * 7919 % count->n + 1]));
        return rh_relate(w, rh_named(w, "bottom"), ChildOf, links[0]) && rh_add(w, rh_find(w, "bottom"), Depth);
    }
    RH_COMMAND(chain, "chain", "", Count);

    static bool scribble(rh_batch *b, void *user) { rh_write(b, Likes)->target = 1; return true; }
    static bool err(rh_world *w) {
        rh_entity a = rh_spawn(w), b = rh_spawn(w), dead = rh_spawn(w);
        CHECK(w, rh_destroy(w, dead) && rh_relate(w, a, ChildOf, b) && rh_relate(w, a, Likes, a));
        CHECK(w, !rh_relate(w, b, ChildOf, a) && rh_last_error(w) == RH_ERROR_BAD_VALUE);
        CHECK(w, strstr(rh_last_error_text(w), "cycle of ownership"));
        CHECK(w, !rh_relate(w, b, Likes, dead) && strstr(rh_last_error_text(w), "is not alive"));
        CHECK(w, !rh_relate(w, b, Likes, rh_spawn(rh_world_at(w, 1))));
        CHECK(w, strstr(rh_last_error_text(w), "another world"));
        CHECK(w, !rh_set(w, a, ChildOf, {a}) && strstr(rh_last_error_text(w), "rh_relate"));
        CHECK(w, !rh_add(w, b, Likes) && !rh_get_mut(w, a, Likes) && !rh_ensure(w, a, Likes));
        CHECK(w, !rh_spawn_with(w, (Likes)) && !w->api->relate(w, a, rh_id_of_Depth, b));
        CHECK(w, !rh_target(w, b, Likes) && rh_last_error(w) == RH_ERROR_ABSENT);
        rh_each(w, rh_parse_query(w, "p:likes"), scribble, NULL);
        return rh_target(w, a, ChildOf) == b && rh_has(w, a, ChildOf);
    }
    RH_COMMAND(err, "err", "");
    static bool grab(rh_world *w) {
        rh_entity home = rh_find(w, "home");
        CHECK(w, !rh_copy(w, home) && !rh_move(w, home, rh_world_at(w, 1)));
        return rh_destroy(w, home) || rh_last_error(w) != RH_ERROR_DENIED;
    }
    RH_COMMAND(grab, "grab", "");
);

static const char bank[] = SOURCE(
    RH_PLUGIN("bank", "1.0.0");
    RH_TAG(Gold, "bank:gold");
    RH_OWNER_WRITES(Gold);
    static bool close_down(rh_world *w) { return rh_destroy(w, rh_find(w, "home")); }
    RH_COMMAND(close_down, "close", "");
);
// clang-format on

static TestHost *start(rh_host_options options)
{
    options.budget_ms = RH_HOST_NONE;
    TestHost *host = test_host(options);
    test_load(host, story_plugin("town", town));
    test_run(host, "spawn home {}");
    return host;
}

static void spawn_child(TestHost *host, const char *name, const char *parent)
{
    test_run(host, "spawn %s {\"p:child_of\": {\"target\": \"%s\"}, \"p:loud\": {}}", name, parent);
}

Test(relations, the_console_links_lists_and_destroys_and_observers_hear_of_each)
{
    TestHost *host = start((rh_host_options){0});
    spawn_child(host, "ann", "home");
    spawn_child(host, "bob", "home");
    spawn_child(host, "cat", "ann");
    test_run(host, "spawn fan {\"p:likes\": {\"target\": \"bob\"}}");
    test_run(host, "set fan p:likes {\"target\": \"cat\"}");
    cr_assert_str_eq(json_line(test_run(host, "get ann p:child_of")), "{\"target\": \"@0.1\"}");
    assert_result(host, "sources home p:child_of", "['@1.1', '@2.1']");
    assert_result(host, "sources cat", "{'p:likes': ['@4.1']}");
    assert_result(host,
                  "links home 1",
                  "{'targets': [], 'sources': [{'key': 'p:child_of', 'total': 2,"
                  " 'entities': [{'name': 'ann', 'has_sources': true}]}]}");
    test_run(host, "checkpoint linked");
    assert_result(host,
                  "at linked links cat",
                  "{'entity': '@3.1', 'targets': [{'name': 'ann', 'key': 'p:child_of'}],"
                  " 'sources': [{'entities': [{'name': 'fan', 'has_sources': false}]}]}");
    assert_contains(test_fail(host, "bad_value", "sources home p:depth"), "not a relation");
    assert_contains(test_fail(host, "bad_value", "set home p:child_of {\"target\": \"cat\"}"),
                    "cycle of ownership: @0.1 owns @3.1");
    assert_contains(test_fail(host, "no_entity", "set fan p:child_of {}"), "needs a target");
    assert_contains(test_fail(host, "no_entity", "spawn {\"p:likes\": {\"target\": \"@9.1\"}}"),
                    "@9.1 is not alive");
    test_run(host, "expect ann p:child_of {\"target\": \"home\"}");
    test_run(host, "destroy home");
    assert_heard(host, "bob to cat; 3 of 1: 1; 1 of 0: 1; 2 of 0: 1");
    assert_result(host, "count", "1");
    assert_result(host, "get fan p:likes", "null");

    test_run(host, "set fan p:likes {\"target\": \"fan\"}");
    test_run(host, "p:err");
    const char *log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "");
    assert_contains(log, "p:likes is a relation");
    test_run(host, "expect fan p:likes {\"target\": \"fan\"}");

    test_run(host, "spawn home {}");
    spawn_child(host, "purse", "home");
    test_load(host, story_plugin("bank", bank));
    test_run(host, "set purse bank:gold {}");
    const char *hash = test_hash(host);
    test_fail(host, "cancelled", "p:grab");
    assert_contains(test_take_log(host), "only the owner of bank:gold may destroy");
    cr_assert_str_eq(test_hash(host), hash);
    test_run(host, "bank:close");
    assert_result(host, "count bank:gold", "0");
    test_host_destroy(host);
}

Test(relations, a_chain_of_100000_is_ordinary_and_threads_link_in_the_order_of_rows)
{
    TestHost *host = start((rh_host_options){.threads = 2});
    test_run(host, "p:strays 5000");
    test_run(host, "p:chain 100000");
    test_run(host, "tick");
    const json_t *adopted = test_run(host, "sources home p:child_of");
    cr_assert_eq(json_array_size(adopted), 5000);
    cr_assert_str_eq(json_string_value(json_array_get(adopted, 4999)), "@5000.1");
    assert_result(host, "get bottom p:depth", "{'n': 100001}");
    test_fail(host, "bad_value", "set top p:child_of {\"target\": \"bottom\"}");
    test_run(host, "move top holder");
    test_run(host, "in holder copy top");
    assert_result(host, "in holder count", "200004");
    test_run(host, "in holder destroy top");
    assert_result(host, "in holder count", "100002");
    assert_heard(host, "");
    test_host_destroy(host);
}

Test(relations, a_tree_takes_its_names_and_the_handles_in_its_lists)
{
    TestHost *host = start((rh_host_options){.checked = true});
    test_run(host, "spawn outsider {}");
    spawn_child(host, "ann", "home");
    test_run(host,
             "set home p:bag {\"best\": \"ann\", \"all\": [\"ann\", \"outsider\", \"home\"]}");
    test_run(host, "copy home twin");
    assert_result(host, "get twin p:bag", "{'best': '@4.1', 'all': ['@4.1', '@1.1', '@3.1']}");
    assert_result(host, "get home p:bag", "{'best': '@2.1', 'all': ['@2.1', '@1.1', '@0.1']}");

    test_run(host, "make-world cave");
    test_run(host, "in cave spawn ann {}");
    const char *hash = test_hash(host);
    assert_contains(test_fail(host, "taken", "move home cave"), "'ann'");
    cr_assert_str_eq(test_hash(host), hash);
    test_run(host, "in cave destroy ann");
    test_run(host, "move home cave");
    test_run(host, "in cave expect ann p:child_of {\"target\": \"home\"}");
    test_run(
        host,
        "in cave expect home p:bag {\"best\": \"ann\", \"all\": [\"ann\", \"@1.1\", \"home\"]}");
    test_run(host, "destroy-world cave");
    assert_result(host, "count", "3");

    test_run(host, "checkpoint before");
    test_run(host, "remove @4.1 p:child_of");
    test_run(host, "set twin p:child_of {\"target\": \"@4.1\"}");
    assert_result(host, "recover p:child_of before", "{'values': 1}");
    assert_result(host, "sources twin p:child_of", "['@4.1']");
    assert_result(host, "get twin p:child_of", "null");
    cr_assert_null(strstr(said_in(test_take_log(host)), "not "));
    test_host_destroy(host);
}

Test(relations, a_flush_that_runs_out_of_memory_leaves_lists_that_agree_with_the_values)
{
    TestHost *host = start((rh_host_options){0});
    Ecs *ecs = host->console->ecs;
    Component *child_of = component_find(ecs, "p:child_of");
    spawn_child(host, "ann", "home");
    rh_entity ann = name_find(ecs, ecs->main, "ann");
    rh_entity home = name_find(ecs, ecs->main, "home");
    ecs_defer(ecs);
    Initial initials[] = {{child_of, &(RelationValue){.target = home}},
                          {component_find(ecs, "p:depth"), NULL}};
    rh_entity unborn = entity_spawn(ecs, ecs->main, initials, 2);
    cr_assert(relation_set(ecs, ecs->main, ann, child_of, (RelationValue){.target = unborn}));
    ecs_end_defer(ecs);
    inject_failure(INJECT_MEMORY, 1);
    bool flushed = ecs_flush(ecs);
    cr_assert(inject_stop() && !flushed);
    assert_result(host, "sources home p:child_of", "[]");
    assert_result(host, "get ann p:child_of", "{'target': null}");
    test_host_destroy(host);
}

// clang-format off
static const char by_hand[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(ChildOf, "p:child_of", (rh_entity, target));
);
// clang-format on

Test(relations, a_field_that_was_kept_by_hand_migrates_without_its_dead_links_and_cycles)
{
    TestHost *host = test_host((rh_host_options){.on_layout_change = RH_LAYOUT_MIGRATE});
    test_load(host, story_plugin("by_hand", by_hand));
    write_file("scene.json",
               "[{\"name\": \"a\", \"p:child_of\": {\"target\": \"b\"}},"
               " {\"name\": \"b\", \"p:child_of\": {\"target\": \"a\"}},"
               " {\"name\": \"c\", \"p:child_of\": {\"target\": \"@7.1\"}},"
               " {\"name\": \"d\", \"p:child_of\": {\"target\": \"b\"}}]");
    test_run(host, "scene scene.json");
    const char *hash = test_hash(host);
    test_load(host, story_plugin("town", town));
    assert_contains(test_take_log(host), "relation: none -> destroy_with_target");
    assert_result(host, "sources b p:child_of", "['@0.1', '@3.1']");
    assert_result(host, "count p:child_of", "2");
    test_run(host, "rollback p");
    cr_assert_str_eq(test_hash(host), hash);
    test_host_destroy(host);
}

Test(relations, a_build_that_could_break_the_lists_is_refused)
{
    static const char *const cases[][2] = {
        {"RH_WRITE(Likes)", "p:likes is a relation"},
        {"RH_READ(Depth), RH_TARGETS_FIRST(Likes), RH_PARALLEL", "cannot be RH_PARALLEL"},
        {"RH_TARGETS_FIRST(Likes)", "needs terms"},
    };
    TestHost *host = test_host((rh_host_options){0});
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *source = formatted("%s RH_PLUGIN(\"p\", \"1.0.0\"); static void f(rh_batch *b) "
                                       "{} RH_SYSTEM(f, RH_PHASE_TICK, %s);",
                                       TYPES,
                                       cases[i][0]);
        assert_contains(test_fail(host, "bad_plugin", "load %s", story_plugin("bad", source)),
                        cases[i][1]);
    }
    test_host_destroy(host);
}
