// Events, timers, tasks and data files.
#include "support/live.h"
#include "support/story.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

TestSuite(messages, .init = scratch_enter, .fini = scratch_leave, .timeout = 200);

// clang-format off
static const char arena[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_EVENT(Hit, "p:hit", (int, amount));
    RH_EVENT(Echo, "p:echo", (int, n));
    RH_TAG(Armour, "p:armour");
    static bool take(rh_world *w, rh_entity e, Hit *hit) { SAY(w, "take %d", hit->amount); return true; }
    RH_ON_EVENT(take, Hit);
    static bool halve(rh_world *w, rh_entity e, Hit *hit) { hit->amount /= 2; return true; }
    RH_ON_EVENT(halve, Hit, RH_PRIORITY(1), RH_READ(Armour));
    static bool shield(rh_world *w, rh_entity e, Hit *hit) { return false; }
    RH_ON_EVENT(shield, Hit, RH_PRIORITY(2), RH_TAGGED("holy"));
    static bool last(rh_world *w, rh_entity e, Hit *hit) { SAY(w, "last"); return true; }
    RH_ON_EVENT(last, Hit, RH_PRIORITY(-1), RH_NONE(Armour));
    static bool fight(rh_world *w) {
        rh_entity e = rh_spawn(w);
        Hit hit = {8};
        CHECK(w, rh_emit(w, 0, Hit, &hit) && rh_emit(w, e, Hit, &hit));
        CHECK(w, rh_add(w, e, Armour) && rh_emit(w, e, Hit, &hit) && hit.amount == 4);
        rh_set_tag(w, e, "holy", true);
        CHECK(w, !rh_emit(w, e, Hit, &hit) && rh_last_error(w) == RH_ERROR_CANCELLED && hit.amount == 4);
        CHECK(w, rh_destroy(w, e) && !rh_emit(w, e, Hit, &hit) && rh_last_error(w) == RH_ERROR_NO_ENTITY);
        return true;
    }
    RH_COMMAND(fight, "fight", "");
    static bool echo(rh_world *w, rh_entity e, Echo *heard) {
        heard->n++;
        for (int i = 0; i < 2; i++)
            rh_emit(w, 0, Echo, heard);
        return true;
    }
    RH_ON_EVENT(echo, Echo);
    static bool shout(rh_world *w) {
        Echo heard = {0};
        rh_emit(w, 0, Echo, &heard);
        SAY(w, "%d echoes", heard.n);
        return rh_emit(w, 0, Hit, &(Hit){1});
    }
    RH_COMMAND(shout, "shout", "");
);
// clang-format on

Test(messages, handlers_run_by_priority_and_filter_and_may_change_or_cancel)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("arena", arena));
    test_run(host, "p:fight");
    assert_heard(host, "take 8; take 8; last; take 4");

    test_run(host, "p:shout");
    const char *log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "63 echoes; take 1");
    cr_assert_eq(count_in(log, "runaway recursion: p:echo"), 1);
    test_host_destroy(host);
}

// clang-format off
static const char clocks[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_STRUCT(When, (rh_entity, who), (uint32_t, delay), (uint32_t, period, 0));
    static void RING(rh_world *w, rh_entity e) {
        SAY(w, BUILD "%s@%d", e ? rh_name_of(w, e) : "", (int)rh_tick(w));
    }
    RH_TIMER(RING);
    static bool start(rh_world *w, const When *when) {
        rh_start_timer(w, RING, when->who, when->delay, when->period);
        return rh_reply(w, "%u", rh_timer_left(w, RING, when->who));
    }
    RH_COMMAND(start, "start", "", When);
    static bool stop(rh_world *w) { return rh_stop_timer(w, RING, 0); }
    RH_COMMAND(stop, "stop", "");
);
// clang-format on

static const char *build_clocks(const char *build, const char *function)
{
    Text source = {0};
    for (const char *at = clocks; *at; at++) {
        bool is_name = strncmp(at, "RING", 4) == 0;
        text_add_bytes(&source, is_name ? function : at, is_name ? strlen(function) : 1);
        at += is_name ? 3 : 0;
    }
    const char *plugin = story_plugin(build, source.bytes, formatted("-DBUILD=\"%s \"", build));
    text_free(&source);
    return plugin;
}

