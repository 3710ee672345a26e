// A new host takes over from one that dies, hangs or is asked to make way.
#include "os/socket.h"
#include "supervisor/killer.h"
#include "support/search.h"
#include "support/story.h"

#include <signal.h>
#include <unistd.h>

TestSuite(restarts, .init = scratch_enter, .fini = scratch_leave);

static int connect_and_send(const Live *host, const char *text)
{
    Diag diag;
    int client = socket_connect(live_socket(host), &diag);
    cr_assert(client >= 0 && socket_send_all(client, text, strlen(text)));
    return client;
}

static const char *running_build(Live *host)
{
    const json_t *plugin = json_array_get(live_json(host, "plugins"), 0);
    return plugin ? json_string_value(json_object_get(plugin, "build")) : "none";
}

Test(restarts, restart_answers_from_a_new_process_that_has_everything)
{
    Live *host = live_start("--rate", "250", "--web", compile_killer("counter", NULL));
    const char *address = *search_all(live_log(host), "(http://[^ ]+/)");
    live_do(host, "pause");
    live_do(host, "spawn wizard");
    const char *hash = live_do(host, "hash");
    pid_t first = live_host_pid(host);
    cr_assert(first != live_pid(host) && status_number(host, "restarts") == 0);

    int client = connect_and_send(host, "restart\nget wizard\n");
    assert_contains(live_receive(client), "\"restarts\": 1");
    assert_contains(live_receive(client), "\"ok\": true");
    cr_assert(live_host_pid(host) != first && !process_letter(first));
    cr_assert_str_eq(live_do(host, "hash"), hash);
    assert_contains(live_do(host, "status"), "\"paused\":true,\"rate\":250");
    cr_assert(search_has(live_do(host, "history"), "\"kind\":\"load\".*\"kind\":\"restart\""));
    cr_assert_eq(count_in(live_log(host), "http://"), 1);
    assert_contains(
        run_program("curl", "-s", "--noproxy", "*", "-d", "status", formatted("%scommand", address))
            .out,
        "\"restarts\": 1");
    live_quit(host);
}

Test(restarts, without_a_supervisor_there_is_one_process_and_no_restart)
{
    Live *host = live_start("--no-supervisor", ".");
    cr_assert_eq(live_host_pid(host), live_pid(host));
    assert_contains(live_error(host, "restart"), "supervisor");
    live_quit(host);
}

Test(restarts, ticks_are_counted_across_a_restart)
{
    Live *host = live_start("--paused", "--ticks", "10", "--save", "w", compile_killer("c", NULL));
    live_do(host, "tick 4");
    live_do(host, "restart");
    live_do(host, "resume");
    cr_assert_eq(live_wait(host), 0, "%s", live_log(host));
    host = live_start("--paused", "--save", "w", "c.so");
    live_do(host, "expect one counter:count {\"value\": 10}");
    live_quit(host);
}

Test(restarts, each_kind_of_death_costs_only_what_came_after_the_checkpoint)
{
    Live *host = live_start("--paused", compile_killer("counter", NULL));
    const Deed deeds[] = {DEED_ABORT, DEED_EXIT, DEED_SIGKILL, DEED_CLOSE};
    const char *const words[] = {"died of SIGABRT",
                                 "exited with status 0",
                                 "SIGKILL",
                                 "the host ("};
    for (int i = 0; i < 4; i++) {
        live_do(host, "tick 5");
        live_do(host, "checkpoint");
        const char *hash = live_do(host, "hash");
        int client = connect_and_send(host, formatted("counter:now %d\nhash\n", deeds[i]));
        const char *error = live_receive(client);
        assert_contains(error, "\"code\": \"fault\"");
        assert_contains(error, words[i]);
        assert_contains(live_receive(client), hash);
        assert_contains(live_await_log(host, "during a command"),
                        formatted("at tick %d", 5 * i + 5));
        live_await_log(host, "lost: 0 ticks");
        live_await_log(host, formatted("running: counter %s", running_build(host)));
        cr_assert_eq(status_number(host, "restarts"), i + 1);
    }
    live_quit(host);
}

