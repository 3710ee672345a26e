// Texts and lists, as a plugin and the console see them.
#include "support/story.h"
#include "types/heap.h"

TestSuite(lists, .init = scratch_enter, .fini = scratch_leave, .timeout = 300);

Test(lists, every_call_gives_the_same_values_from_c_and_cpp)
{
    write_file("cpp/town.cpp", read_file(SOURCE_DIR "/tests/abi/level2/lists.c", NULL));
    const char *const sources[] = {SOURCE_DIR "/tests/abi/level2/lists.c", "cpp/town.cpp"};
    const char *hashes[2];
    for (int i = 0; i < 2; i++) {
        TestHost *host = test_host((rh_host_options){.checked = i});
        test_load(host, sources[i]);
        test_run(host, "tick 2");
        assert_result(
            host,
            "get odo town:npc",
            "{'name': 'Odo the Brewer', 'titles': ['Brewer', 'Mayor'], "
            "'note': {'words': 'none'}, 'path': [{'x': 14, 'y': 0}, {'x': 3, 'y': 4}], "
            "'trips': [[{'x': 14}, {'x': 3}, {'x': 9}]], 'names': ['Odo the Brewer'], "
            "'notes': [{'words': 'hi', 'author': '@0.1'}], 'flags': [true], 'counts': [3]}");
        assert_result(host, "get odo town:sizes", "{'lanes': {'w': 0}, 'a': 1, 'mood': 'CALM'}");
        test_run(host, "set odo town:sizes {\"b\": 255, \"c\": -128, \"h\": -1}");
        test_fail(host, "bad_value", "set odo town:sizes {\"g\": -1}");
        test_run(host,
                 "set odo town:npc {\"path\": [{\"x\": 1}], \"notes\": [{\"author\": \"odo\"}]}");
        test_run(host,
                 "expect odo town:npc {\"path\": [{\"x\": 1, \"y\": 2}], \"notes\": [{\"words\": "
                 "\"none\", \"author\": \"odo\"}]}");
        hashes[i] = test_hash(host);
        test_run(host, "dump town.json");
        TestHost *opened = test_host((rh_host_options){0});
        test_run(opened, "scene town.json");
        cr_assert_str_eq(json_line(test_run(opened, "get odo")),
                         json_line(test_run(host, "get odo")));
        test_host_destroy(opened);
        test_host_destroy(host);
    }
    cr_assert_str_eq(hashes[0], hashes[1]);
}

