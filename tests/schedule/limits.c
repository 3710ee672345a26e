// A plugin that runs into a limit is refused with its cause, and the host goes on.
#include "support/story.h"

TestSuite(limits, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char greedy[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_TAG(T, "p:t");
    typedef struct { char bytes[65536]; } Parcel;
    static void open_parcel(rh_world *w, const Parcel *parcel) {}
    RH_TASK(open_parcel, Parcel);
    static bool grab(rh_world *w) {
        static Parcel parcel;
        static rh_value values[4097];
        char text[64];
        int count = 0;
        for (; snprintf(text, sizeof text, "w%06d", count), rh_world_named(w, text); count++) {}
        SAY(w, "%d worlds %d", count, rh_last_error(w) == RH_ERROR_LIMIT);
        for (count = 0; snprintf(text, sizeof text, "p:t p:k%d", count), rh_parse_query(w, text); count++) {}
        SAY(w, "%d queries %d", count, rh_last_error(w) == RH_ERROR_LIMIT);
        for (count = 0; rh_post(w, open_parcel, &parcel); count++) {}
        SAY(w, "%d tasks", count);
        CHECK(w, !w->api->spawn(w, values, 4097) && rh_last_error(w) == RH_ERROR_LIMIT);
        CHECK(w, !rh_spawn_many(w, (1 << 24) + 1, NULL, (T)) && rh_last_error(w) == RH_ERROR_LIMIT);
        return rh_spawn_with(w, (T));
    }
    RH_COMMAND(grab, "grab", "");
);
// clang-format on

Test(limits, worlds_queries_tasks_and_spawns_stop_at_theirs)
{
    TestHost *host = test_host((rh_host_options){.budget_ms = RH_HOST_NONE});
    test_load(host, story_plugin("greedy", greedy));
    test_run(host, "p:grab");
    const char *log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "65534 worlds 1; 16384 queries 1; 4092 tasks");
    cr_assert_eq(count_in(log, "call refused"), 4, "%s", log);
    assert_contains(log, "there can be at most 65,536 worlds at once\n");
    assert_contains(log, "at most 16,777,216 changes can be queued at once\n");
    test_run(host, "tick");
    assert_result(host, "count p:t", "1");
    test_host_destroy(host);
}
