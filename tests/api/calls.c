// What the SDK's calls do, as a plugin sees them.
#include "support/story.h"

TestSuite(calls, .init = scratch_enter, .fini = scratch_leave, .timeout = 300);

// clang-format off
static const char basics[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(A, "p:a", (int, n, 7), (char, text[8], "hi"));
    RH_COMPONENT(B, "p:b", (double, x));
    RH_TAG(T, "p:t");
    RH_QUERY(with_a, RH_WRITE(A), RH_OPTIONAL_READ(B));
    RH_QUERY(nested, RH_ANY(RH_ALL(RH_READ(A), RH_NOT(RH_READ(B), RH_READ(T))), RH_TAGGED("red")));
    static bool first_only(rh_batch *b, void *seen) { ++*(int *)seen; return false; }
    static bool destroy_all(rh_batch *b, void *unused) {
        for (uint32_t i = 0; i < b->count; i++)
            CHECK(b->world, rh_destroy(b->world, b->entities[i]));
        return true;
    }
    static bool exercise(rh_world *w, bool deferred) {
        A copy = {0};
        rh_entity e = rh_spawn_with(w, (A), (B, {2.5}));
        CHECK(w, rh_alive(w, e) && rh_get(w, e, A)->n == 7 && rh_get(w, e, B)->x == 2.5);
        CHECK(w, rh_count(w, with_a) == !deferred && rh_matches(w, e, with_a));
        CHECK(w, rh_exchange(w, e, A, &copy, {8}) && copy.n == 7 && rh_add(w, e, A));
        CHECK(w, rh_take(w, e, A, &copy) && copy.n == 8 && !rh_has(w, e, A));
        CHECK(w, !rh_remove(w, e, A) && rh_last_error(w) == RH_ERROR_ABSENT);
        A *ensured = rh_ensure(w, e, A);
        for (int i = 0; deferred && i < 5000; i++)
            rh_destroy(w, rh_spawn_with(w, (A)));
        CHECK(w, ensured == rh_get(w, e, A) && ensured->n == 7 && rh_matches(w, e, with_a));
        CHECK(w, !rh_matches(w, e, nested) && rh_set_tag(w, e, "red", true) && rh_matches(w, e, nested));
        const char *keys[2];
        CHECK(w, rh_components(w, e, keys, 2) == 3 && !strcmp(keys[0], "p:a") && !strcmp(keys[1], "p:b"));
        CHECK(w, rh_merge_json(w, e, "{\"p:a\": {\"n\": 9}, \"p:b\": null, \"tag:red\": null}"));
        char json[64];
        rh_get_json(w, rh_copy(w, e), json, sizeof json);
        SAY(w, "%s", json);

        rh_entity many[3];
        const A *found[3];
        CHECK(w, rh_spawn_many(w, 3, many, (A, ((A[]){{1}, {2}, {3}})), (T)) && rh_destroy(w, many[1]));
        CHECK(w, rh_get_many(w, many, 3, A, found) == 2 && found[2]->n == 3 && !found[1]);
        CHECK(w, !rh_get(w, many[1], A) && rh_last_error(w) == RH_ERROR_NO_ENTITY);
        CHECK(w, rh_destroy_many(w, many, 2) == 1);

        rh_entity named = rh_named(w, "ann");
        CHECK(w, rh_destroy(w, named) && !rh_find(w, "ann") && rh_named(w, "ann") != named);
        CHECK(w, rh_singleton(w, A)->n == 7 && !rh_find(w, RH_SINGLETONS));
        return true;
    }
    static bool deferred(rh_world *w) { return exercise(w, true); }
    RH_COMMAND(deferred, "deferred", "");
    static bool immediate(rh_world *w, rh_load_reason reason) {
        int seen = 0;
        exercise(w, false);
        CHECK(w, rh_count(w, rh_parse_query(w, "p:a !p:t")) == 2 && rh_count(w, nested) == 2);
        CHECK(w, !rh_each(w, with_a, first_only, &seen) && seen == 1);
        CHECK(w, rh_each(w, with_a, destroy_all, NULL) && rh_count(w, with_a) == 0);
        return true;
    }
    RH_ON_LOAD(immediate);
);
// clang-format on

