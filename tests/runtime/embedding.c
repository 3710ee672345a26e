#include "runtime/program.h"
#include "support/inject.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

TestSuite(embedding, .init = scratch_enter, .fini = scratch_leave);

static const char *source_of(int version)
{
    return formatted("#include <rehull/plugin.h>\nRH_PLUGIN(\"guest\", \"%d.0.0\");\n", version);
}

Test(embedding, two_hosts_share_the_programs_declarations_and_nothing_else)
{
    rh_host *first = rh_host_create(NULL, NULL);
    rh_host_options options = {.struct_size = sizeof options, .dt = 0.5F};
    rh_host *second = rh_host_create(&options, NULL);
    cr_assert_str_eq(rh_host_command(second, "expect error usage nonsense"),
                     "{\"ok\": true, \"result\": null}");
    assert_contains(rh_host_command(second, "spawn {\"tag:a\": {}}"), "\"ok\": true");
    rh_world *first_world = program_attach(first);
    rh_world *second_world = program_attach(second);
    cr_assert(rh_host_tick(first) && rh_host_tick(second) && rh_host_tick(second));
    cr_assert_eq(program_tally(first_world)->ticks, 1);
    cr_assert_eq(program_tally(first_world)->dt, 1.0F / 60);
    cr_assert(rh_host_destroy(first));
    cr_assert(rh_host_tick(second));
    cr_assert_eq(program_tally(second_world)->ticks, 3);
    cr_assert_eq(program_tally(second_world)->dt, 0.5F);
    cr_assert(rh_host_destroy(second) && rh_host_destroy(NULL));
}

Test(embedding, a_plugin_uses_the_programs_service_and_cannot_replace_it)
{
    TestHost *host = test_host((rh_host_options){0});
    rh_world *world = program_attach(host->host);
    const char *guest = compile_plugin(
        "guest",
        SOURCE(RH_PLUGIN("guest", "1.0.0"); RH_SERVICE(Doubling, "program:double", (int, number));
               static bool ask(rh_world * world) {
                   Doubling call = {21};
                   return rh_call(world, Doubling, &call) && rh_reply(world, "%d", call.number);
               } RH_COMMAND(ask, "ask", "");));
    cr_assert(rh_host_load(host->host, &guest, 1));
    assert_result(host, "guest:ask", "'42'");
    test_run(host, "unload guest");

    cr_assert(!rh_host_attach(host->host, &(rh_manifest){0}));
    cr_assert_eq(rh_host_last_error(host->host), RH_ERROR_BAD_PLUGIN);
    const char *namesake = compile_plugin("namesake", SOURCE(RH_PLUGIN("program", "2.0.0");));
    cr_assert(!rh_host_load(host->host, &namesake, 1));
    cr_assert_eq(rh_host_last_error(host->host), RH_ERROR_REFUSED);
    cr_assert_eq(program_tally(world)->unloads, 0);
    test_host_destroy(host);
}

Test(embedding, the_caller_draws_and_the_console_pauses)
{
    TestHost *host = test_host((rh_host_options){.manual_draw = true});
    rh_world *world = program_attach(host->host);
    cr_assert(rh_host_tick(host->host));
    test_run(host, "tick");
    cr_assert_eq(program_tally(world)->draws, 0);
    test_run(host, "pause");
    cr_assert(rh_host_tick(host->host) && rh_host_run_phase(host->host, RH_PHASE_DRAW));
    assert_result(host, "get tally program:tally", "{'ticks': 2, 'draws': 1}");
    cr_assert(!rh_host_should_quit(host->host));
    test_run(host, "quit");
    cr_assert(rh_host_should_quit(host->host));
    test_host_destroy(host);
}

Test(embedding, a_failure_leaves_its_reason)
{
    rh_host *host = rh_host_create(NULL, NULL);
    cr_assert_eq(rh_host_last_error(host), RH_OK);
    cr_assert(!rh_host_load(host, (const char *[]){"no\x1bsuch.so"}, 1));
    cr_assert(rh_host_tick(host));
    cr_assert_eq(rh_host_last_error(host), RH_ERROR_BAD_PLUGIN);
    assert_contains(rh_host_last_error_text(host), "no\\x1bsuch.so");
    assert_contains(rh_host_command(host, "tikc"),
                    "{\"ok\": false, \"error\": {\"code\": \"usage\"");
    assert_contains(rh_host_last_error_text(host), "did you mean 'tick'?");
    cr_assert(!rh_host_save(host, NULL));
    cr_assert_eq(rh_host_last_error(host), RH_ERROR_USAGE);

    cr_assert(!rh_host_load(host, NULL, 0) && !rh_host_watch(host, (const char *[]){NULL}, 1));
    cr_assert(!rh_host_attach(host, NULL) && !rh_host_save(host, ""));
    cr_assert(!rh_host_run_phase(host, 0) && !rh_host_run_phase(host, RH_PHASE_DRAW + 1));
    assert_contains(rh_host_command(host, NULL), "\"misuse\"");
    cr_assert_eq(rh_host_last_error(host), RH_ERROR_MISUSE);
    cr_assert(rh_host_destroy(host));
}

