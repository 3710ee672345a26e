// Answers that take time, and requests under failure and nonsense.
#include "console/commands.h"
#include "console/game.h"
#include "console/render.h"
#include "support/inject.h"

#include <unistd.h>

GAME_SUITE(requests);

static Request start(const char *line, const char *folder)
{
    Request request;
    request_start(&request, host->console, line, strlen(line), folder);
    return request;
}

Test(requests, tick_works_paused_or_not)
{
    assert_result(host, "tick", "{'tick': 1}");
    test_run(host, "pause");
    assert_result(host, "tick 4", "{'tick': 5}");
    assert_result(host, "tick 0", "{'tick': 5}");
    assert_result(host, "status", "{'tick': 5, 'paused': true, 'rate': 60}");
    assert_result(host, "get wizard game:mana", "{'value': 25}");
    test_run(host, "resume");
    assert_result(host, "status", "{'paused': false}");
    assert_result(host, " # nothing", "null");
    assert_refused("usage", "tick -1", "not '-1'");
    assert_refused("usage", "tick 1.5", "whole number");
    assert_refused("limit", "tick 99999999999999999999999", "whole number");
}

Test(requests, an_endless_tick_lets_others_in_and_stops_when_abandoned)
{
    Request endless = start("expect result {} tick 9007199254740992", NULL);
    cr_assert(!request_poll(&endless) && request_is_eager(&endless));
    uint64_t first = host->console->schedule->state->tick;
    cr_assert(first > 0);
    assert_result(host, "count", "1");
    cr_assert(!request_poll(&endless));
    cr_assert(host->console->schedule->state->tick > first);
    request_free(&endless);
    request_free(&endless);
}

Test(requests, paths_start_from_the_clients_folder)
{
    write_file("client/x", "");
    compile_plugin("client/extra", SOURCE(RH_PLUGIN("extra", "1.0.0");));
    static const char *const lines[] = {"load extra.so",
                                        "save a.save",
                                        "dump a.json",
                                        "scene a.json"};
    for (size_t i = 0; i < LENGTH(lines); i++) {
        Request request = start(lines[i], "client");
        cr_assert(!request_is_eager(&request));
        host_finish_request(host->host, &request);
        cr_assert_eq(request.diag.code, RH_OK, "%s", request.diag.message);
        request_free(&request);
    }
    cr_assert(access("client/a.save", F_OK) == 0 && access("client/a.json", F_OK) == 0);
}

Test(requests, an_abandoned_load_or_save_goes_on)
{
    compile_plugin("extra", SOURCE(RH_PLUGIN("extra", "1.0.0");));
    Request load = start("load extra.so", NULL);
    Request save = start("save first.save", NULL);
    request_free(&load);
    request_free(&save);
    // Each kind is served in order.
    test_fail(host, "bad_plugin", "load missing.so");
    test_run(host, "save second.save");
    json_find(test_run(host, "plugins"), "name", "extra");
    cr_assert(access("first.save", F_OK) == 0);
}

Test(requests, any_failed_allocation_is_reported_and_changes_nothing)
{
    static const char *const lines[] = {
        "spawn imp {\"game:mana\": {\"max\": 3}, \"tag:small\": {}}",
        "set imp game:odd {\"target\": \"wizard\"}",
        "copy imp twin",
        "make-world cave",
        "move twin cave",
        "remove imp game:mana",
        "destroy imp",
        "destroy-world cave",
        "get wizard",
        "page 0 5 game:mana !tag:small",
        "sample 5 game:mana.value game:mana.max",
        "expect result 1 count game:mana",
        "expect wizard game:mana {\"value\": 20}",
        "complete \"get w\"",
        "help game:cast",
        "game:say bob {} hi there",
        "worlds",
        "plugins",
        "history",
        "stats",
        "dump file.json",
    };
    for (size_t i = 0; i < LENGTH(lines); i++) {
        const char *hash = test_hash(host);
        for (uint64_t n = 1;; n++) {
            inject_failure(INJECT_MEMORY, n);
            Request request = start(lines[i], NULL);
            host_finish_request(host->host, &request);
            bool failed_one = inject_stop();
            request_free(&request);
            if (request.diag.code == RH_OK)
                break;
            cr_assert(failed_one, "%s: %s", lines[i], request.diag.message);
            cr_assert_str_eq(test_hash(host), hash, "%s, allocation %d", lines[i], (int)n);
        }
    }
}

Test(requests, random_lines_get_an_answer_and_a_failure_changes_nothing)
{
    static const char *const pieces[] = {
        "wizard",        "imp",  "@0.1", "main",  "game:mana", "game:odd", "tag:x",
        "game:mana.max", "!",    "(",    "|",     ")",         "{}",       "{\"value\": 1}",
        "{\"",           "\"\"", "null", "0",     "3",         "count",    "error",
        "result",        "get",  "\xff", "usage", "#",         "[",        "game:cast",
    };
    uint32_t builtin_count = 0;
    while (builtin_at(builtin_count))
        builtin_count++;
    uint64_t seed = 7;
    for (int round = 0; round < 4000; round++) {
        const Builtin *builtin = builtin_at(random_below(&seed, builtin_count));
        if (strstr(builtin->arguments, "PATH") || strstr(builtin->arguments, "[FILE]"))
            continue;
        const char *line = builtin->name;
        for (uint32_t left = random_below(&seed, 5); left; left--)
            line = formatted("%s %s", line, pieces[random_below(&seed, LENGTH(pieces))]);
        const char *hash = test_hash(host);
        json_t *answer = json_loads(rh_host_command(host->host, line), 0, NULL);
        cr_assert(json_is_boolean(json_object_get(answer, "ok")), "%s", line);
        if (json_is_false(json_object_get(answer, "ok")))
            cr_assert_str_eq(test_hash(host), hash, "%s", line);
        Text text = {0};
        render_result(line, strlen(line), answer, &text);
        cr_assert(utf8_is_valid(text_string(&text), text.length));
        text_free(&text);
        json_decref(answer);
    }
}
