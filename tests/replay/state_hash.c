// The hash that a replay checks itself by.
#include "persist/state_hash.h"
#include "support/host.h"
#include "support/live.h"

TestSuite(state_hash, .init = scratch_enter, .fini = scratch_leave, .timeout = 400);

// The store hashes an opened checkpoint, and a replay its live state.
static StateHash hash_both_ways(TestHost *host)
{
    State *live = host->console->schedule->state;
    Diag diag;
    State *opened = state_reopen(live, &diag);
    StateHash hashes[2];
    cr_assert(opened && state_hash(live, &hashes[0], &diag) &&
              state_hash(opened, &hashes[1], &diag));
    cr_assert_arr_eq(&hashes[0], &hashes[1], sizeof *hashes);
    state_destroy(opened);
    return hashes[0];
}

static StateHash hash_after(const char *const *lines)
{
    TestHost *host = test_host((rh_host_options){0});
    for (; *lines; lines++)
        test_run(host, "%s", *lines);
    StateHash hash = hash_both_ways(host);
    test_host_destroy(host);
    return hash;
}

Test(state_hash, tells_names_tags_and_orders_apart)
{
    const StateHash hashes[] = {
        hash_after(WORDS("spawn a", "spawn b")),
        hash_after(WORDS("spawn b", "spawn a")),
        hash_after(WORDS("spawn a", "spawn b", "tick")),
        hash_after(WORDS("spawn a", "spawn b", "set a tag:one {}")),
        hash_after(WORDS("spawn a", "spawn b", "set a tag:two {}")),
        hash_after(WORDS("spawn a", "spawn b", "set a tag:one {}", "set b tag:one {}")),
        hash_after(WORDS("spawn a", "spawn b", "set b tag:one {}", "set a tag:one {}")),
        hash_after(WORDS("spawn a", "spawn b", "destroy a", "destroy b")),
        hash_after(WORDS("spawn a", "spawn b", "destroy b", "destroy a")),
    };
    for (size_t i = 0; i < LENGTH(hashes); i++) {
        for (size_t j = 0; j < i; j++)
            cr_assert_arr_neq(&hashes[i], &hashes[j], sizeof *hashes, "%zu and %zu", j, i);
    }
}

Test(state_hash, leaves_out_what_is_transient)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host,
              compile_plugin("fx",
                             SOURCE(RH_PLUGIN("fx", "1.0.0");
                                    RH_COMPONENT(Cache, "fx:cache", (int, number));
                                    RH_TRANSIENT(Cache);
                                    RH_TAG(Spark, "fx:spark");
                                    RH_TRANSIENT_ENTITY(Spark);)));
    test_run(host, "spawn a");
    StateHash plain = hash_both_ways(host);
    test_run(host, "set a fx:cache {\"number\": 7}");
    cr_assert_eq(hash_both_ways(host).world, plain.world);
    test_run(host, "remove a fx:cache");
    test_run(host, "spawn b {\"fx:spark\": {}}");
    cr_assert_eq(hash_both_ways(host).world, plain.world);
    test_host_destroy(host);
}