Test(embedding, a_source_that_cannot_find_the_sdk_names_the_option)
{
    write_file("guest.c", source_of(1));
    write_file("compile_flags.txt", "-nostdinc\n"); // This machine may have rehull installed.
    rh_host *host = rh_host_create(NULL, NULL);
    cr_assert(!rh_host_load(host, (const char *[]){"guest.c"}, 1));
    assert_contains(rh_host_last_error_text(host), "set sdk_include");
    cr_assert(rh_host_destroy(host));
}

static void keep_message(void *user, rh_log_level level, const char *message)
{
    (void)level;
    *(const char **)user = formatted("%s", message);
}

static const char *refusal_of(rh_host_options *options)
{
    const char *message = "";
    options->log = keep_message;
    options->log_user = &message;
    rh_error error;
    cr_assert(!rh_host_create(options, &error) && error == RH_ERROR_MISUSE);
    options->log_user = NULL;
    return message;
}

#define REFUSAL(...) \
    refusal_of(&(rh_host_options){.struct_size = sizeof(rh_host_options), __VA_ARGS__})

Test(embedding, a_wrong_option_is_named)
{
    assert_contains(refusal_of(&(rh_host_options){0}), "struct_size");
    assert_contains(REFUSAL(.on_layout_change = 3), "on_layout_change");
    assert_contains(REFUSAL(.dt = NAN), "dt");
    assert_contains(REFUSAL(.dt = -1), "dt");
    assert_contains(REFUSAL(.autosave_seconds = 1), "needs save_file");
    assert_contains(REFUSAL(.autosave_seconds = INFINITY, .save_file = "a"), "autosave_seconds");
    assert_contains(REFUSAL(.save_file = ""), "save_file");
    assert_contains(REFUSAL(.budget_ms = 5), "needs catch_signals");
    assert_contains(REFUSAL(.threads = 257), "at most 256");

    struct {
        rh_host_options known;
        uint64_t later;
    } newer = {.known.struct_size = sizeof newer};
    rh_host *host = rh_host_create(&newer.known, NULL);
    cr_assert(host && rh_host_destroy(host));
    newer.later = 1;
    assert_contains(refusal_of(&newer.known), "too old");
}

static ScheduleOptions schedule_options(rh_host_options options)
{
    TestHost *host = test_host(options);
    ScheduleOptions found = host->console->schedule->options;
    test_host_destroy(host);
    return found;
}

Test(embedding, zero_means_the_default_and_none_means_none)
{
    ScheduleOptions usual = schedule_options((rh_host_options){0});
    cr_assert(usual.budget_ms == 2000 && usual.probation == 60);
    cr_assert_eq(schedule_options((rh_host_options){.checked = true}).budget_ms, 0);
    cr_assert_eq(schedule_options((rh_host_options){.checked = true, .budget_ms = 9}).budget_ms, 9);
    ScheduleOptions none = schedule_options(
        (rh_host_options){.budget_ms = RH_HOST_NONE, .probation_ticks = RH_HOST_NONE});
    cr_assert(none.budget_ms == 0 && none.probation == 0);
}

static rh_host *intruded;
static int intrusions;
static int admissions;

static void intrude(void)
{
    if (!intruded)
        return;
    const char *path = "guest.so";
    intrusions++;
    admissions += rh_host_tick(intruded) + rh_host_poll(intruded) + rh_host_destroy(intruded) +
                  rh_host_run_phase(intruded, RH_PHASE_DRAW) + rh_host_save(intruded, "a.save") +
                  rh_host_load(intruded, &path, 1) + rh_host_watch(intruded, &path, 1) +
                  !strstr(rh_host_command(intruded, "quit"), "\"misuse\"") +
                  (rh_host_last_error(intruded) != RH_ERROR_MISUSE);
}