Test(calls, immediate_and_deferred_calls_give_the_same_answers)
{
    const char *plugin = story_plugin("basics", basics);
    for (int mode = 0; mode < 3; mode++) {
        TestHost *host = test_host(
            (rh_host_options){.checked = mode == 1, .probation_ticks = mode ? 0 : RH_HOST_NONE});
        test_load(host, plugin);
        const char *immediate = heard(host);
        cr_assert_str_eq(immediate, "{\"p:a\": {\"n\": 9, \"text\": \"hi\"}}");
        test_run(host, "p:deferred");
        assert_heard(host, immediate);
        assert_result(host, "count p:a", "3");
        assert_result(host, "count p:t", "1");
        test_host_destroy(host);
    }
}

// clang-format off
static const char keeper[] = SOURCE(
    RH_PLUGIN("keeper", "1.0.0");
    RH_COMPONENT(A, "owner:a", (int, n));
    RH_SOFT_DEPENDS("owner", "*");
    static rh_ref ref;
    static bool take(rh_world *w) { ref = rh_ref_to(w, rh_find(w, "mine"), A); return rh_deref(w, ref, A); }
    RH_COMMAND(take, "take", "");
    static bool use(rh_world *w) {
        A *a = rh_deref_mut(w, ref, A);
        return a ? rh_reply(w, "%d", a->n) : rh_reply(w, "%s", rh_last_error_text(w));
    }
    RH_COMMAND(use, "use", "");
);

static const char owner[] = SOURCE(
    RH_PLUGIN("owner", "1.0.0");
    RH_COMPONENT(A, "owner:a", (int, n, 3));
    RH_COMPONENT(B, "owner:b", (WIDTH, n));
    RH_MIGRATE(B);
);
// clang-format on

Test(calls, a_ref_is_stale_after_each_change_to_its_table_and_no_other)
{
    static const char *const own_table[] = {
        "spawn {\"owner:a\": {}, \"owner:b\": {}}",
        "copy other",
        "set other tag:x {}",
        "remove other tag:x",
        "remove other owner:b",
        "set other owner:b {}",
        "load wide.so",
        "rollback owner",
        "destroy other",
    };
    static const char *const elsewhere[] = {"spawn far {\"owner:a\": {}}",
                                            "set far tag:x {}",
                                            "destroy far",
                                            "set mine owner:a {\"n\": 3}",
                                            "load narrow.so",
                                            "tick 100"};
    TestHost *host = test_host((rh_host_options){0});
    story_plugin("wide", owner, "-DWIDTH=int64_t");
    test_load(host, story_plugin("narrow", owner, "-DWIDTH=int"), story_plugin("keeper", keeper));
    const char *handle =
        json_string_value(test_run(host, "spawn mine {\"owner:b\": {}, \"owner:a\": {}}"));
    test_run(host, "spawn other {\"owner:b\": {}, \"owner:a\": {}}");
    test_run(host, "keeper:take");
    for (size_t i = 0; i < LENGTH(elsewhere); i++) {
        test_run(host, "%s", elsewhere[i]);
        assert_result(host, "keeper:use", "'3'");
    }
    for (size_t i = 0; i < LENGTH(own_table); i++) {
        test_run(host, "keeper:take");
        test_run(host, "%s", own_table[i]);
        cr_assert_str_eq(test_text(host, "keeper:use"),
                         "the reference is stale",
                         "after %s",
                         own_table[i]);
    }
    assert_result(host, formatted("get %s owner:a", handle), "{'n': 3}");

    test_run(host, "unload owner");
    assert_contains(test_text(host, "keeper:use"), "owns the key is not running");
    test_host_destroy(host);
}

// clang-format off
static const char bank[] = SOURCE(
    RH_PLUGIN("bank", "1.0.0");
    RH_COMPONENT(Gold, "bank:gold", (int, n, 10));
    RH_OWNER_WRITES(Gold);
    RH_SERVICE(Pay, "bank:pay", (rh_entity, who), (int, amount), (int, left));
    static bool pay(rh_world *w, Pay *p) {
        Gold *gold = rh_get_mut(w, p->who, Gold);
        return gold && gold->n >= p->amount && (p->left = gold->n -= p->amount, true);
    }
    RH_PROVIDE(pay, Pay);
);