// clang-format off
static const char game[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_LIST(Ints, int);
    RH_LIST(Names, rh_text);
    RH_COMPONENT(Bag, "p:bag", (rh_text, name, "bag"), (Ints, ints));
    RH_COMPONENT(Sum, "p:sum", (int, total), (int, refused));
    RH_EVENT(Told, "p:told", (rh_text, words, "nothing"), (Names, heard_by));
    RH_SERVICE(Split, "p:split", (rh_text, whole), (Names, halves));
    RH_STRUCT(Order, (Ints, ints), (rh_text, words, "please"));
    RH_STRUCT(Tuning, (rh_text, motto, "none"), (Names, names));
    RH_DATA(tuning, Tuning, "tuning.json");
    static Bag *bag(rh_world *w) { return rh_ensure(w, rh_named(w, "a"), Bag); }
    static bool fails(rh_world *w, bool done, rh_error code) { return !done && rh_last_error(w) == code; }

    static bool share(rh_world *w) {
        Ints a = {0};
        for (int i = 0; i < 3; i++)
            rh_push(w, &a, i);
        Ints b = a, c = a, d = a;
        CHECK(w, rh_push(w, &b, 7) && rh_push(w, &a, 8) && rh_erase(w, &c, 2, 1) && rh_push(w, &c, 9));
        CHECK(w, rh_resize(w, &d, 1) && rh_resize(w, &d, 3));
        const int *before = rh_items(w, a);
        Ints e = a;
        rh_items_mut(w, &e)[0] = 5;
        const Ints all[] = {a, b, c, d, e};
        for (int i = 0; i < 5; i++) {
            const int *items = rh_items(w, all[i]);
            SAY(w, "%d%d%d..%d", items[0], items[1], items[2], items[rh_length(w, all[i]) - 1]);
        }
        return before[0] == 0;
    }
    RH_COMMAND(share, "share", "");

    static bool misuse(rh_world *w) {
        Ints *ints = &bag(w)->ints;
        CHECK(w, fails(w, rh_insert(w, ints, 3, 1), RH_ERROR_BAD_VALUE));
        CHECK(w, fails(w, rh_erase(w, ints, 1, 2), RH_ERROR_BAD_VALUE));
        CHECK(w, fails(w, rh_erase(w, ints, -1, 1), RH_ERROR_BAD_VALUE));
        CHECK(w, fails(w, rh_erase(w, ints, 1, -1), RH_ERROR_BAD_VALUE));
        CHECK(w, fails(w, rh_resize(w, ints, (1 << 24) + 1), RH_ERROR_LIMIT));
        CHECK(w, fails(w, rh_resize(w, ints, -1), RH_ERROR_LIMIT));
        CHECK(w, fails(w, rh_length(w, rh_text_from(w, "caf\xe9")), RH_ERROR_BAD_VALUE));
        CHECK(w, fails(w, rh_length(w, rh_text_format(w, "%2000s\xe9", "")), RH_ERROR_BAD_VALUE));
        CHECK(w, fails(w, rh_length(w, rh_text_format(w, "a%cb", 0)), RH_ERROR_BAD_VALUE));
        CHECK(w, fails(w, rh_length(w, rh_text_from(w, NULL)), RH_ERROR_MISUSE));
        CHECK(w, rh_length(w, rh_text_format(w, "%5000d", 1)) == 5000);
        Ints most = {0};
        CHECK(w, rh_resize(w, &most, 1 << 24) && fails(w, rh_push(w, &most, 1), RH_ERROR_LIMIT));
        return rh_length(w, most) == 1 << 24;
    }
    RH_COMMAND(misuse, "misuse", "");

    static Bag kept;
    static bool keep(rh_world *w) {
        kept.name = rh_text_from(w, "kept");
        return rh_push(w, &kept.ints, 1);
    }
    RH_COMMAND(keep, "keep", "");
    static bool use_kept(rh_world *w) {
        for (int i = 0; i < 100; i++)
            rh_text_from(w, "else");
        CHECK(w, fails(w, *rh_chars(w, kept.name), RH_ERROR_STALE) && !rh_length(w, kept.ints));
        CHECK(w, !rh_items(w, kept.ints) && fails(w, rh_push(w, &kept.ints, 1), RH_ERROR_STALE));
        bag(w)->name = kept.name;
        memset(&bag(w)->ints, 0xab, sizeof(Ints));
        return true;
    }
    RH_COMMAND(use_kept, "use-kept", "");

    static bool hear(rh_world *w, rh_entity e, Told *told) { return rh_push(w, &told->heard_by, told->words); }
    RH_ON_EVENT(hear, Told);
    static bool split(rh_world *w, Split *s) {
        const char *whole = rh_chars(w, s->whole);
        return rh_push(w, &s->halves, rh_text_format(w, "%.2s", whole)) &&
               rh_push(w, &s->halves, rh_text_from(w, whole + 2));
    }
    RH_PROVIDE(split, Split);
    static bool pass(rh_world *w, const Order *order) {
        Told told = *rh_defaults(w, Told);
        Split parts = {.whole = order->words};
        const Tuning *tuning = rh_data(w, tuning);
        return rh_emit(w, 0, Told, &told) && rh_call(w, Split, &parts) &&
               rh_reply(w, "%u|%s|%s|%s|%s", rh_length(w, order->ints), rh_chars(w, rh_items(w, told.heard_by)[0]),
                        rh_chars(w, rh_items(w, parts.halves)[1]), rh_chars(w, tuning->motto),
                        rh_chars(w, rh_items(w, tuning->names)[0]));
    }
    RH_COMMAND(pass, "pass", "", Order);

    static void changed(rh_world *w, rh_entity e, const Bag *before, const Bag *after) {
        if (rh_has_tag(w, e, "watched"))
            SAY(w, "%d -> %d", rh_items(w, before->ints)[0], rh_items(w, after->ints)[0]);
    }
    RH_ON_CHANGE(changed, Bag);
    RH_STRUCT(Number, (int, n));
    static bool first(rh_world *w, const Number *n) { rh_items_mut(w, &bag(w)->ints)[0] = n->n; return true; }
    RH_COMMAND(first, "first", "", Number);

    static void add_up(rh_batch *b) {
        const Bag *bags = rh_read(b, Bag);
        Sum *sums = rh_write(b, Sum);
        for (uint32_t i = 0; i < b->count; i++) {
            Ints copy = bags[i].ints;
            sums[i].refused = fails(b->world, rh_push(b->world, &copy, 1), RH_ERROR_MISUSE);
            sums[i].total = (int)strlen(rh_chars(b->world, bags[i].name));
            for (uint32_t j = 0; j < rh_length(b->world, copy); j++)
                sums[i].total += rh_items(b->world, copy)[j];
        }
    }
    RH_SYSTEM(add_up, RH_PHASE_TICK, RH_READ(Bag), RH_WRITE(Sum), RH_PARALLEL);

    static bool stale(rh_world *w, const Number *n) {
        Ints *ints = &bag(w)->ints;
        const volatile int *items = n->n ? rh_items_mut(w, ints) : rh_items(w, *ints);
        rh_push(w, ints, 3);
        return items[0] == 1;
    }
    RH_COMMAND(stale, "stale", "", Number);

    static void litter(rh_batch *b) {
        for (int i = 0; rh_find(b->world, "litter") && i < 1024; i++) {
            Ints list = {0};
            rh_resize(b->world, &list, i == 0 ? 100000 : 1 + (i * 7 + rh_tick(b->world)) % 400);
            if (i == 500)
                bag(b->world)->ints = list;
        }
    }
    RH_SYSTEM(litter, RH_PHASE_TICK);
);
// clang-format on