static void intrude_from_log(void *user, rh_log_level level, const char *message)
{
    (void)user;
    (void)level;
    (void)message;
    intrude();
}

static bool intrude_from_visit(rh_batch *batch, void *user)
{
    (void)batch;
    (void)user;
    intrude();
    return true;
}

Test(embedding, calls_from_inside_a_callback_are_refused)
{
    rh_host_options options = {.struct_size = sizeof options, .log = intrude_from_log};
    intruded = rh_host_create(&options, NULL);
    rh_world *world = program_attach(intruded);
    program_intrude = intrude;
    intrusions = 0;
    cr_assert(rh_host_tick(intruded));
    rh_log(world, RH_LOG_INFO, "outside any callback");
    cr_assert(rh_each(world, rh_parse_query(world, "program:tally"), intrude_from_visit, NULL));
    cr_assert_eq(intrusions, 3);
    cr_assert(rh_host_destroy(intruded));
    cr_assert(intrusions > 3);
    cr_assert_eq(admissions, 0);
}

Test(embedding, nothing_is_printed_and_no_handler_installed_unless_asked)
{
    struct sigaction before[NSIG] = {0};
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    write_file("guest.c", source_of(1));
    write_file("broken.c", formatted("%s nonsense", source_of(2)));
    int printed = open("printed", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int kept[] = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
    cr_assert(dup2(printed, STDOUT_FILENO) >= 0 && dup2(printed, STDERR_FILENO) >= 0);

    rh_host_options options = {
        .struct_size = sizeof options,
        .sdk_include = SOURCE_DIR "/sdk/include",
        .save_file = "world.save",
        .threads = 2,
    };
    rh_host *host = rh_host_create(&options, NULL);
    program_attach(host);
    bool as_expected = rh_host_watch(host, (const char *[]){"guest.c"}, 1) &&
                       !rh_host_load(host, (const char *[]){"broken.c"}, 1) && rh_host_tick(host) &&
                       rh_host_save(host, NULL) && strstr(rh_host_command(host, "oops"), "usage");
    int changed = 0;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now = {0};
        sigaction(number, NULL, &now);
        changed += now.sa_handler != before[number].sa_handler;
    }
    as_expected &= rh_host_destroy(host);

    fflush(NULL);
    cr_assert(dup2(kept[0], STDOUT_FILENO) >= 0 && dup2(kept[1], STDERR_FILENO) >= 0);
    cr_assert(as_expected);
    cr_assert_eq(changed, 0);
    cr_assert_str_empty(read_file("printed", NULL));
}

static void poll_until_version(TestHost *host, const char *version)
{
    for (const Plugin *guest; !(guest = plugin_set_find(host->console->plugin_set, "guest")) ||
                              strcmp(guest->module->plugin->version, version) != 0;) {
        struct pollfd ready = {.fd = rh_host_descriptor(host->host), .events = POLLIN};
        cr_assert(poll(&ready, 1, 120000) != 0, "%s", text_string(&host->log));
        cr_assert(rh_host_poll(host->host));
    }
}

Test(embedding, the_descriptor_wakes_a_watching_host)
{
    TestHost *host = test_host((rh_host_options){0});
    write_file("plugins/guest.c", formatted("%s nonsense", source_of(1)));
    cr_assert(!rh_host_watch(host->host, (const char *[]){"plugins"}, 1));
    write_file("plugins/guest.c", source_of(2));
    poll_until_version(host, "2.0.0");
    write_file("plugins/guest.c", source_of(3));
    poll_until_version(host, "3.0.0");
    test_host_destroy(host);
}

Test(embedding, a_steady_tick_and_an_idle_poll_neither_allocate_nor_touch_files)
{
    TestHost *host = test_host((rh_host_options){.save_file = "a", .autosave_seconds = 1e6F});
    rh_world *world = program_attach(host->host);
    test_run(host, "tick 300");
    inject_failure(INJECT_ALL, 0);
    for (int i = 0; i < 2000; i++) {
        rh_host_poll(host->host);
        rh_host_tick(host->host);
    }
    inject_stop();
    cr_assert_eq(inject_count(), 0);
    cr_assert_eq(program_tally(world)->ticks, 2300);
    struct pollfd ready = {.fd = rh_host_descriptor(host->host), .events = POLLIN};
    cr_assert(poll(&ready, 1, 0) <= 0);
    test_host_destroy(host);
}
