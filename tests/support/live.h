// A real `rehull run`, for tests that have entered a scratch folder. The host is killed if the test
// dies. A step that fails, or waits too long, fails the test and shows the host's log.
//
//     Live *host = live_start("--paused", "mana.c");
//     live_do(host, "tick 30");
//     cr_assert_str_eq(live_do(host, "count mana:mana"), "1");
//     write_file("mana.c", edited);
//     live_await_log(host, "reloaded");
//     live_quit(host);
#ifndef SUPPORT_LIVE_H
#define SUPPORT_LIVE_H

#include "support/scratch.h"

#include <jansson.h>
#include <sys/types.h>

typedef struct Live Live;

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Runs `rehull` to its end: run_rehull("check", "old.so", "new.so").
#define run_rehull(...) run_program(REHULL_PROGRAM, __VA_ARGS__)

// Starts `rehull run --socket SOCKET ARGUMENTS...`, with a socket of its own in the working folder,
// and returns once it accepts commands, so with its first plugins loaded.
Live *live_start_arguments(const char *const *arguments);
#define live_start(...) live_start_arguments(WORDS(__VA_ARGS__))

// Starts any command line and does not wait: live_spawn(REHULL_PROGRAM, "run", ...). It has a log,
// an output and a status. For it to take commands, name its socket to live_connect, which waits for
// it.
Live *live_spawn_arguments(const char *const *arguments);
#define live_spawn(...) live_spawn_arguments(WORDS(__VA_ARGS__))
void live_connect(Live *live, const char *socket);
// The same with these standard streams, where -1 is the usual. A terminal that is its input becomes
// its controlling terminal.
Live *live_spawn_on(const int streams[3], const char *const *arguments);

pid_t live_pid(const Live *live);
// Of the process that runs the plugins.
pid_t live_host_pid(Live *live);
// An absolute path, for `ctl --socket` and `check`.
const char *live_socket(const Live *live);

// Runs a console line that must succeed, and gives its result as JSON with no spaces, such as
// {"value":20.0,"max":100.0}, 3, null or "@1.1" with its quotes.
PRINTF(2) const char *live_do(Live *live, const char *format, ...);
// The same, parsed. It lasts until the test ends.
PRINTF(2) json_t *live_json(Live *live, const char *format, ...);
// Runs a line that must fail, and gives "CODE: MESSAGE".
PRINTF(2) const char *live_error(Live *live, const char *format, ...);
// Repeats a line until it succeeds: live_await(host, "expect count mana:mana 3").
PRINTF(2) void live_await(Live *live, const char *format, ...);

// The next line from a connection of the test's own, without its newline. NULL if none comes.
const char *live_receive(int connection);

// All that it has written to standard error, and to standard output.
const char *live_log(const Live *live);
const char *live_output(const Live *live);
// Waits for the text to appear in the log after whatever the last call found. Gives the log from
// there.
const char *live_await_log(Live *live, const char *text);

void live_signal(const Live *live, int signal);
bool live_has_ended(Live *live);
// Waits for it to end, and gives its exit status, or 128 and the signal.
int live_wait(Live *live);
// Sends `quit`, and requires status 0.
void live_quit(Live *live);

// Looks at the condition every few milliseconds until it holds.
#define await_condition(condition)                           \
    for (int64_t deadline_ = live_deadline(); !(condition);) \
    cr_assert(live_pause(deadline_), "gave up waiting for %s", #condition)
int64_t live_deadline(void);
// Sleeps briefly. False once the deadline has passed.
bool live_pause(int64_t deadline);

#endif
