// After any mistake, the world is either untouched or one `rewind load` away. Each mistake of
// plugins/mistaken_game.c is saved over the source of a running game.
#include "support/live.h"
#include "support/search.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(mistakes, .init = scratch_enter, .fini = scratch_leave, .timeout = 300);

#define GAME SOURCE_DIR "/tests/e2e/plugins/mistaken_game.c"

enum {
    HOSTS = 4,
    FEWEST_MISTAKES = 40,
};

// As an editor does it.
static void save_game(int mistake)
{
    write_file("draft", formatted("#define MISTAKE %d\n%s", mistake, read_file(GAME, NULL)));
    cr_assert(rename("draft", "plugins/game.c") == 0);
}

// It may meet a host that is dying or has no memory left, and so may fail.
static Outcome attempt(Live *host, const char *command)
{
    return run_rehull("ctl", "--socket", live_socket(host), command);
}

static const char *hash_of(Live *host)
{
    Outcome outcome = attempt(host, "hash");
    return outcome.status == 0 ? outcome.out : outcome.err;
}

static void try_mistake(Live *host, int number, const char *name)
{
    // Progress that no earlier checkpoint has.
    live_do(host, "set hero game:gold {\"coins\": %d}", 1000 + number);
    Outcome before = attempt(host, "hash");
    cr_assert_eq(before.status, 0, "%s", before.err);
    size_t logged = strlen(live_log(host));
    unlink("ran");
    save_game(number);
    for (int64_t deadline = live_deadline(); access("ran", F_OK) != 0;)
        cr_assert(live_pause(deadline), "%s: it never ran\n%s", name, live_log(host) + logged);
    attempt(host, "pause");
    attempt(host, strstr(name, "after probation") ? "tick 80" : "tick 5");

    // A build that has done no harm yet must go too. Only one whose load never ended needs nothing.
    bool is_untouched = strcmp(hash_of(host), before.out) == 0;
    bool was_loaded = strstr(live_log(host) + logged, "game: reloaded") != NULL;
    Outcome rewound = was_loaded ? attempt(host, "rewind load") : (Outcome){.err = ""};
    const char *log = live_log(host) + logged;
    cr_log_info("%s: %s%s",
                name,
                is_untouched ? "untouched" : "rewound",
                strstr(log, "restarting from") ? ", in a new process" : "");
    cr_assert_eq(rewound.status, 0, "%s\n%s%s", name, rewound.err, log);
    cr_assert_str_eq(hash_of(host), before.out, "%s\n%s", name, log);

    // The good build runs again. A spoilt heap may yet end this process, but that loses nothing.
    live_await(host, "tick 3");
    cr_assert_str_eq(hash_of(host), before.out, "%s\n%s", name, live_log(host) + logged);
    // So that what is left of this mistake is not blamed on the next.
    live_await(host, "restart");
    cr_assert_str_eq(hash_of(host), before.out, "%s\n%s", name, live_log(host) + logged);
    live_do(host, "resume");
}

static void try_share(int share)
{
    // Their allocators and handlers would catch the mistakes first, and they cannot run in a cap.
    skip_under_sanitizers();
    const char *const *cases = search_all(read_file(GAME, NULL), "^ *case ([0-9]+: // .*)$");
    cr_assert_geq(search_count(cases), FEWEST_MISTAKES);
    setenv("MISTAKE_MARK", formatted("%s/ran", (char *)keep_memory(getcwd(NULL, 0))), true);
    write_file("plugins/compile_flags.txt", "-O1\n-w\n-fopenmp\n-Wl,--as-needed\n");
    save_game(0);
    Live *host = live_spawn("prlimit",
                            is_emulated() ? "--as=1500000000" : "--as=700000000",
                            "--nofile=512",
                            "--core=0",
                            REHULL_PROGRAM,
                            "run",
                            "--socket",
                            "host.sock",
                            "--budget",
                            "200",
                            "--save",
                            "world.save",
                            "plugins");
    live_connect(host, "host.sock");
    const char *only = getenv("MISTAKE");
    for (int i = 0; cases[i]; i++) {
        char *name;
        int number = (int)strtol(cases[i], &name, 10);
        // The cap holds for qemu too, which then has no memory for its own work.
        if (is_emulated() && search_has(name, "endless malloc|all memory"))
            continue;
        if (only ? share == 0 && number == strtol(only, NULL, 10) : i % HOSTS == share)
            try_mistake(host, number, name + strlen(": // "));
    }
    const char *hash = hash_of(host);
    live_quit(host);
    write_file("empty/nothing", "");
    Live *next = live_start("--paused", "--save", "world.save", "empty");
    cr_assert_str_eq(hash_of(next), hash);
    live_quit(next);
}

Test(mistakes, first_share)
{
    try_share(0);
}

Test(mistakes, second_share)
{
    try_share(1);
}

Test(mistakes, third_share)
{
    try_share(2);
}

Test(mistakes, fourth_share)
{
    try_share(3);
}
