// The short cuts for spawning, destroying and looking up change nothing that a plugin can see.
#include "support/story.h"

TestSuite(short_cuts, .init = scratch_enter, .fini = scratch_leave, .timeout = 300);

// clang-format off
#define SHARED_TYPES SOURCE( \
    RH_COMPONENT(Spark, "p:spark", (uint32_t, heat), (uint32_t, age)); \
    RH_RELATION(From, "p:from", RH_DESTROY_WITH_TARGET); \
    RH_SERVICE(Kindle, "q:kindle", (bool, faults), (rh_entity, parent), (rh_entity, made)); \
)

// Each tick begins with spawns alone, so that they are built in place.
static const char sparks[] = SHARED_TYPES SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_SOFT_DEPENDS("q", "*");
    RH_COMPONENT(Ash, "p:ash", (uint64_t, weight));
    RH_COMPONENT(Story, "p:story", (uint64_t, told));
    static void tell(rh_world *w, uint64_t news) {
        Story *story = rh_singleton_mut(w, Story);
        story->told = story->told * 31 + news;
    }
    static void entered(rh_batch *b, rh_cause cause) {
        tell(b->world, b->entities[0] + rh_read(b, Spark)->heat);
    }
    RH_ON_ENTER(entered, RH_READ(Spark), RH_READ(Ash));
    static void changed(rh_world *w, rh_entity e, const Spark *before, const Spark *after) {
        tell(w, e ^ after->heat);
    }
    RH_ON_CHANGE(changed, Spark);
    RH_QUERY(all_sparks, RH_READ(Spark));
    static void kindle(rh_batch *b) {
        rh_world *w = b->world;
        rh_world *far = rh_world_named(w, "far");
        uint64_t counted = rh_count(w, all_sparks);
        rh_entity made[40];
        uint32_t children = 0;
        rh_spawn_many(w, 20, made, (Spark));
        for (uint32_t i = 20; i < 40; i++) {
            made[i] = i % 7 ? rh_spawn_with(w, (Spark, {i})) : rh_spawn_with(w, (Spark), (Ash, {i}));
            for (int k = 0; i % 9 == 0 && k < 3; k++)
                rh_spawn_with(far, (Ash));
            Kindle call = {.faults = rh_tick(w) == 50 && i == 30, made[0]};
            for (int k = 0; i % 10 == 0 && k < 2; k++)
                children += !!rh_spawn_with(w, (Ash), (From, {made[0]}));
            if (i % 10 == 0 && rh_call(w, Kindle, &call))
                children += 2;
            else
                CHECK(w, !rh_alive(w, call.made));
        }
        CHECK(w, rh_sources(w, made[0], From, NULL, 0) == children);
        CHECK(w, rh_count(w, all_sparks) == counted && rh_get(w, made[22], Spark)->heat == 22);
        for (int i = 0; i < 12; i++) {
            uint64_t dice = rh_random(w);
            rh_entity e = made[dice % 40];
            Spark *spark = rh_get_mut(w, e, Spark);
            switch (spark ? dice / 40 % 6 : 0) {
            case 1: spark->heat = dice; break;
            case 2: rh_set(w, e, Ash, {dice}); break;
            case 3: rh_copy(w, e); break;
            case 4: rh_destroy(w, e); break;
            case 5: rh_world_destroy(far); break;
            }
        }
    }
    RH_SYSTEM(kindle, RH_PHASE_PRE_TICK, RH_TAGGED("hearth"));
    static void cool(rh_batch *b) {
        Spark *all = rh_write(b, Spark);
        rh_entity cold[1000];
        uint32_t count = 0;
        for (uint32_t i = 0; i < b->count; i++)
            if (++all[i].age > 3 + (all[i].heat + b->entities[i]) % 5)
                cold[count++] = b->entities[i];
        cold[count] = count ? cold[0] : 0;
        CHECK(b->world, rh_destroy_many(b->world, cold, count + 1) == count);
    }
    RH_SYSTEM(cool, RH_PHASE_TICK, RH_WRITE(Spark), RH_NOT(RH_READ(From)));
);

