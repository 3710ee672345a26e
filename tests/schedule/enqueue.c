// rh_enqueue, and what a reload does to all that waits for the next tick.
#include "support/story.h"

TestSuite(enqueue, .init = scratch_enter, .fini = scratch_leave);

// clang-format off
static const char source[] = SOURCE(
    RH_PLUGIN("in", "1.0.0");
    RH_EVENT(Key, "in:key", (CODE, code));
    RH_EVENT(Word, "in:word", (rh_text, text));
    RH_COMPONENT(Row, "in:row", (int, n));
    RH_STRUCT(Order, (int, n), (rh_entity, target, 0));
    static bool hear(rh_world *w, rh_entity target, Key *key)
    {
        SAY(w, "%s %d %s", rh_world_name(w), (int)key->code, target ? rh_name_of(w, target) : "all");
        if (key->code == 100)
            rh_enqueue(w, 0, Key, &(Key){101});
        return true;
    }
    RH_ON_EVENT(hear, Key);
    static bool read_word(rh_world *w, rh_entity target, Word *word)
    {
        SAY(w, "%s", rh_chars(w, word->text));
        return true;
    }
    RH_ON_EVENT(read_word, Word);
    static void task(rh_world *w, const int *n) { SAY(w, "task %d", *n); }
    RH_TASK(task, int);
    static bool key(rh_world *w, const Order *o) { return rh_enqueue(w, o->target, Key, &(Key){o->n}); }
    RH_COMMAND(key, "key", "", Order);
    static bool post(rh_world *w, const Order *o) { return rh_post(w, task, &o->n); }
    RH_COMMAND(post, "post", "", Order);
    static bool word(rh_world *w) { return rh_enqueue(w, 0, Word, &(Word){rh_text_from(w, "kept")}); }
    RH_COMMAND(word, "word", "");
    static bool wild(rh_world *w) { return rh_enqueue(w, 0, Key, (Key *)8); }
    RH_COMMAND(wild, "wild", "");
    static void rows(rh_batch *b)
    {
        for (uint32_t i = 0; i < b->count; i++)
            if (rh_read(b, Row)[i].n % 5000 == 0)
                rh_enqueue(b->world, 0, Key, &(Key){rh_read(b, Row)[i].n});
    }
    RH_SYSTEM(rows, RH_PHASE_TICK, RH_READ(Row), RH_PARALLEL);
    static bool fill(rh_world *w)
    {
        for (int i = 1; i <= 20000; i++)
            rh_spawn_with(w, (Row, {i}));
        return true;
    }
    RH_COMMAND(fill, "fill", "");
    static void *feed(void *w) { return (void *)(intptr_t)rh_enqueue((rh_world *)w, 0, Key, &(Key){7}); }
    static bool thread(rh_world *w)
    {
        pthread_t id;
        void *result = NULL;
        return !pthread_create(&id, NULL, feed, w) && !pthread_join(id, &result) && result;
    }
    RH_COMMAND(thread, "thread", "");
    static bool start(rh_world *w, rh_load_reason why) { return LOADS || !rh_enqueue(w, 0, Key, &(Key){666}); }
    RH_ON_LOAD(start);
);
// clang-format on

static TestHost *start(rh_host_options options)
{
    TestHost *host = test_host(options);
    test_load(host, story_plugin("in", source, "-DCODE=int", "-DLOADS=1"));
    return host;
}

Test(enqueue, events_come_at_the_next_tick_in_order_with_tasks)
{
    TestHost *host = start((rh_host_options){.threads = 2});
    test_run(host, "spawn ann");
    test_run(host, "spawn gone");
    test_run(host, "make-world cave");
    const char *const lines[] = {"in:key 1 ann",
                                 "in:post 2",
                                 "in cave in:key 3",
                                 "in:key 4 gone",
                                 "in:thread",
                                 "in:key 100",
                                 "destroy gone"};
    for (size_t i = 0; i < LENGTH(lines); i++)
        test_run(host, "%s", lines[i]);
    assert_heard(host, "");
    test_run(host, "tick");
    assert_heard(host, "main 1 ann; task 2; cave 3 all; main 7 all; main 100 all");
    test_run(host, "in:fill");
    test_run(host, "tick");
    assert_heard(host, "main 101 all");
    test_run(host, "tick");
    assert_heard(host, "main 5000 all; main 10000 all; main 15000 all; main 20000 all");
    test_fail(host, "fault", "in:wild");
    test_host_destroy(host);
}

Test(enqueue, an_event_outlives_its_build_and_all_that_is_dropped_is_counted)
{
    TestHost *host = start((rh_host_options){.checked = true});
    test_run(host, "make-world cave");
    test_run(host, "in cave in:key 1");
    test_run(host, "in:word");
    test_run(host, "in:post 2");
    test_run(host, "in:post 3");
    test_load(host, "in.so");
    assert_contains(test_take_log(host), "in: dropped 2 posted tasks");
    test_fail(host,
              "load_failed",
              "load %s",
              story_plugin("bad", source, "-DCODE=int", "-DLOADS=0"));
    test_take_log(host);
    test_run(host, "tick");
    assert_heard(host, "cave 1 all; kept");

    test_run(host, "checkpoint here");
    test_run(host, "in:key 4");
    test_run(host, "in:word");
    test_run(host, "rewind checkpoint here");
    test_run(host, "tick");
    const char *log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "main 4 all");
    assert_contains(log, "in:word: dropped 1 enqueued event, because a rewind");

    test_run(host, "in:key 5");
    test_run(host, "in:key 6");
    test_load(host, story_plugin("wide", source, "-DCODE=double", "-DLOADS=1"));
    test_run(host, "tick");
    log = test_take_log(host);
    assert_contains(log,
                    "in:key: dropped 2 enqueued events, because a load has changed its layout");
    cr_assert_str_empty(said_in(log));

    test_run(host, "in:key 7");
    test_run(host, "unload in");
    test_run(host, "tick");
    assert_contains(test_take_log(host), "in:key: dropped 1 enqueued event");
    test_host_destroy(host);
}
