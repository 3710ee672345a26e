// A minute of the sample game, with keys on a terminal and players over TCP, replays exactly.
#include "base/array.h"
#include "support/live.h"
#include "support/search.h"

#include <arpa/inet.h>
#include <pty.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

TestSuite(sample_game, .init = scratch_enter, .fini = scratch_leave, .timeout = 400);

static void type(int descriptor, const char *text)
{
    cr_assert_eq(write(descriptor, text, strlen(text)), (ssize_t)strlen(text));
}

static bool has_joined(Live *host, const char *name)
{
    live_do(host, "tick");
    return strstr(live_do(host, "query net:remote"), name) != NULL;
}

static int join(Live *host, uint16_t port, const char *name)
{
    struct sockaddr_in address = {AF_INET, htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    type(client, formatted("%s\n", name));
    await_condition(has_joined(host, name));
    return client;
}

Test(sample_game, a_minute_of_play_replays_with_every_hash_equal)
{
    static const char *const keys[] = {"w", "a", "s", "d", " ", "f", "b", "r", "e", "\033[D"};
    static const char *const lines[] = {"w\n", "a\n", "s\n", "d\n", "sword\n", "say hi\n"};
    int keyboard;
    int terminal;
    struct winsize size = {.ws_row = 30, .ws_col = 80};
    cr_assert_eq(openpty(&keyboard, &terminal, NULL, NULL, &size), 0);
    setenv("TERM", "xterm", 1);
    const char *game = SOURCE_DIR "/sample_plugins";
    Live *host = live_spawn_on((int[]){terminal, terminal, -1},
                               WORDS(REHULL_PROGRAM, "run", "--paused", "--socket", "s", game));
    live_connect(host, "s");
    const char *port = *search_all(live_do(host, "net:listen"), "127.0.0.1 ([0-9]+)");
    int ann = join(host, (uint16_t)strtol(port, NULL, 10), "ann");
    int bob = join(host, (uint16_t)strtol(port, NULL, 10), "bob");
    uint64_t seed = 1;
    for (int second = 0; second < 60; second++) {
        type(keyboard, keys[random_below(&seed, LENGTH(keys))]);
        type(second < 40 && second % 2 ? bob : ann, lines[random_below(&seed, LENGTH(lines))]);
        if (second == 40)
            close(bob);
        live_do(host, "tick 60");
        live_do(host, "checkpoint");
    }
    live_do(host, "expect hero maze:foraging null"); // A key has taken the hero over.
    live_do(host, "expect count net:remote 1");
    live_do(host, "record minute");
    live_quit(host);

    Outcome outcome = run_rehull("replay", "--json", "minute");
    cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
    json_t *report = json_loads(outcome.out, 0, NULL);
    cr_assert_geq(json_integer_value(json_object_get(report, "ticks")), 3600, "%s", outcome.out);
    cr_assert_geq(json_integer_value(json_object_get(report, "hashes")), 30, "%s", outcome.out);
    json_decref(report);
}