static const char kindler[] = SHARED_TYPES SOURCE(
    RH_PLUGIN("q", "1.0.0");
    static bool serve(rh_world *w, Kindle *call) {
        call->made = rh_spawn_with(w, (Spark, {99}));
        for (int k = 0; k < 2; k++)
            rh_spawn_with(w, (Spark, {1000, 1}), (From, {call->parent}));
        if (call->faults)
            abort();
        return true;
    }
    RH_PROVIDE(serve, Kindle);
);
// clang-format on

// Checked mode builds no spawn in place, and destroys one entity at a time.
Test(short_cuts, spawns_in_place_and_blocks_of_destroys_give_the_same_world)
{
    const char *owner = story_plugin("sparks", sparks);
    const char *provider = story_plugin("kindler", kindler);
    const char *hashes[2];
    for (int checked = 0; checked < 2; checked++) {
        TestHost *host =
            test_host((rh_host_options){.checked = checked, .probation_ticks = RH_HOST_NONE});
        test_load(host, owner, provider);
        test_run(host, "spawn {\"tag:hearth\": {}}");
        test_run(host, "tick 80");
        const char *log = test_take_log(host);
        assert_contains(log, "q: fault in service 'serve'");
        cr_assert_str_eq(said_in(log), "");
        hashes[checked] = test_hash(host);
        test_host_destroy(host);
    }
    cr_assert_str_eq(hashes[0], hashes[1]);
}

// clang-format off
static const char scattered[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_COMPONENT(Common, "p:common", (uint32_t, n));
    RH_COMPONENT(Rare, "p:rare", (uint32_t, n));
    enum { COUNT = 700 };
    static rh_entity handles[COUNT + 3];
    // Each has a table of its own. Those of Rare come too late for its directory.
    static bool start(rh_world *w, rh_load_reason reason) {
        for (uint32_t i = 0; i < COUNT; i++) {
            char tag[16];
            snprintf(tag, sizeof tag, "t%u", i);
            handles[i] = rh_spawn_with(w, (Common, {i}));
            rh_set_tag(w, handles[i], tag, true);
            if (i % 100 == 0)
                rh_set(w, handles[i], Rare, {i});
        }
        handles[COUNT] = rh_spawn_with(rh_world_named(w, "far"), (Common), (Rare));
        handles[COUNT + 1] = rh_spawn_with(w, (Common), (Rare));
        return rh_destroy(w, handles[COUNT + 1]);
    }
    RH_ON_LOAD(start);
    static void look(rh_batch *b) {
        rh_world *w = b->world;
        const Common *common[COUNT + 3];
        const Rare *rare[COUNT + 3];
        CHECK(w, rh_get_many(w, handles, COUNT + 3, Common, common) == COUNT);
        CHECK(w, rh_last_error(w) == RH_ERROR_NO_ENTITY);
        CHECK(w, rh_get_many(w, handles, COUNT + 3, Rare, rare) == COUNT / 100);
        for (uint32_t i = 0; i < COUNT + 3; i++) {
            CHECK(w, common[i] == rh_get(w, handles[i], Common));
            CHECK(w, rare[i] == rh_get(w, handles[i], Rare));
            CHECK(w, i < COUNT ? common[i]->n == i : !common[i]);
            CHECK(w, i < COUNT && i % 100 == 0 ? rare[i]->n == i : !rare[i]);
        }
        SAY(w, "looked");
    }
    static void look_in_parallel(rh_batch *b) { look(b); }
    RH_SYSTEM(look, RH_PHASE_TICK, RH_TAGGED("t1"));
    RH_SYSTEM(look_in_parallel, RH_PHASE_TICK, RH_TAGGED("t1"), RH_PARALLEL);
);
// clang-format on

Test(short_cuts, a_value_is_found_in_any_of_many_tables_and_only_in_its_world)
{
    const char *plugin = story_plugin("scattered", scattered);
    for (int checked = 0; checked < 2; checked++) {
        TestHost *host = test_host((rh_host_options){.checked = checked});
        test_load(host, plugin);
        test_run(host, "tick");
        assert_heard(host, "looked; looked");
        test_host_destroy(host);
    }
}