static const char thief[] =
    "RH_PLUGIN(\"thief\", \"1.0.0\"); RH_COMPONENT(Gold, \"bank:gold\", (int, n));\n"
    "static void skim(rh_batch *b) { rh_write(b, Gold)[0].n = 0; } RH_SYSTEM(skim, RH_PHASE_TICK, RH_WRITE(Gold));\n"
    "#define DENIED(call) CHECK(w, !(call) && rh_last_error(w) == RH_ERROR_DENIED)\n"
    SOURCE(
        RH_SERVICE(Pay, "bank:pay", (rh_entity, who), (int, amount), (int, left));
        static bool steal(rh_world *w) {
            rh_entity e = rh_find(w, "rich");
            CHECK(w, rh_get(w, e, Gold)->n == 10 && rh_defaults(w, Gold)->n == 10);
            DENIED(rh_get_mut(w, e, Gold));
            DENIED(rh_ensure(w, e, Gold));
            DENIED(rh_set(w, e, Gold, {0}));
            DENIED(rh_remove(w, e, Gold));
            DENIED(rh_deref_mut(w, rh_ref_to(w, e, Gold), Gold));
            DENIED(rh_merge_json(w, e, "{\"bank:gold\": {\"n\": 0}}"));
            DENIED(rh_destroy(w, e));
            DENIED(rh_copy(w, e));
            DENIED(rh_move(w, e, rh_world_find(w, RH_HOLDER_WORLD)));
            DENIED(rh_spawn_with(w, (Gold)));
            DENIED(rh_world_destroy(w));
            Pay pay = {e, 4};
            CHECK(w, rh_call(w, Pay, &pay) && pay.left == 6);
            pay.amount = 7;
            CHECK(w, !rh_call(w, Pay, &pay) && rh_last_error(w) == RH_ERROR_CANCELLED);
            return true;
        }
        RH_COMMAND(steal, "steal", "");
        static bool found(rh_world *w, rh_load_reason reason) { return rh_world_named(w, "vault"); }
        RH_ON_LOAD(found);
    );
// clang-format on

Test(calls, only_the_owner_writes_and_each_refused_site_is_logged_once)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("bank", bank), story_plugin("thief", thief));
    test_run(host, "in vault spawn rich {\"bank:gold\": {}}");
    test_run(host, "tick 100");
    const char *log = test_take_log(host);
    cr_assert_eq(count_in(log, "call refused"), 1);
    assert_contains(log, "thief.c:2: only its owner may write bank:gold");

    test_run(host, "in vault thief:steal");
    log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "");
    cr_assert_eq(count_in(log, "warning: thief: call refused"), 11);
    assert_result(host, "in vault get rich bank:gold", "{'n': 6}");
    test_host_destroy(host);
}

// clang-format off
static const char mistaken[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(A, "p:a", (int, n));
    RH_COMPONENT(B, "p:b", (int, n));
    RH_EVENT(E, "p:e", (int, n));
    static void undeclared(rh_world *w, rh_entity e) {}
    static void err(rh_batch *b) {
        rh_world *w = b->world;
        rh_entity e = b->entities[0];
        CHECK(w, !rh_write(b, A) && !rh_read(b, B));
        CHECK(w, !w->api->get(w, e, 99) && !w->api->add(w, e, 0) && !w->api->add(w, e, rh_id_of_E));
        CHECK(w, !w->api->set(w, e, rh_id_of_A, NULL) && !rh_spawn_with(w, (A), (A)));
        CHECK(w, !rh_named(w, NULL) && !rh_named(w, "@1") && !rh_set_tag(w, e, "", true));
        CHECK(w, !rh_parse_query(w, "(p:a") && !rh_count(w, 5) && !rh_reply(w, "x"));
        CHECK(w, !rh_start_timer(w, undeclared, 0, 1, 0) && !rh_world_destroy(w));
        CHECK(w, !rh_merge_json(w, e, "{\"p:a\": {\"n\": 1}, \"p:b\": {\"m\": 1}}"));
        CHECK(w, strstr(rh_last_error_text(w), "'m'") && !rh_deref(w, rh_ref_to(w, e, A), B));
    }
    RH_SYSTEM(err, RH_PHASE_TICK, RH_READ(A));
);
// clang-format on

Test(calls, misuse_is_refused_changes_nothing_and_is_logged_once_a_site)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("mistaken", mistaken));
    test_run(host, "spawn {\"p:a\": {}}");
    const char *before = test_hash(host);
    test_run(host, "tick 3");
    const char *log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "");
    cr_assert_eq(count_in(log, "warning: p: call refused at "), 17, "%s", log);
    cr_assert_str_eq(test_hash(host), before);
    test_host_destroy(host);
}