Test(restarts, junk_on_every_descriptor_costs_neither_the_supervisor_nor_the_world)
{
    Live *host = live_start("--paused", "--save", "world", compile_killer("counter", NULL));
    live_do(host, "tick 7");
    live_do(host, "checkpoint");
    cr_assert(live_receive(connect_and_send(host, formatted("counter:now %d\n", DEED_SCRIBBLE))));
    live_await(host, "restart");
    live_do(host, "expect one counter:count {\"value\": 7}");
    live_quit(host);
}

Test(restarts, a_waiting_client_gets_an_error_and_a_new_one_waits)
{
    Live *host = live_start("--paused", compile_killer("counter", NULL));
    int ticking = connect_and_send(host, "tick 1000000000000\n");
    await_condition(status_number(host, "tick") > 0);
    kill_host(host);
    assert_contains(run_rehull("ctl", "--socket", live_socket(host), "--json", "status").out,
                    "\"restarts\": 1");
    assert_contains(live_receive(ticking), "died of SIGKILL");
    live_quit(host);
}

Test(restarts, a_death_soon_after_a_load_undoes_it_until_the_file_changes)
{
    compile_killer("good", NULL);
    compile_killer("bad", "-DDEED_AT_LOAD=(armed=1,0)");
    compile_killer("worse", "-DDEED_AT_LOAD=1");
    run_program("cp", "good.so", "game.so");
    Live *host = live_start("--paused", "game.so");
    const char *good = running_build(host);
    live_do(host, "tick 3");
    const char *hash = live_do(host, "hash");

    run_program("cp", "bad.so", "game.so");
    live_await_log(host, "reloaded");
    const char *bad = running_build(host);
    live_do(host, "destroy one");
    live_do(host, "checkpoint");
    live_error(host, "tick");
    live_await_log(host, "from before the latest load");
    live_await_log(host, formatted("kept out until their files change: counter %s", bad));
    cr_assert_str_eq(live_do(host, "hash"), hash);
    // The abandoned checkpoint is the newest, and must not come back.
    kill_host(host);
    await_restarts(host, 2);
    live_do(host, "restart");
    cr_assert_str_eq(live_do(host, "hash"), hash);
    cr_assert_str_eq(running_build(host), good);

    run_program("cp", "worse.so", "game.so");
    live_await_log(host, "died of SIGABRT during a load");
    cr_assert_str_eq(live_do(host, "hash"), hash);
    cr_assert_str_eq(running_build(host), good);

    run_program("cp", compile_killer("mended", NULL), "game.so");
    live_await_log(host, "reloaded");
    cr_assert_eq(status_number(host, "restarts"), 4);
    live_quit(host);
}

Test(restarts, a_load_that_was_rewound_is_not_undone_again_unless_the_rewind_was)
{
    Live *host = live_start("--paused", compile_killer("good", NULL));
    const char *other = compile_killer("other", "-DDEED_AT_LOAD=(armed=0,0)");
    for (int undoes = 0; undoes < 2; undoes++) {
        live_do(host, "load %s", other);
        live_do(host, "rewind load");
        if (undoes)
            live_do(host, "rewind undo");
        live_do(host, "spawn {\"tag:late%d\": {}}", undoes);
        live_do(host, "checkpoint");
        kill_host(host);
        await_restarts(host, undoes + 1);
        live_do(host, "expect count tag:late%d %d", undoes, !undoes);
    }
    live_quit(host);
}

Test(restarts, each_death_has_its_own_recording_until_the_oldest_is_replaced)
{
    Live *host = live_start("--paused", "--save", "w", compile_killer("counter", NULL));
    live_do(host, "record w.crash"); // As an earlier run would have left one.
    for (int number = 2; number <= 6; number++) {
        live_do(host, "tick");
        live_do(host, "checkpoint");
        live_error(host, "counter:now %d", DEED_ABORT);
        const char *line = live_await_log(host, "rehull replay ");
        const char *name = number <= 5 ? formatted("w.crash-%d", number) : "w.crash";
        cr_assert_str_eq(*search_all(line, "(w\\.crash[-0-9]*)"), name);
    }
    live_quit(host);
    assert_contains(run_rehull("inspect", "w.crash-2").out, "to 2,");
    assert_contains(run_rehull("inspect", "w.crash-5").out, "to 5,");
    assert_contains(run_rehull("inspect", "w.crash").out, "to 6,");
}