Test(messages, timers_are_replaced_survive_reloads_and_die_with_their_entities)
{
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, build_clocks("old", "ring"));
    test_run(host, "spawn ann");
    assert_result(host, "p:start ann 1", "'1'");
    assert_result(host, "p:start ann 2 3", "'2'");
    test_run(host, "p:start null 2");
    test_run(host, "tick 4");
    test_load(host, build_clocks("new", "ring"));
    test_run(host, "tick 4");
    test_run(host, "destroy ann");
    test_run(host, "tick 10");
    assert_heard(host, "old ann@2; old @2; new ann@5; new ann@8");
    test_fail(host, "cancelled", "p:stop");

    test_run(host, "p:start null 1 1");
    test_load(host, build_clocks("renamed", "chime"));
    test_run(host, "tick 3");
    cr_assert_eq(count_in(test_take_log(host), "p:ring: timers are due"), 1);
    test_run(host, "rollback p");
    test_run(host, "tick");
    assert_heard(host, "new @22");

    test_run(host, "unload p");
    test_load(host, "new.so");
    test_run(host, "tick 3");
    assert_heard(host, "");
    test_host_destroy(host);
}

// clang-format off
// Its thread posts each byte that it reads, and answers whether that was accepted.
static const char courier[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    static void deliver(rh_world *w, const char *letter) { SAY(w, "%c in %s", *letter, rh_world_name(w)); }
    RH_TASK(deliver, char);
    static void *carry(void *world) {
        for (char letter; read(SOCKET, &letter, 1) == 1;)
            write(SOCKET, rh_post((rh_world *)world, deliver, &letter) ? "y" : "n", 1);
        return NULL;
    }
    static bool start(rh_world *w, rh_load_reason reason) {
        pthread_t thread;
        return reason != RH_LOAD_FIRST ||
               (!pthread_create(&thread, NULL, carry, rh_world_named(w, "far")) && !pthread_detach(thread));
    }
    RH_ON_LOAD(start);
);
// clang-format on

static char send_letter(int socket, char letter)
{
    cr_assert(write(socket, &letter, 1) == 1 && read(socket, &letter, 1) == 1);
    return letter;
}

Test(messages, a_task_from_a_thread_runs_in_its_world_unless_its_build_has_gone)
{
    int ends[2];
    cr_assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    TestHost *host = test_host((rh_host_options){0});
    test_load(host, story_plugin("courier", courier, formatted("-DSOCKET=%d", ends[1])));
    cr_assert(send_letter(ends[0], 'a') == 'y' && send_letter(ends[0], 'b') == 'y');
    assert_heard(host, "");
    test_run(host, "tick");
    assert_heard(host, "a in far; b in far");

    cr_assert_eq(send_letter(ends[0], 'c'), 'y');
    test_load(host, "courier.so");
    cr_assert_eq(send_letter(ends[0], 'd'), 'n');
    test_run(host, "tick");
    const char *log = test_take_log(host);
    cr_assert_str_eq(said_in(log), "");
    assert_contains(log, "pthread_create");
    test_host_destroy(host);
    cr_assert_eq(send_letter(ends[0], 'e'), 'n');
}

// clang-format off
static const char tuned[] = SOURCE(
    RH_PLUGIN("p", "1.0.0");
    RH_STRUCT(Tuning, (int, speed, 1), (char, title[8], "none"));
    RH_DATA(tuning, Tuning, "tuning.json");
    static bool show(rh_world *w) { return rh_reply(w, "%d %s", rh_data(w, tuning)->speed, rh_data(w, tuning)->title); }
    RH_COMMAND(show, "show", "");
);
// clang-format on

Test(messages, a_bad_data_file_gives_its_place_and_keeps_the_last_good_values)
{
    TestHost *host = test_host((rh_host_options){0});
    const char *plugin = story_plugin("tuned", tuned);
    const char *failure = test_fail(host, "load_failed", "load %s", plugin);
    assert_contains(failure, "tuning.json: No such file");
    assert_contains(failure, "RH_DATA(tuning) reads this file");
    write_file("tuning.json", "\xef\xbb\xbf{\r\n\"speed\": 2\r\n}\r\n");
    cr_assert(rh_host_watch(host->host, &plugin, 1));
    assert_result(host, "p:show", "'2 none'");

    static const char *const edits[][2] = {
        {"{\"title\": \"é\",\n  \"sped\": 3}", "tuning.json:2:"},
        {"{\"speed\": 4,\n\n \"title\": \"too long!\"}", "tuning.json:3:"},
        {"{\"speed\": 5,}", "tuning.json:1:"},
    };
    for (size_t i = 0; i < LENGTH(edits); i++) {
        write_file("next.json", edits[i][0]);
        cr_assert(rename("next.json", "tuning.json") == 0);
        await_condition(rh_host_poll(host->host) && strstr(text_string(&host->log), edits[i][1]));
        assert_result(host, "p:show", "'2 none'");
    }
    test_load(host, plugin);
    assert_result(host, "p:show", "'2 none'");
    write_file("tuning.json", "{\"title\": \"fast\"}");
    await_condition(rh_host_poll(host->host) && strcmp(test_text(host, "p:show"), "1 fast") == 0);
    test_host_destroy(host);
}
