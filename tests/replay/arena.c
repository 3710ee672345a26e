#include "replay/arena.h"

#include <unistd.h>

const char *arena_build(const char *name, const char *const *flags)
{
    if (access("rules.json", F_OK) != 0)
        write_file("rules.json", "{\"damage\": 7}");
    const char *arguments[8] = {"#include \"" SOURCE_DIR "/tests/replay/plugins/arena.c\""};
    for (size_t i = 0; flags[i]; i++)
        arguments[i + 1] = flags[i];
    return compile_arguments(name, arguments);
}

TestHost *arena_host(const char *build)
{
    TestHost *host = test_host((rh_host_options){.trial_program = REHULL_PROGRAM});
    cr_assert(rh_host_watch(host->host, &build, 1));
    test_run(host, "spawn hero {\"arena:health\": {}, \"arena:score\": {}}");
    test_run(host, "spawn troll {\"arena:health\": {}, \"arena:score\": {}}");
    return host;
}

void arena_play(TestHost *host, uint64_t seed, uint32_t ticks, const char **hashes)
{
    static const char *const inputs[] = {
        "arena:strike hero",
        "arena:strike troll",
        "set troll arena:poisoned {}",
        "arena:cure troll",
        "spawn {\"arena:health\": {\"points\": 5}, \"arena:poisoned\": {}}",
        "set nobody arena:health {}",
        "make-world cave",
        "in cave spawn {\"arena:health\": {}, \"arena:score\": {}}",
        "destroy-world cave",
        "checkpoint",
    };
    while (ticks--) {
        while (random_below(&seed, 3) == 0)
            rh_host_command(host->host, inputs[random_below(&seed, LENGTH(inputs))]);
        json_int_t tick = json_integer_value(json_object_get(test_run(host, "tick"), "tick"));
        if (hashes)
            hashes[tick] = test_hash(host);
    }
}
