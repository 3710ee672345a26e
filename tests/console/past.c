// `at`, which reads a checkpoint.
#include "console/game.h"
#include "os/clock.h"
#include "rewind/timeline.h"

GAME_SUITE(past);

Test(past, a_checkpoint_is_read_as_it_was_and_the_world_stays)
{
    test_run(host, "make-world cave");
    test_run(host, "in cave spawn bat {\"game:place\": {\"x\": 2}}");
    test_run(host, "checkpoint before");
    const char *before = test_hash(host);
    test_run(host, "set wizard game:mana {\"value\": 1}");
    test_run(host, "destroy-world cave");
    test_run(host, "make-world tower");
    test_run(host, "checkpoint after");
    const char *after = test_hash(host);

    assert_result(host, "at before get wizard game:mana", "{'value': 20}");
    assert_result(host, "at after get wizard game:mana", "{'value': 1}");
    assert_result(host,
                  "at before in cave sample 9 game:place.x game:place.y",
                  "{'points': [{'x': 2}]}");
    cr_assert_str_eq(json_string_value(test_run(host, "at before hash")), before);
    assert_contains(test_text(host, "at before in cave query"), "ENTITY");
    test_run(host, "expect result 1 at before in cave count");
    cr_assert_str_eq(test_hash(host), after);

    assert_refused("not_found", "in tower at before count", "there was no world 'tower'");
    assert_refused("not_found", "at befor count", "did you mean 'before'?");
    assert_refused("no_entity", "at before get wizzard", "wizard");
    assert_refused("usage", "at before in main destroy wizard", "'destroy' cannot be run");
    assert_refused("usage", "at before at after count", "'at' cannot be run");
    assert_refused("usage", "at before in main", "'in' cannot be run");
}

Test(past, readers_of_several_checkpoints_take_turns_while_checkpoints_go_on)
{
    game_spawn_places(50000);
    test_run(host, "checkpoint one");
    game_spawn_places(50000);
    test_run(host, "checkpoint two");
    static const char *const lines[] = {"at one count", "at two count", "at one count"};
    Request requests[LENGTH(lines)];
    Request abandoned;
    request_start(&abandoned, host->console, lines[1], strlen(lines[1]), NULL);
    request_poll(&abandoned);
    request_free(&abandoned);
    for (size_t i = 0; i < LENGTH(lines); i++)
        request_start(&requests[i], host->console, lines[i], strlen(lines[i]), NULL);
    for (size_t done = 0; done < LENGTH(lines);) {
        done = 0;
        for (size_t i = 0; i < LENGTH(lines); i++)
            done += request_poll(&requests[i]);
        // It writes to the buffer that the thread is reading.
        game_spawn_places(1);
        test_run(host, "checkpoint");
    }
    for (size_t i = 0; i < LENGTH(lines); i++) {
        assert_json(request_result(&requests[i]), i == 1 ? "100001" : "50001");
        request_free(&requests[i]);
    }
}

Test(past, it_is_closed_when_nobody_has_read_it_for_a_while)
{
    test_run(host, "checkpoint one");
    assert_result(host, "at one count", "1");
    Past *past = &host->console->timeline->past;
    past_poll(past, clock_now());
    cr_assert(past->id);
    past_poll(past, past_deadline(past));
    cr_assert(!past->id);
    assert_result(host, "at one count", "1");
}