static TestHost *start_game(rh_host_options options)
{
    write_file("tuning.json", "{\"names\": [\"ann\"]}");
    static const char *library;
    library = library ? library : story_plugin("p", game);
    TestHost *host = test_host(options);
    test_load(host, library);
    test_run(host, "spawn a {\"p:bag\": {\"ints\": [1, 2]}}");
    return host;
}

static void check_sharing(TestHost *host)
{
    test_run(host, "p:share");
    assert_heard(host, "012..8; 012..7; 019..9; 000..0; 512..8");
}

static void check_passing(TestHost *host)
{
    test_run(host, "tick 2");
    assert_result(host, "p:pass [4,5]", "'2|nothing|ease|none|ann'");
    assert_result(host, "p:pass [] hello there", "'0|nothing|llo there|none|ann'");
    assert_contains(test_fail(host, "bad_value", "p:pass [1,true]"), "ints[1]");
}

static void check_observers(TestHost *host)
{
    test_run(host, "set a tag:watched {}");
    test_run(host, "p:first 1");
    test_run(host, "set a p:bag {\"name\": \"bag\", \"ints\": [1, 2]}");
    assert_heard(host, "");
    test_run(host, "p:first 6");
    test_run(host, "p:first 1");
    assert_heard(host, "1 -> 6; 6 -> 1");
    test_run(host, "remove a tag:watched");
}

static void check_misuse(TestHost *host)
{
    const char *hash = test_hash(host);
    test_run(host, "p:misuse");
    const char *log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "", "%s", log);
    assert_contains(log, "index 3 is out of range: the list has 2 items");
    assert_contains(log, "a text or a list has at most 64 MiB");
    assert_contains(log, "the text is not UTF-8");
    cr_assert_str_eq(test_hash(host), hash);
}

static void check_dead_handles(TestHost *host)
{
    test_run(host, "set a p:bag {\"name\": \"\", \"ints\": []}");
    const char *hash = test_hash(host);
    test_run(host, "p:keep");
    host->console->schedule->ecs->heap.policy = COLLECT_ALWAYS;
    test_run(host, "tick");
    test_run(host, "p:use-kept");
    const char *log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "", "%s", log);
    assert_contains(log, "the text is not valid");
    assert_result(host, "get a p:bag", "{'name': '', 'ints': []}");
    cr_assert_str_eq(test_hash(host), hash);
    test_run(host, "save garbage.save");
    TestHost *opened = test_host((rh_host_options){.save_file = "garbage.save"});
    cr_assert_str_eq(test_hash(opened), hash);
    test_host_destroy(opened);
}

static void check_parallel_systems(TestHost *host)
{
    test_run(host, "spawn b {\"p:bag\": {\"ints\": [10, 20]}, \"p:sum\": {}}");
    test_run(host, "tick");
    assert_result(host, "get b p:sum", "{'total': 33, 'refused': 1}");
    assert_contains(test_take_log(host), "'push' cannot be called in a parallel system");
}

Test(lists, behave_as_values_everywhere)
{
    for (int checked = 0; checked < 2; checked++) {
        TestHost *host = start_game((rh_host_options){.checked = checked, .threads = 1 + checked});
        check_sharing(host);
        check_passing(host);
        check_observers(host);
        check_misuse(host);
        check_dead_handles(host);
        check_parallel_systems(host);
        test_host_destroy(host);
    }
    for (int writes = 0; writes < 2; writes++) {
        TestHost *host = start_game((rh_host_options){.checked = true});
        test_fail(host, "fault", "p:stale %d", writes);
        assert_contains(test_take_log(host),
                        "stale pointer to the items of a list: it was ended by rh_push in p:stale");
        test_host_destroy(host);
    }
}

