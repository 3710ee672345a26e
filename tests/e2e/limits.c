// Real processes, with less memory than obeying would take, refuse what passes a limit.
#include "base/text.h"
#include "cli/declared.h"
#include "e2e/capped.h"
#include "plugins/data_files.h"

#include <sys/stat.h>
#include <unistd.h>

TestSuite(limits, .init = enter_capped, .fini = scratch_leave);

static void assert_inspect_refuses(const char *path, const char *cause)
{
    Outcome outcome = run_program(CAPPED, "inspect", path);
    cr_assert_eq(outcome.status, 2, "%s", outcome.err);
    assert_contains(outcome.err, path);
    assert_contains(outcome.err, cause);
}

static const char *big_plugin(void)
{
    return compile_plugin("big",
                          SOURCE(RH_PLUGIN("big", "1.0.0");
                                 RH_COMPONENT(Map, "big:map", (uint8_t, cells[1024][1024]));));
}

Test(limits, a_file_that_is_too_long_is_refused_unread)
{
    write_sparse("huge.json", "{", 1 << 30);
    write_sparse("huge.so", "\177ELF", MAX_PLUGIN_FILE + 1);
    assert_inspect_refuses("huge.json", "limit");
    assert_inspect_refuses("huge.so", "limit");

    write_file("rules.json", "{}");
    Live *host = capped_host(
        compile_plugin("rules",
                       SOURCE(RH_PLUGIN("rules", "1.0.0"); RH_STRUCT(Rules, (int, lives));
                              RH_DATA(rules, Rules, "rules.json");)));
    assert_refused(host, "load huge.so", "limit");
    cr_assert(truncate("rules.json", MAX_DATA_FILE + 1) == 0);
    live_await_log(host, "rules.json: larger than the limit");
    live_quit(host);
}

Test(limits, a_scene_that_is_too_deep_or_is_not_json_is_refused_at_once)
{
    static char text[1 << 20];
    memset(text, '[', sizeof text);
    text[sprintf(text, "[{\"a:b\":")] = '[';
    write_bytes("deep.json", text, sizeof text);
    write_sparse("huge.json", "[{}", 1 << 30);
    Live *host = capped_host(big_plugin());
    assert_refused(host, "scene deep.json", "deep.json:1:2055: ");
    assert_refused(host, "scene huge.json", "huge.json:1:4: ");
    live_quit(host);
}

// Each copy of the layout is a few hundred bytes that ask for a default value of 1 MiB.
Test(limits, layouts_that_are_too_large_together_are_refused)
{
    const char *plugin = big_plugin();
    json_t *baseline = json_loads(must_run(REHULL_PROGRAM, "inspect", "--json", plugin), 0, NULL);
    json_t *components = json_object_get(baseline, "components");
    json_t *layouts = json_object();
    for (int i = 0; i < 4000; i++) {
        const char *key = formatted("big:map%d", i);
        json_t *copy = json_copy(json_array_get(components, 0));
        cr_assert(json_object_set_new(copy, "key", json_string(key)) == 0 &&
                  json_object_set(layouts, key, copy) == 0 &&
                  json_array_append_new(components, copy) == 0);
    }
    json_t *scene = json_pack("{so s[]}", "layouts", layouts, "entities");
    cr_assert(json_dump_file(baseline, "baseline.json", 0) == 0 &&
              json_dump_file(scene, "scene.json", 0) == 0);
    json_decref(baseline);
    json_decref(scene);

    const char *cause = "the sizes of its layouts come to more than 256 MiB";
    assert_inspect_refuses("baseline.json", cause);
    Live *host = capped_host(plugin);
    assert_refused(host, "scene scene.json", cause);
    live_quit(host);
}

// Its text, at 17 bytes a cell, would not fit beside the world in the memory that the host has.
Test(limits, a_dump_to_a_file_needs_no_room_for_its_text)
{
    Live *host = capped_host(big_plugin());
    for (int i = 0; i < 16; i++)
        live_do(host, "spawn {\"big:map\": {}}");
    live_do(host, "dump all.json");
    struct stat status;
    cr_assert(stat("all.json", &status) == 0 && status.st_size > 1 << 28);
    for (int i = 0; i < 24; i++)
        live_do(host, "spawn {\"big:map\": {}}");
    assert_refused(host, "query big:map", "limit: ");
    live_quit(host);
}

Test(limits, a_scene_that_asks_for_too_much_changes_nothing)
{
    write_file("far.json", "[{\"handle\": \"@1000000000.1\"}]");
    Text crowd = {0};
    for (int i = 0; i < 10000; i++)
        text_format(&crowd, "%c{\"big:map\": {}}", i ? ',' : '[');
    text_add(&crowd, "]");
    write_file("crowd.json", text_string(&crowd));
    text_free(&crowd);

    Live *host = capped_host(big_plugin());
    assert_refused(host, "scene far.json", "at most 33,554,432 beyond");
    assert_refused(host, "scene crowd.json", "no_memory: ");
    live_do(host, "spawn {\"big:map\": {}}");
    live_quit(host);
}

// Each command makes one call, or repeats one until it fails, and answers with the error.
// clang-format off
static const char greedy[] = SOURCE(
    RH_PLUGIN("greedy", "1.0.0");
    RH_COMPONENT(Coin, "greedy:coin", (int, value));
    static char text[(64 << 20) + 2];
    static bool tell(rh_world *w) {
        rh_reply(w,
                 "%s: %s",
                 rh_last_error(w) == RH_ERROR_LIMIT ? "limit" : "other",
                 rh_last_error_text(w));
        return false;
    }
    static bool spawn(rh_world *w) {
        return rh_spawn_many(w, UINT32_MAX, NULL, (Coin)) || tell(w);
    }
    RH_COMMAND(spawn, "spawn", "");
    static bool parse(rh_world *w) {
        for (int i = 0; i < 100000; i++) {
            snprintf(text, 64, "greedy:coin tag:t%d", i);
            if (!rh_parse_query(w, text))
                return tell(w);
        }
        return true;
    }
    RH_COMMAND(parse, "parse", "");
    static bool merge(rh_world *w) {
        memset(text, ' ', sizeof text - 1);
        return rh_merge_json(w, rh_find(w, "keeper"), text) || tell(w);
    }
    RH_COMMAND(merge, "merge", "");
    static bool reply(rh_world *w) {
        for (int i = 0; i < 1000000 && rh_reply(w, "%1000d", i); i++)
            continue;
        rh_log(w, RH_LOG_INFO, "%s", rh_last_error_text(w));
        return true;
    }
    RH_COMMAND(reply, "reply", "");
);
// clang-format on

Test(limits, calls_that_pass_a_limit_fail_and_say_which)
{
    skip_under_emulation("qemu's own memory counts against the cap");
    Live *host = capped_host(compile_plugin("greedy", greedy));
    assert_refused(host, "greedy:spawn", "limit: there can be at most 1,073,741,824 entities");
    assert_refused(host, "greedy:parse", "limit: a build can parse at most 16384 different");
    assert_refused(host, "greedy:merge", "limit: the JSON is longer than 64 MiB");
    cr_assert_leq(json_string_length(live_json(host, "greedy:reply")), 16 << 20);
    live_await_log(host, "a reply has at most 16 MiB");
    live_quit(host);
}
