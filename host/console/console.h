// The command language, without I/O to clients. docs/console.md describes it.
//
//     Request request;
//     request_start(&request, console, line, length, folder);
//     while (!request_poll(&request))
//         ...poll the host and serve others; sleep only if !request_is_eager(&request)...
//     request_write_json(&request, &text);
//     request_free(&request);
//
// Any number of requests may be pending at once. Call all of this between ticks.
#ifndef CONSOLE_CONSOLE_H
#define CONSOLE_CONSOLE_H

#include "console/tick_times.h"
#include "console/words.h"
#include "plugins/plugin_set.h"

// An answer that needs no memory. Neither argument may need escapes.
#define FAILED_ANSWER(code, message) \
    "{\"ok\": false, \"error\": {\"code\": \"" code "\", \"message\": \"" message "\"}}"
#define NO_MEMORY_ANSWER FAILED_ANSWER("no_memory", "out of memory")

// What commands work on.
typedef struct Console {
    Ecs *ecs;
    Schedule *schedule;
    PluginSet *plugin_set;
    struct Loader *loader;
    struct Saver *saver;
    struct Timeline *timeline;
    // Hears of each tick and command, since those may move the loader's and the saver's deadlines.
    void (*after_work)(void *user);
    void *user;
    // If not NULL, gives recorded inputs before each tick.
    void (*before_tick)(void *user);
    void *before_tick_user;
    struct TickLoop *loop; // NULL unless ticks are being repeated.
    bool ticks_singly;     // `tick N` runs one tick each time that it is polled.
    bool draws;            // A tick includes the drawing phase.
    bool paused;
    bool quitting;
    uint32_t restarts; // For `status`: how many processes came before this one.
    double rate; // Ticks a second, for `status`. Zero is flat out. Whoever keeps the clock sets it.
    TickTimes times;
} Console;

// One tick, paused or not: times it, and deals with its faults.
void console_tick(Console *console);

// Whether no plugin has faulted since plugin_set->history.count was `mark`. If one has, the failure
// is RH_ERROR_FAULT with the first line of the first report.
bool console_is_faultless(const Console *console, uint64_t mark, Diag *diag);

// The one that takes the longest in an average tick, or NULL if none has been timed.
const Callback *console_slowest_callback(const Console *console);

// One line's command and its answer. It may be moved between calls.
typedef struct Request {
    Diag diag; // Once it is done: the code is RH_OK and there is a result, or this is the failure.

    // The rest is private.
    json_t *result;
    Text written; // A result that may be large is written as text, with no tree.
    Console *console;
    struct Pending *pending;
} Request;

// Runs the line's command, or begins it. The line may be any bytes, and may end in LF or CRLF; one
// with no command answers null. Relative paths start from `folder`, or with NULL from the working
// directory. Neither need outlast the call. Free the request whatever happens.
void request_start(Request *request,
                   Console *console,
                   const char *line,
                   size_t length,
                   const char *folder);

// Whether it is done. `tick N` runs a few milliseconds of its ticks in each call; `load` and `save`
// only make progress while the host is polled.
bool request_poll(Request *request);

// Whether it is pending, and request_poll will make progress at once.
bool request_is_eager(const Request *request);

// The result of a request that has succeeded, which may be JSON's null. The request keeps it. NULL
// if out of memory.
const json_t *request_result(Request *request);

// Adds the answer of a request that is done as one line of JSON, without a newline.
void request_write_json(const Request *request, Text *text);

// Abandons it if it is pending: a `tick N` stops, while a `load` or a `save` goes on unanswered.
// Free every request before its host. A zeroed or freed one may be freed.
void request_free(Request *request);

#endif