Test(lists, a_gigabyte_of_garbage_leaves_memory_flat)
{
    TestHost *host = start_game((rh_host_options){0});
    test_run(host, "spawn litter {}");
    const Heap *heap = &host->console->schedule->ecs->heap;
    for (int tick = 0; tick < 900; tick++) { // Each makes 1.2 MB.
        rh_host_tick(host->host);
        cr_assert(heap->page_bytes + heap->spare.count * 65536ULL < 8 << 20 &&
                  heap->pages.count < 128);
    }
    cr_assert_eq(json_array_size(json_object_get(test_run(host, "get a p:bag"), "ints")),
                 1 + (3500 + 900) % 400);
    test_host_destroy(host);
}

Test(lists, cannot_be_posted_to_a_task)
{
    TestHost *host = test_host((rh_host_options){0});
    const char *library = compile_plugin(
        "p",
        SOURCE(RH_PLUGIN("p", "1.0.0"); RH_STRUCT(Inner, (rh_text, words));
               RH_STRUCT(Job, (int, n), (Inner, inner));
               static void work(rh_world * w, const Job *job) {} RH_TASK(work, Job);));
    assert_contains(test_fail(host, "bad_plugin", "load %s", library),
                    "its payload, Job, holds a text or a list");
    test_host_destroy(host);
}

// clang-format off
#define FIXED SOURCE( \
    RH_PLUGIN("p", "1.0.0"); \
    RH_STRUCT(Item, (char, name[8]), (uint8_t, count)); \
    RH_COMPONENT(Bag, "p:bag", (char, owner[8]), (Item, items[2]));)
#define GROWING SOURCE( \
    RH_PLUGIN("p", "1.0.0"); \
    RH_STRUCT(Item, (rh_text, name), (int, count), (rh_text, note, "new")); \
    RH_LIST(Items, Item); \
    RH_COMPONENT(Bag, "p:bag", (rh_text, owner), (Items, items)); \
    RH_MIGRATE(Bag);)
#define CONVERTING SOURCE( \
    RH_PLUGIN("p", "1.0.0"); \
    RH_LIST(Names, rh_text); \
    RH_COMPONENT(Bag, "p:bag", (Names, labels)); \
    static bool convert(const rh_old *old, Bag *bag) { \
        for (uint32_t i = 0; i < rh_old_length(old, "items"); i++) { \
            char path[32], owner[8]; \
            rh_text name = {0}; \
            snprintf(path, sizeof path, "items[%u].name", i); \
            if (!rh_old_field(old, path, rh_text, &name) || !rh_old_text(old, "owner", owner, 8)) \
                return false; \
            rh_push(old->world, &bag->labels, \
                    rh_text_format(old->world, "%s's %s", owner, rh_chars(old->world, name))); \
        } \
        return !rh_old_field(old, "items[2].count", int, &(int){0}); \
    } \
    RH_CONVERT(convert, Bag);)
// clang-format on

Test(lists, a_game_upgrades_from_fixed_arrays_and_can_roll_back)
{
    const char *builds[] = {compile_plugin("fixed", FIXED),
                            compile_plugin("growing", GROWING),
                            compile_plugin("converting", CONVERTING)};
    TestHost *host = test_host((rh_host_options){.save_file = "game.save"});
    test_load(host, builds[0]);
    test_run(host,
             "spawn a {\"p:bag\": {\"owner\": \"ann\", \"items\": [{\"name\": \"axe\", \"count\": "
             "2}]}}");
    test_host_destroy(host);

    host = test_host((rh_host_options){.save_file = "game.save",
                                       .checked = true,
                                       .on_layout_change = RH_LAYOUT_REFUSE});
    test_load(host, builds[1]);
    const char *upgraded =
        "{'owner': 'ann', 'items': [{'name': 'axe', 'count': 2, 'note': 'new'}, {'name': ''}]}";
    assert_result(host, "get a p:bag", upgraded);
    assert_contains(test_fail(host, "refused", "load %s", builds[0]), "p:bag");
    test_host_destroy(host);

    host = test_host((rh_host_options){.save_file = "game.save", .checked = true});
    size_t size;
    const char *bytes = read_file("game.save", &size);
    const char *mark = memmem(bytes, size, "LIST", 4);
    cr_assert(mark && mark < (const char *)memmem(bytes, size, "KEYS", 4));
    test_run(host, "tick"); // The values are orphans.
    assert_result(host, "get a p:bag", upgraded);
    test_load(host, builds[1]);
    test_load(host, builds[2]);
    test_run(host, "tick 2");
    test_run(host, "expect a p:bag {\"labels\": [\"ann's axe\", \"ann's \"]}");
    test_run(host, "rollback p");
    assert_result(host, "get a p:bag", upgraded);
    test_host_destroy(host);
}