static void assert_ends_up_paused(Deed deed, const char *budget)
{
    Live *host = live_start("--paused", "--budget", budget, compile_killer("counter", NULL));
    live_do(host, "spawn cursed {\"counter:doom\": {\"deed\": %d}}", deed);
    live_do(host, "checkpoint");
    live_do(host, "resume");
    live_await_log(host, "this one is paused");
    cr_assert(status_is_paused(host) && status_number(host, "restarts") <= 6);
    live_do(host, "destroy cursed");
    live_do(host, "tick 2");
    live_quit(host);
}

Test(restarts, a_plugin_that_kills_every_process_leaves_a_paused_one)
{
    assert_ends_up_paused(DEED_ABORT, "2000");
}

Test(restarts, so_does_one_that_sends_itself_sigkill)
{
    assert_ends_up_paused(DEED_SIGKILL, "2000");
}

Test(restarts, a_callback_that_the_budget_cannot_stop_costs_its_process)
{
    Live *host = live_start("--paused", "--budget", "200", compile_killer("counter", NULL));
    assert_contains(live_error(host, "counter:now %d", DEED_SPIN_DEAF), "hung during a command");
    live_await_log(host, "counter:now ran past its budget and cannot be interrupted");
    live_do(host, "get one");
    live_quit(host);
}

Test(restarts, a_host_that_sleeps_for_good_outside_any_callback_is_replaced)
{
    compile_plugin("sleeper",
                   "#include <signal.h>\n#include <unistd.h>\n" SOURCE(
                       RH_PLUGIN("sleeper", "1.0.0"); static void doze(int number) {
                           pause();
                       } static bool start(rh_world * w, rh_load_reason why) {
                           return signal(SIGUSR2, doze) != SIG_ERR;
                       } RH_ON_LOAD(start);),
                   "-w");
    Live *host = live_start("--paused", "--budget", "100", "sleeper.so");
    pid_t first = live_host_pid(host);
    cr_assert(kill(first, SIGUSR2) == 0);
    cr_assert(live_host_pid(host) != first);
    live_await_log(host, "hung");
    live_quit(host);
}

Test(restarts, a_plugin_that_kills_the_first_start_is_left_out)
{
    compile_killer("counter", "-DDEED_AT_LOAD=1");
    cr_assert_eq(run_rehull("run", "--socket", "s", "--no-watch", "counter.so").status,
                 128 + SIGABRT);
    Live *host = live_start("counter.so");
    cr_assert(status_is_paused(host));
    cr_assert_str_eq(running_build(host), "none");
    compile_killer("counter", NULL);
    live_await(host, "get one");
    live_quit(host);
}

Test(restarts, builds_that_kill_every_start_are_left_out_and_their_values_kept)
{
    Live *host =
        live_start("--paused", compile_killer("counter", "-DDEED_AT_LOAD=!access(\"mine\",0)"));
    live_do(host, "tick 9");
    write_file("mine", "");
    assert_contains(live_do(host, "restart"), "\"paused\":true");
    live_await_log(host, "has no plugins");
    cr_assert_str_eq(running_build(host), "none");
    cr_assert(unlink("mine") == 0);
    live_do(host, "load counter.so");
    live_do(host, "expect one counter:count {\"value\": 9}");
    live_quit(host);
}

Test(restarts, restart_also_replaces_a_host_that_hangs_without_a_budget)
{
    Live *host = live_start("--budget", "0", compile_killer("counter", NULL));
    live_do(host, "counter:soon %d", DEED_SPIN);
    live_await_log(host, "spinning");
    assert_contains(live_do(host, "restart"), "\"restarts\":1");
    live_quit(host);
}