// clang-format off
static const char ordered[] = SOURCE(
    RH_PLUGIN(NAME, "1.0.0");
    static void draw(rh_batch *b) { SAY(b->world, NAME " draws"); }
    RH_SYSTEM(draw, RH_PHASE_DRAW);
    static void act(rh_batch *b) { SAY(b->world, NAME " acts"); }
    RH_SYSTEM(act, RH_PHASE_TICK, ORDER);
    static void plan(rh_batch *b) { SAY(b->world, NAME " plans %.2f", b->dt); }
    RH_SYSTEM(plan, RH_PHASE_PRE_TICK);
);
// clang-format on

Test(calls, order_follows_phases_and_constraints_and_never_the_order_of_loading)
{
    const char *expected = "a plans 0.25; b plans 0.25; b acts; a acts; a draws; b draws";
    TestHost *host = test_host((rh_host_options){.dt = 0.25f});
    test_load(host, story_plugin("b", ordered, "-DNAME=\"b\"", "-DORDER=RH_BEFORE(\"a:act\")"));
    for (int round = 0; round < 2; round++) {
        test_load(host, story_plugin("a", ordered, "-DNAME=\"a\"", "-DORDER=RH_AFTER(\"absent\")"));
        test_run(host, "tick");
        assert_heard(host, expected);
    }
    story_plugin("a", ordered, "-DNAME=\"a\"", "-DORDER=RH_BEFORE(\"b\")");
    assert_contains(test_fail(host, "refused", "load a.so"), "a:act -> b:act -> a:act");
    test_host_destroy(host);
}

// clang-format off
// Each tick it adds to or removes from whole tables, or some of their rows, and reads some back.
static const char churner[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(Seed, "p:seed", (uint64_t, n));
    RH_COMPONENT(Small, "p:small", (uint32_t, n, 5));
    RH_COMPONENT(Odd, "p:odd", (uint8_t, bytes[7]));
    RH_TAG(Mark, "p:mark");
    static void churn(rh_batch *b) {
        rh_world *w = b->world;
        Seed *seeds = rh_write(b, Seed);
        uint64_t choice = (rh_tick(w) + b->count) * 0x9e3779b97f4a7c15u >> 40;
        for (uint32_t i = 0; i < b->count; i += choice & 8 ? 1 : 1 + (seeds[i].n & 3)) {
            rh_entity e = b->entities[i];
            seeds[i].n = seeds[i].n * 31 + i;
            switch (choice & 7) {
            case 0: rh_set(w, e, Small, {i}); break;
            case 1: rh_add(w, e, Small); break;
            case 2: rh_remove(w, e, Small); break;
            case 3: rh_set(w, e, Odd, {{i, 1, 2, 3, 4, 5, i}}); break;
            case 4: rh_remove(w, e, Odd); break;
            case 5: rh_has(w, e, Mark) ? rh_remove(w, e, Mark) : rh_add(w, e, Mark); break;
            case 6: rh_set(w, e, Small, {i}), seeds[i].n += ++rh_get_mut(w, e, Small)->n; break;
            case 7: rh_spawn_with(w, (Seed, seeds[i])), rh_destroy(w, e); break;
            }
        }
    }
    RH_SYSTEM(churn, RH_PHASE_TICK, RH_WRITE(Seed));
    static void fold(rh_batch *b) {
        const Small *small = rh_read(b, Small);
        for (uint32_t i = 0; small && i < b->count; i++)
            rh_write(b, Seed)[i].n += small[i].n;
    }
    RH_SYSTEM(fold, RH_PHASE_TICK, RH_WRITE(Seed), RH_OPTIONAL_READ(Small));
    static bool start(rh_world *w, rh_load_reason reason) { return rh_spawn_many(w, 1000, NULL, (Seed)); }
    RH_ON_LOAD(start);
);
// clang-format on

// Checked mode takes none of the short cuts, in a call, in a system's route or in the flush.
Test(calls, the_fast_paths_compute_what_the_careful_ones_do)
{
    const char *plugin = story_plugin("churner", churner);
    const char *hashes[2];
    for (int checked = 0; checked < 2; checked++) {
        TestHost *host =
            test_host((rh_host_options){.checked = checked, .probation_ticks = RH_HOST_NONE});
        test_load(host, plugin);
        test_run(host, "tick 400");
        assert_heard(host, "");
        assert_result(host, "count p:seed", "1000");
        hashes[checked] = test_hash(host);
        test_host_destroy(host);
    }
    cr_assert_str_eq(hashes[0], hashes[1]);
}
