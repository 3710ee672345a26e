// A service says why it failed.
#include "support/story.h"

TestSuite(service_reasons, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char shop[] = SOURCE(
    RH_PLUGIN("shop", "1.0.0");
    RH_SERVICE(Buy, "shop:buy", (int, price), (bool, replies), (bool, nests));
    static bool buy(rh_world *w, Buy *order) {
        if (order->replies)
            CHECK(w, rh_reply(w, "%d is too dear", order->price));
        if (order->nests)
            CHECK(w, !rh_call(w, Buy, &(Buy){50}) && !strstr(rh_last_error_text(w), "dear"));
        return order->price < 10;
    }
    RH_PROVIDE(buy, Buy);
    static void ask(rh_world *w, Buy order) {
        if (!rh_call(w, Buy, &order) && rh_last_error(w) == RH_ERROR_CANCELLED)
            SAY(w, "%s", strstr(rh_last_error_text(w), "dear") ? rh_last_error_text(w) : "no reason");
    }
    static void shopping(rh_batch *b) {
        ask(b->world, (Buy){20, true});
        ask(b->world, (Buy){5, true});
        ask(b->world, (Buy){30});
        ask(b->world, (Buy){40, true, true});
    }
    RH_SYSTEM(shopping, RH_PHASE_TICK);
    static bool order(rh_world *w) { return rh_call(w, Buy, &(Buy){60, true}); }
    RH_COMMAND(order, "order", "");
);
// clang-format on

Test(service_reasons, reach_the_caller_of_that_call_alone)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("shop", shop));
    test_run(host, "tick");
    assert_heard(host, "20 is too dear; no reason; 40 is too dear");
    assert_contains(test_fail(host, "cancelled", "shop:order"), "60 is too dear");
    test_host_destroy(host);
}
